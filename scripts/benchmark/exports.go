package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"odysync/api/sandbox"
	"odysync/record"
)

// counts is the number of records in each stream.
type counts map[string]int

func (s site) counts(streams []string) counts {
	want := counts{}
	for _, stream := range streams {
		switch stream {
		case record.Media: // its files are checked by their contents
		case sandbox.Threads:
			want[stream] = s.Count(sandbox.Conversations)
		default:
			want[stream] = s.Count(stream)
		}
	}
	return want
}

// check compares the counts with what count finds.
func (want counts) check(count func(stream string) (int, error)) error {
	for stream, n := range want {
		got, err := count(stream)
		if err != nil {
			return fmt.Errorf("counting %s: %w", stream, err)
		}
		if got != n {
			return fmt.Errorf("the output holds %d %s, not %d", got, stream, n)
		}
	}
	return nil
}

func (s site) fetchFlags(streams []string) []string {
	return []string{"--ody-url", s.origin, "--streams", strings.Join(streams, ","), "--concurrency", strconv.Itoa(concurrency)}
}

func (t *turn) export(s site, streams []string, flags ...string) (sample, error) {
	to, err := folder("jsonl")(t)
	if err != nil {
		return sample{}, err
	}
	return t.deliver(to, s.counts(streams), slices.Concat([]string{"export"}, s.fetchFlags(streams), flags)...)
}

// deliver times a command that writes to a destination, and counts what arrived there.
func (t *turn) deliver(to destination, want counts, args ...string) (sample, error) {
	took, err := t.run(t.odysync, slices.Concat(args, to.flags)...)
	if err != nil {
		return took, err
	}
	return took, want.check(to.count)
}

// export is a first night.
func export(workspace sandbox.Options, streams []string, flags ...string) job {
	return func(t *turn) (sample, error) {
		s := t.serve(workspace)
		took, err := t.export(s, streams, flags...)
		switch limit := workspace.RateLimit; {
		case limit.Headers == sandbox.QuotaNone:
			took.tallies = []tally{{"refusals", s.Throttled(), (s.Requests() - s.Throttled()) / 20}}
		case limit.Requests > 0:
			took.tallies = []tally{{"refusals", s.Throttled(), 0}}
		}
		return took, err
	}
}

// churn edits, moves, adds or deletes 1% of the records.
func churn(s site) { s.Churn(0.01) }

// editSome edits every hundredth contact where it stands, and gives as many conversations a new message.
func editSome(s site) {
	for stream, change := range map[string]func(string, string){sandbox.Contacts: s.Edit, sandbox.Conversations: s.Jump} {
		for ids := range slices.Chunk(s.IDs(stream), 100) {
			change(stream, ids[0])
		}
	}
}

// exportAgain is a second night, after a day's changes.
func exportAgain(workspace sandbox.Options, streams []string, day func(site)) job {
	return func(t *turn) (sample, error) {
		s := t.serve(workspace)
		if _, err := t.export(s, streams); err != nil {
			return sample{}, err
		}
		day(s)
		return t.export(s, streams)
	}
}

// fillState gives the turn its own copy of a state that has fetched a workspace
// and never published, and says what that holds. Each such state is fetched once.
func (t *turn) fillState(workspace sandbox.Options, streams []string) (counts, error) {
	held := t.scale(workspace)
	name := fmt.Sprintf("state-%d-%d-%d", held.Contacts, held.Conversations, held.ThreadLength)
	filled, err := t.input(name, func(dir string) error {
		_, err := t.fetch(t.serve(workspace), streams, "--state", filepath.Join(dir, "odysync.db"))
		return err
	})
	if err != nil {
		return nil, err
	}
	want := counts{sandbox.Contacts: held.Contacts, sandbox.Conversations: held.Conversations, sandbox.Calls: held.Calls}
	if slices.Contains(streams, sandbox.Threads) {
		want[sandbox.Threads] = held.Conversations
	}
	return want, os.CopyFS(t.work, os.DirFS(filled))
}

func (t *turn) fetch(s site, streams []string, flags ...string) (sample, error) {
	return t.run(t.odysync, slices.Concat([]string{"fetch"}, s.fetchFlags(streams), flags)...)
}

func (t *turn) publish(open opener, flags []string) (destination, sample, error) {
	to, err := open(t)
	if err != nil {
		return to, sample{}, err
	}
	want, err := t.fillState(usual, lists)
	if err != nil {
		return to, sample{}, err
	}
	to.flags = append(to.flags, flags...)
	took, err := t.deliver(to, want, "publish")
	return to, took, err
}

// publish fills an empty destination.
func publish(open opener, flags ...string) job {
	return func(t *turn) (sample, error) {
		_, took, err := t.publish(open, flags)
		return took, err
	}
}

// publishAgain brings a destination up to date after 1% of the workspace has changed.
func publishAgain(open opener, flags ...string) job {
	return func(t *turn) (sample, error) {
		to, _, err := t.publish(open, flags)
		if err != nil {
			return sample{}, err
		}
		s := t.serve(usual)
		churn(s)
		if _, err := t.fetch(s, lists); err != nil {
			return sample{}, err
		}
		return t.deliver(to, s.counts(lists), "publish")
	}
}

func status(t *turn) (sample, error) {
	want, err := t.fillState(usual, lists)
	if err != nil {
		return sample{}, err
	}
	took, err := t.run(t.odysync, "status", "--json")
	if err != nil {
		return took, err
	}
	output, err := os.ReadFile(t.path("stdout"))
	if err != nil {
		return took, err
	}
	var report struct {
		Streams []struct {
			Name    string
			Records int
		}
	}
	if err := json.Unmarshal(output, &report); err != nil {
		return took, err
	}
	got := counts{}
	for _, stream := range report.Streams {
		got[stream.Name] = stream.Records
	}
	return took, want.check(func(stream string) (int, error) { return got[stream], nil })
}
