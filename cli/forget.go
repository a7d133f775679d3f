package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"odysync/config"
	"odysync/job"
	"odysync/record/erasure"
)

func forgetCommand() command {
	return command{
		use:   job.ForgetCommand,
		short: "Erase one person for good; needs no key",
		long: "Shows what the state holds of one person, asks, and erases it. Later exports pass over those records, though Ody may still list them.\n" +
			"It ends by listing what still holds the person, and how to clear each. Ody itself is not changed.",
		example: "  odysync forget --person +14155550111\n  odysync forget --lift erasure-20260314-k3mv7qxa",
		flags:   []flagGroup{personFlags, {"Erasing", (*config.Config).ForgetFlags}, fieldFlags, runFlags},
		run:     (*invocation).forget,
	}
}

func (in *invocation) forget(ctx context.Context) error {
	if in.settings.Lift != "" {
		return in.lift(ctx)
	}
	region, err := in.person()
	if err != nil {
		return job.WithExit(job.ExitSettings, err)
	}
	request := erasure.Request{Who: in.settings.Who, Region: region, Reader: in.settings.Reader}
	forgotten, err := in.runner().Forget(ctx, request, func(plan *erasure.Plan) error { return in.confirmErasure(ctx, plan) })
	if forgotten.Erasure == nil {
		return err
	}
	_, printErr := io.WriteString(in.stdout, in.describeErasure(forgotten))
	return errors.Join(err, printErr)
}

func (in *invocation) lift(ctx context.Context) error {
	if len(in.settings.Who) > 0 {
		return job.WithExit(job.ExitSettings, errors.New("--person erases and --lift undoes an erasure: give only one of them"))
	}
	if err := in.runner().Lift(ctx, in.settings.Lift); err != nil {
		return err
	}
	_, err := fmt.Fprintf(in.stdout, "Lifted %s. The next export stores those of its records that Ody still has.\n", in.settings.Lift)
	return err
}

func (in *invocation) confirmErasure(ctx context.Context, plan *erasure.Plan) error {
	if caveat := plan.Person.Caveat(); caveat != "" {
		in.log.Warn(caveat)
	}
	// With --yes nobody is there to check the name, and the output may go to a log that outlives the erasure.
	if !in.settings.Yes {
		who := slices.Concat(plan.Person.Names, plan.Person.Phones, plan.Person.Emails)
		_, _ = fmt.Fprintln(in.stdout, in.clean(strings.Join(who, ", ")))
	}
	if _, err := io.WriteString(in.stdout, describeFindings(plan.Counts)); err != nil || in.settings.Yes {
		return err
	}
	if !in.canAsk() {
		return job.WithExit(job.ExitSettings, errors.New("nothing was erased, since there is no terminal to ask on: pass --yes to go ahead"))
	}
	yes, err := in.ask(ctx, "Erase them for good?")
	if err == nil && !yes {
		return job.WithExit(job.ExitSettings, errors.New("nothing was erased, since the answer was not yes"))
	}
	return err
}

func describeFindings(c erasure.Counts) string {
	text := fmt.Sprintf("Found %s.\n", english.OxfordWordSeries([]string{
		english.Plural(c.Contacts, "contact", ""), english.Plural(c.Conversations, "conversation", ""), english.Plural(c.Messages, "message", ""),
		english.Plural(c.Calls, "call", ""), english.Plural(c.SearchHits, "search hit", ""), english.Plural(c.Files, "file", ""),
	}, "and"))
	for _, stays := range []struct {
		count           int
		one, many, rest string
	}{
		{c.Groups, "group stays", "groups stay", "without their messages, name and number"},
		{c.SharedFiles, "file of theirs stays", "files of theirs stay", "since someone else's record has the same one"},
		{c.Mentions, "mention of their number or address stays", "mentions of their number or address stay", "in other people's texts and records"},
	} {
		if stays.count > 0 {
			text += fmt.Sprintf("%s, %s.\n", english.Plural(stays.count, stays.one, stays.many), stays.rest)
		}
	}
	return text
}

func (in *invocation) describeErasure(f job.Forgotten) string {
	var text strings.Builder
	if f.Earlier {
		fmt.Fprintf(&text, "They were erased on %s, and nothing of theirs has come since. Receipt: %s\n", f.At.Format(time.DateOnly), f.Receipt)
	} else {
		fmt.Fprintf(&text, "Erased. Receipt: %s\n", f.Receipt)
	}
	state := ""
	if in.isSet("state") {
		state = " --state " + shellWord(in.settings.State)
	}
	rows := [][]any{{"MAY STILL HOLD THEM", "TO CLEAR IT"}}
	for _, name := range f.Destinations {
		publish := "odysync publish" + state + " --to " + shellWord(name)
		if !strings.HasPrefix(name, "sqlite:") && !strings.HasPrefix(name, "postgres") {
			name, publish = name+", and its earlier runs", publish+" --keep 1"
		}
		rows = append(rows, []any{name, publish})
	}
	for _, path := range f.Copies {
		rows = append(rows, []any{path, "delete it; a restore left it there"})
	}
	if f.SentRequests > 0 {
		rows = append(rows, []any{english.Plural(f.SentRequests, "sent row", "") + " whose outcome is unknown", "run that send or verify again with --unknown skip"})
	}
	if f.SentKeys > 0 {
		rows = append(rows, []any{"the key of " + english.Plural(f.SentKeys, "sent row", ""), "it stays, to prevent a second send"})
	}
	rows = append(rows,
		[]any{"backups", "odysync backup" + state + " FILE, over each one; delete the others"},
		[]any{"extracts, reports and your own copies", "delete them"},
		[]any{"Ody itself", "delete the contact and the conversations there"})
	text.WriteString("\n")
	in.printTable(&text, rows)
	if len(f.Destinations) > 0 {
		text.WriteString("\nAdd the other settings that you publish with, such as --drop. `odysync status` shows which destinations have yet to catch up.\n")
	}
	return text.String()
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./\\-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func erasureRows(s *job.Status) [][]any {
	rows := [][]any{{"ERASURE", "MADE", "YET TO CATCH UP"}}
	for _, e := range s.Erasures {
		waiting := e.Waiting
		if !e.Finished {
			waiting = append([]string{"the state's own disk (run forget again)"}, waiting...)
		}
		made := ago(e.At)
		if e.Lifted {
			made += ", since lifted"
		}
		rows = append(rows, []any{e.Receipt, made, cmp.Or(strings.Join(waiting, ", "), "nothing")})
	}
	return rows
}
