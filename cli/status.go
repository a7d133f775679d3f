package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"odysync/config"
	"odysync/job"
	"odysync/sink"
)

func statusCommand() command {
	return command{
		use:      "status",
		short:    "Show the last runs, what has been exported and what has been sent; needs no key",
		example:  "  odysync status\n  odysync status --quiet --max-age 26h",
		flags:    []flagGroup{{"Status", (*config.Config).StatusFlags}},
		unlisted: exportFlags,
		run:      (*invocation).status,
	}
}

func (in *invocation) status(ctx context.Context) (err error) {
	s := in.settings
	var named []sink.Sink
	if in.isSet("to") {
		if named, err = in.sinks(); err != nil {
			return err
		}
	}
	status, err := job.ReadStatus(ctx, s.State, named)
	if errors.Is(err, fs.ErrNotExist) && s.MaxAge > 0 {
		return job.WithExit(job.ExitAttention,
			fmt.Errorf("there has been no export, as there is no state at %s: check --state, and that the export is scheduled", s.State))
	}
	if err != nil {
		return err
	}

	overdue := job.WithExit(job.ExitAttention, status.Overdue(s.MaxAge))
	switch {
	case s.JSON:
		encoder := jsontext.NewEncoder(in.stdout, jsontext.WithIndent("  "), jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true))
		err = json.MarshalEncode(encoder, status, json.FormatNilSliceAsNull(true))
	case !s.Quiet || overdue != nil:
		err = in.printStatus(status)
	}
	return errors.Join(err, overdue)
}
