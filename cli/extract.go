package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"odysync/config"
	"odysync/job"
	"odysync/sink/destination"
	"odysync/sink/extract"
	"odysync/sink/folder"
	"odysync/submit/rows"
)

var personFlags = flagGroup{"Who", (*config.Config).PersonFlags}

func extractCommand() command {
	return command{
		use:   "extract DIR",
		short: "Write one person's messages, calls and files to a new folder; needs no key",
		long: "Writes everything exchanged with one person to a new folder, as pages to read, a spreadsheet and Ody's own records.\n" +
			"It works from what the last export fetched, and asks Ody for nothing.",
		example: "  odysync extract --person +14155550111 --since 2026-01-01 --until 2026-06-30 case-42",
		args:    oneFolder,
		flags: []flagGroup{
			personFlags, {"When", (*config.Config).DateFlags}, {"What to leave out", (*config.Config).RedactionFlags}, fieldFlags, runFlags,
		},
		run: (*invocation).extract,
	}
}

func oneFolder(parsed *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one new folder, as in: %s", strings.TrimSpace(parsed.Example))
	}
	return nil
}

// person checks --person, and gives --region its usual spelling.
func (in *invocation) person() (region string, err error) {
	if len(in.settings.Who) == 0 {
		return "", errors.New("say who is meant, with --person and a phone number, an e-mail address or a contact's id")
	}
	if region, err = rows.Region(in.settings.Region); err != nil {
		return "", fmt.Errorf("--region: %w", err)
	}
	return region, nil
}

func (in *invocation) extract(ctx context.Context) error {
	dir := in.args[0]
	region, personErr := in.person()
	from, to, daysErr := in.settings.Days()
	options, optionsErr := in.publishOptions()
	location, locationErr := destination.ParseLocation("extract", dir)
	if err := errors.Join(personErr, daysErr, optionsErr, locationErr); err != nil {
		return job.WithExit(job.ExitSettings, err)
	}
	result, err := in.runner().Extract(ctx, options, extract.Request{Who: in.settings.Who, Region: region, From: from, To: to}, location.Store())
	if err != nil {
		return err
	}
	for _, gap := range result.Gaps {
		in.log.Warn(gap)
	}
	top := strings.TrimRight(dir, "/") + "/"
	_, err = fmt.Fprintf(in.stdout, "Wrote %s: %s.\nOpen %s to read it.\nKeep this checksum to show later that nothing was changed:\n%s  %s\n",
		top, result.Counts, top+folder.FirstPage, result.Checksum, top+extract.ChecksumsName)
	return err
}
