package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"odysync/job/doctor"
)

func (a *app) doctor(command *cobra.Command, _ []string) error {
	checkup := doctor.Checkup{
		Streams: a.Streams, Search: a.Search, State: a.State, SameWorkspace: a.SameWorkspace,
		Tell: func(verdict doctor.Verdict, subject, finding string) {
			_, _ = fmt.Fprintf(a.stdout, "%-4s  %-13s  %s\n", verdict, subject, a.clean(finding)) // the exit code tells as much
		},
	}
	_, _ = fmt.Fprintln(a.stdout, versionLine())

	// What is wrong with one setting does not keep the rest from being checked.
	a.Retries = min(a.Retries, 2)
	client, keyErr := a.odyClient()
	if checkup.Client = client; keyErr != nil {
		checkup.Tell(doctor.Fail, "key", keyErr.Error())
	}
	target, targetErr := a.publisher()
	if targetErr == nil {
		checkup.Sinks, checkup.Publishing = target.sinks, target.options
	} else {
		checkup.Tell(doctor.Fail, "destination", targetErr.Error())
	}
	monitorErr := a.monitors().Check()
	if monitorErr != nil {
		checkup.Tell(doctor.Fail, "monitoring", strings.Join(a.problems(monitorErr), "; "))
	}
	return errors.Join(withExit(exitSettings, errors.Join(keyErr, targetErr, monitorErr)), checkup.Run(command.Context()))
}
