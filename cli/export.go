package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"odysync/api"
	"odysync/api/ody"
	"odysync/checkpoint"
	"odysync/record"
	"odysync/sync"
)

// The two halves of an export, which also name their commands and their locks.
const (
	fetching   = "fetch"
	publishing = "publish"
)

func (a *app) exportFlags() []flagGroup {
	return []flagGroup{a.PublishFlags, a.StreamFlags, a.FetchFlags, a.RequestFlags, a.RunFlags, a.MonitorFlags}
}

func (a *app) exportCommands() []*cobra.Command {
	command := func(name, short, example string, work ...string) *cobra.Command {
		return &cobra.Command{
			Use: name, Short: short, Example: example, Args: cobra.NoArgs,
			RunE: func(command *cobra.Command, _ []string) error { return a.export(command.Context(), name, work) },
		}
	}
	return []*cobra.Command{
		declare(command("export", "Fetch the workspace, then publish it",
			"  odysync export --to csv:sheets --to sqlite:ody.db --keep 7", fetching, publishing), a.exportFlags()...),
		a.likeExport(declare(command(fetching, "Bring the state up to date with Ody",
			"  odysync fetch --streams calls", fetching), a.StreamFlags, a.FetchFlags, a.RequestFlags, a.RunFlags, a.MonitorFlags)),
		a.likeExport(declare(command(publishing, "Write the state to destinations; needs no key",
			"  odysync publish --to parquet:s3://warehouse/ody", publishing), a.PublishFlags, a.RunFlags, a.MonitorFlags)),
	}
}

// export is a run of export, fetch or publish, and all there is to tell of it.
type export struct {
	*run
	since     checkpoint.Version // the mirror's version before the run
	fetched   sync.Result
	requests  api.Stats
	streams   []streamSummary // nil if the run got nowhere
	published []publishSummary
}

type streamSummary struct {
	checkpoint.Stream
	checkpoint.Counts
}

func (a *app) export(ctx context.Context, command string, work []string) error {
	e := &export{run: newRun(command)}
	err := a.fetchAndPublish(ctx, e, work)

	ctx = context.WithoutCancel(ctx) // a stopped run is reported like any other
	if e.id != "" && exitCode(err) != exitSettings {
		err = errors.Join(err, e.summarize(ctx), a.attention(e))
	}
	if e.id != "" && slices.Contains(work, fetching) && !cutShort(err) {
		err = errors.Join(err, e.state.ExpireReusable(ctx, a.Streams))
	}
	err = e.end(ctx, a, err)
	a.printSummary(e, err)
	a.monitor(ctx, e, err)
	if holes := e.newHoles(); len(holes) > 0 && exitCode(err) == exitAttention {
		err = errors.Join(err, e.state.MarkReported(ctx, holes[len(holes)-1]))
	}
	return e.close(err)
}

func (a *app) fetchAndPublish(ctx context.Context, e *export, work []string) error {
	fetches, publishes := slices.Contains(work, fetching), slices.Contains(work, publishing)
	var client *ody.Client
	var target *publisher
	var clientErr, targetErr error
	open := checkpoint.OpenExisting
	if fetches {
		open = checkpoint.Open
		client, clientErr = a.odyClient()
	}
	if publishes {
		target, targetErr = a.publisher()
	}
	if err := errors.Join(clientErr, targetErr); err != nil {
		return withExit(exitSettings, err)
	}

	bounded, cancel := a.bounded(ctx)
	defer cancel()
	err := e.begin(bounded, a, open, work...)
	if err == nil {
		e.since, err = e.state.Version(ctx)
	}
	if err != nil {
		return err
	}
	if !fetches {
		return target.publish(bounded, e)
	}
	err = a.fetch(bounded, e, client)
	if !publishes || ctx.Err() != nil || err != nil && len(e.fetched.Finished) == 0 {
		return errors.Join(err, context.Cause(ctx))
	}
	// What --max-duration let through is still published.
	return errors.Join(err, target.publish(ctx, e))
}

func (a *app) fetch(ctx context.Context, e *export, client *ody.Client) (err error) {
	// A fetch's heap is a few pages with few pointers, so collecting early costs little and saves 5 MB.
	defer debug.SetGCPercent(debug.SetGCPercent(50))
	for _, stream := range a.Streams {
		a.display.report(stream, 0, 0)
	}
	defer a.display.show(client.Client, a.log)()
	e.fetched, err = sync.Fetch(ctx, client, e.state, sync.Options{
		Streams: a.Streams, Search: a.Search,
		Full: a.Full, AllowDeletes: a.AllowDeletes, SameWorkspace: a.SameWorkspace,
		Log: a.log, Report: a.display.report,
	})
	e.requests = client.Stats()
	return err
}

func (e *export) summarize(ctx context.Context) error {
	snapshot, err := e.state.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = snapshot.Close() }()
	for _, stream := range snapshot.Streams {
		counts, err := snapshot.Count(ctx, stream.Name, e.since)
		if err != nil {
			return err
		}
		e.streams = append(e.streams, streamSummary{stream, counts})
	}
	return nil
}

func (e *export) newHoles() (holes []checkpoint.Hole) {
	for _, stream := range e.streams {
		holes = append(holes, stream.Holes...)
	}
	return slices.DeleteFunc(holes, func(hole checkpoint.Hole) bool { return hole.Reported })
}

// attention lists what a person must look at, though nothing has failed.
func (a *app) attention(e *export) error {
	var errs []error
	if len(e.newHoles()) > 0 {
		errs = append(errs, errors.New("calls: some older calls are out of reach, as Ody lists only the newest 200: "+
			"this is normal on a first run; later, run `odysync fetch --streams calls` more often"))
	}
	for _, stream := range e.streams {
		asked := slices.Contains(a.Streams, stream.Name) && (stream.Name != record.Messages || len(a.Search) > 0)
		switch {
		case slices.Contains(e.fetched.Held, stream.Name):
			errs = append(errs, fmt.Errorf("%s: %s", stream.Name, stream.Reason))
		case a.RequireComplete && asked && stream.Coverage != checkpoint.Complete:
			errs = append(errs, fmt.Errorf("%s: --require-complete, but its coverage is %s: %s", stream.Name, stream.Coverage, stream.Reason))
		}
	}
	return withExit(exitAttention, errors.Join(errs...))
}
