// Package extract writes one person's history into a folder of its own: an
// archive, a workbook, their files, and Ody's records of just those items.
//
// Its rules: nothing is written that was not selected, and SHA256SUMS comes
// last, so a folder that has it is whole.
package extract

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"odysync/checkpoint"
	"odysync/record"
	"odysync/record/history"
	"odysync/sink"
	"odysync/sink/folder"
	"odysync/sink/folder/html"
	"odysync/sink/folder/xlsx"
)

// The names of an extract's own files.
const (
	ChecksumsName = "SHA256SUMS"
	NoteName      = "README.txt"
	recordsFolder = "records/"
)

// Request is whose history is wanted, and from when.
type Request struct {
	Who    []string // phone numbers, e-mail addresses or contacts' ids
	Region string   // of numbers without +
	// From is the first moment, and To the one after the last. Each may be zero.
	From, To time.Time
}

// Counts is how much an extract holds.
type Counts struct{ Conversations, Messages, Calls, Files int }

// Result is an extract that has been written.
type Result struct {
	Counts
	Gaps     []string // what the export that it was taken from lacks
	Checksum string   // of SHA256SUMS
}

// Write extracts a person's history from the state into an empty store.
func Write(ctx context.Context, state *checkpoint.State, options sink.Options, request Request, store folder.Store) (result Result, err error) {
	if names, err := store.List(ctx, ""); err != nil {
		return result, err
	} else if len(names) > 0 {
		return result, sink.Refuse("the folder is not empty, and an extract must not mix with other files: name a new one")
	}
	out := &output{store: store, sums: map[string]string{}}
	err = sink.View(ctx, state, options, func(p *sink.Publication) (err error) {
		result, err = write(ctx, p, request, out)
		return err
	})
	if err != nil {
		return Result{}, errors.Join(err, out.remove(context.WithoutCancel(ctx)))
	}
	return result, nil
}

func write(ctx context.Context, p *sink.Publication, request Request, out *output) (Result, error) {
	everyone, err := history.Read(ctx, p.Unredacted, history.Options{Reader: p.Options.Reader, Region: history.SuggestedRegion(request.Who, request.Region)})
	if err != nil {
		return Result{}, err
	}
	match, err := everyone.Find(ctx, request.Who, request.Region)
	if err != nil {
		return Result{}, err
	}
	s := choose(match, request)
	if err := s.writeFiles(ctx, p, out); err != nil { // first, since the index says which are there
		return Result{}, err
	}
	if err := s.collect(ctx, p); err != nil {
		return Result{}, err
	}
	theirs, err := everyone.Part(ctx, s.source)
	if err != nil {
		return Result{}, err
	}
	if err := s.writeRecords(ctx, out); err != nil {
		return Result{}, err
	}
	facts := slices.Concat(s.facts(p, match), p.About(theirs))
	archive := html.Archive{History: theirs, Title: "One person's phone history", Facts: facts, Zone: p.TimeZone(), CopyFile: p.CopyFile}
	if err := archive.Write(ctx, func(name string, data []byte) error { return out.putBytes(ctx, name, data) }); err != nil {
		return Result{}, err
	}
	err = out.put(ctx, xlsx.FileName, func(w io.Writer) error {
		return xlsx.Write(ctx, w, theirs, xlsx.Options{About: facts, TimeZone: p.TimeZone()})
	})
	if err != nil {
		return Result{}, err
	}
	if err := out.putBytes(ctx, NoteName, note(facts)); err != nil {
		return Result{}, err
	}
	result := Result{Counts: s.Counts}
	for _, fact := range facts {
		if fact.Gap {
			result.Gaps = append(result.Gaps, fact.Name+": "+fact.Text)
		}
	}
	result.Checksum, err = out.finish(ctx)
	return result, err
}

func (s *selection) writeFiles(ctx context.Context, p *sink.Publication, out *output) error {
	want := func(file record.File, deleted bool) bool {
		return s.hasFile(file) && (!deleted || p.Options.IncludeDeleted)
	}
	names, err := p.PlaceFiles(ctx, want, func(ctx context.Context, name string, _ int64) error {
		return out.put(ctx, record.MediaFolder+"/"+name, func(w io.Writer) error { return p.CopyFile(w, name) })
	})
	s.Files = len(names)
	return err
}

func (s *selection) writeRecords(ctx context.Context, out *output) error {
	for stream, records := range s.records {
		lines := map[string][]byte{}
		for _, stored := range records {
			// A conversation's own record may quote its last message, which may lie outside the dates.
			if stream == record.Conversations && s.shortened[stored.ID] {
				continue
			}
			name := stream + ".jsonl"
			if stored.Deleted {
				name = stream + ".deleted.jsonl"
			}
			lines[name] = append(append(lines[name], stored.JSON...), '\n')
		}
		for name, data := range lines {
			if err := out.putBytes(ctx, recordsFolder+name, data); err != nil {
				return err
			}
		}
	}
	return nil
}

// output is a store that remembers the checksum of all that is put in it. It is safe for concurrent use.
type output struct {
	store folder.Store

	mu   sync.Mutex
	sums map[string]string // by name
}

func (o *output) put(ctx context.Context, name string, fill func(io.Writer) error) error {
	digest := sha256.New()
	err := o.store.Put(ctx, name, func(w io.Writer) error { return fill(io.MultiWriter(w, digest)) })
	if err != nil {
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.sums[name] = fmt.Sprintf("%x", digest.Sum(nil))
	return nil
}

func (o *output) putBytes(ctx context.Context, name string, data []byte) error {
	return o.put(ctx, name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// finish writes the list that `sha256sum --check` reads, and returns its own checksum.
func (o *output) finish(ctx context.Context) (string, error) {
	err := o.putBytes(ctx, ChecksumsName, folder.ChecksumList(o.sums))
	return o.sums[ChecksumsName], err
}

// remove takes back an extract that failed, so that the folder can be used again.
func (o *output) remove(ctx context.Context) (err error) {
	for name := range o.sums {
		if top, _, inFolder := strings.Cut(name, "/"); inFolder {
			err = errors.Join(err, o.store.RemoveFolder(ctx, top))
		} else {
			err = errors.Join(err, o.store.Remove(ctx, name))
		}
	}
	return err
}
