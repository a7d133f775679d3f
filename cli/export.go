package cli

import (
	"context"
	"errors"
	"slices"

	"odysync/api/ody"
	"odysync/job"
	"odysync/record"
	"odysync/sync"
	"odysync/sync/media"
)

func exportCommand() command {
	return command{
		use:   job.ExportCommand,
		short: "Fetch what is new from Ody, then write it all to files or a database",
		long: "Fetches what is new from Ody, then writes all your data to each destination.\n" +
			"It needs an Ody API key in ODY_API_KEY, and changes nothing in Ody. It is safe to stop and run again.",
		example: "  odysync export --demo\n  odysync export --to csv:sheets --to sqlite:ody.db --keep 7",
		flags:   exportFlags,
		run:     (*invocation).export,
	}
}

func fetchCommand() command {
	return command{
		use:      job.FetchCommand,
		short:    "The first half of export: fetch from Ody into the state",
		example:  "  odysync fetch --streams calls,media",
		flags:    []flagGroup{streamFlags, fetchFlags, fieldFlags, requestFlags, runFlags, monitorFlags},
		unlisted: exportFlags,
		run:      (*invocation).fetch,
	}
}

func publishCommand() command {
	return command{
		use:      job.PublishCommand,
		short:    "The second half: write what was fetched to files or a database; needs no key",
		example:  "  odysync publish --to parquet:s3://warehouse/ody",
		flags:    []flagGroup{publishFlags, streamFlags, fieldFlags, runFlags, monitorFlags},
		unlisted: exportFlags,
		run:      (*invocation).publish,
	}
}

func (in *invocation) export(ctx context.Context) error {
	fetch, fetchErr := in.fetchJob()
	publish, publishErr := in.publishJob()
	if err := errors.Join(fetchErr, publishErr); err != nil {
		return in.runner().Refuse(ctx, job.ExportCommand, err)
	}
	return in.runner().Export(ctx, job.Export{Fetch: fetch, Publish: publish, MustBeComplete: in.mustBeComplete()})
}

func (in *invocation) fetch(ctx context.Context) error {
	fetch, err := in.fetchJob()
	if err != nil {
		return in.runner().Refuse(ctx, job.FetchCommand, err)
	}
	return in.runner().Export(ctx, job.Export{Fetch: fetch, MustBeComplete: in.mustBeComplete()})
}

func (in *invocation) publish(ctx context.Context) error {
	publish, err := in.publishJob()
	if err != nil {
		return in.runner().Refuse(ctx, job.PublishCommand, err)
	}
	if in.isSet("streams") { // in an export it only chooses what to fetch, and all that the state holds is written
		publish.Options.Streams = in.settings.Streams
	}
	return in.runner().Export(ctx, job.Export{Publish: publish, MustBeComplete: in.mustBeComplete()})
}

// fetchJob checks the settings of a fetch. It does no I/O.
func (in *invocation) fetchJob() (*job.Fetch, error) {
	s := in.settings
	clientConfig, err := in.odyConfig()
	if err != nil {
		return nil, err
	}
	client := ody.New(clientConfig)
	meter := &media.Meter{}
	return &job.Fetch{
		Client: client,
		Options: sync.Options{
			Streams: s.Streams, Search: s.Search, ConversationStatuses: s.ConversationStatuses, Reader: s.Reader,
			Full: s.Full, AllowDeletes: s.AllowDeletes, SameWorkspace: s.SameWorkspace,
			Log: in.log, Report: in.display.report, Meter: meter,
		},
		Watch: func() (stop func()) {
			for _, stream := range in.askedFor() {
				in.display.report(stream, 0, 0) // puts the bars in order
			}
			in.display.watchFiles(meter)
			return in.display.show(client.Client, in.log)
		},
	}, nil
}

// askedFor lists the streams that the user expects. A search is among them only if it has a term.
func (in *invocation) askedFor() []string {
	return slices.DeleteFunc(slices.Clone(in.settings.Streams), func(name string) bool {
		stream, _ := record.StreamNamed(name)
		return stream.Kind == record.SearchHits && len(in.settings.Search) == 0
	})
}

func (in *invocation) mustBeComplete() []string {
	if !in.settings.RequireComplete {
		return nil
	}
	return in.askedFor()
}
