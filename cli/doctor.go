package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"odysync/api/ody"
	"odysync/job"
	"odysync/job/doctor"
)

// doctorRetries keeps a check-up short when Ody is down.
const doctorRetries = 2

func doctorCommand() command {
	return command{
		use:      "doctor",
		short:    "Check the key, Ody's replies, the state and the destinations; changes nothing",
		example:  "  odysync doctor --to sqlite:ody.db",
		flags:    []flagGroup{publishFlags, streamFlags, fieldFlags},
		unlisted: exportFlags,
		run:      (*invocation).doctor,
	}
}

// doctor goes on after a wrong setting, so that one run shows all that is wrong.
func (in *invocation) doctor(ctx context.Context) error {
	s := in.settings
	checkup := doctor.Checkup{
		Streams: s.Streams, Search: s.Search, Reader: s.Reader,
		State: s.State, SameWorkspace: s.SameWorkspace, Tell: in.printFinding,
	}
	if !s.Quiet {
		_, _ = fmt.Fprintln(in.stdout, versionLine())
	}

	var wrongSettings error
	accepted := func(subject string, err error) bool {
		if err != nil {
			in.printFinding(doctor.Fail, subject, strings.Join(in.problemLines(err), "; "))
			wrongSettings = errors.Join(wrongSettings, err)
		}
		return err == nil
	}
	if clientConfig, err := in.odyConfig(); accepted("key", err) {
		clientConfig.Retries = min(clientConfig.Retries, doctorRetries)
		checkup.Client = ody.New(clientConfig)
	}
	if publish, err := in.publishJob(); accepted("destination", err) {
		checkup.Sinks, checkup.Publishing = publish.Sinks, publish.Options
	}
	accepted("monitoring", in.runner().Monitors.Check())
	return errors.Join(job.WithExit(job.ExitSettings, wrongSettings), checkup.Run(ctx))
}

func (in *invocation) printFinding(verdict doctor.Verdict, subject, finding string) {
	if verdict != doctor.OK || !in.settings.Quiet {
		_, _ = fmt.Fprintf(in.stdout, "%-4s  %-13s  %s\n", verdict, subject, in.clean(finding)) // if nobody reads it, the exit code still tells
	}
}
