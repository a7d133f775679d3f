package cli

import (
	"context"
	_ "embed" // the example
	"fmt"

	"github.com/spf13/cobra"

	"odysync/api/ody"
	"odysync/config"
	"odysync/job"
	"odysync/submit"
)

//go:embed examples/texts.csv
var exampleTexts []byte

func sendCommand() command {
	return command{
		use:   "send FILE",
		short: "Send a list of text messages, each exactly once",
		long: "Sends a list of text messages through Ody, each exactly once. It is always safe to run again.\n" +
			"People who have opted out are left out.\n\n" +
			"FILE is CSV, TSV, XLSX or JSONL, such as a CRM's export. It needs a column of phone numbers, and\n" +
			"either a column of texts or --template.",
		example: "  odysync send --demo\n" +
			"  odysync send customers.csv --batch new-number --region US --dry-run\n" +
			"  odysync send customers.csv --batch sale --region US --template 'Hi {{First Name}}, we open at 9.' --hours 09:00-20:00",
		args:  cobra.MaximumNArgs(1),
		flags: submitFlags(flagGroup{"Texts", (*config.Config).SendFlags}, fieldFlags),
		run:   (*invocation).send,
	}
}

func (in *invocation) send(ctx context.Context) error {
	s := in.settings
	hours, err := submit.ParseHours(s.Hours)
	if err != nil {
		return job.WithExit(job.ExitSettings, fmt.Errorf("--hours: %w", err))
	}
	gap, err := submit.ParseRate(s.Rate)
	if err != nil {
		return job.WithExit(job.ExitSettings, fmt.Errorf("--rate: %w", err))
	}
	settings, err := in.clientConfig(in.odyOrigin(), s.OdyKey, "ody_test_demo0000000000000000")
	if err != nil && !s.DryRun {
		return err
	}
	client := ody.New(settings)
	texts, err := submit.Texts(client, submit.TextOptions{
		Region: s.Region, Template: s.Template, Exclude: s.Exclude, AllowOptedOut: s.AllowOptedOut, Reader: s.Reader,
	})
	if err != nil {
		return job.WithExit(job.ExitSettings, err)
	}
	return in.submit(ctx, listKind{
		Kind: texts, command: "send", thing: "text", client: client.Client, options: submit.Options{Hours: hours, Gap: gap},
		exampleName: "texts.csv", example: exampleTexts,
	})
}
