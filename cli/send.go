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
	"odysync/submit/rows"
)

//go:embed examples/texts.csv
var exampleTexts []byte

func sendCommand() command {
	return command{
		use:   "send FILE",
		short: "Send a list of text messages, each exactly once",
		long: "Sends a list of text messages through Ody, each exactly once. It is always safe to run again.\n\n" +
			"FILE is CSV, TSV, XLSX or JSONL, with the columns to, body and, unless --batch is given, key.",
		example: "  odysync send --demo\n  odysync send customers.csv --batch new-number --region US --dry-run\n" +
			"  odysync send customers.csv --batch new-number --region US --report sent.csv",
		args:  cobra.MaximumNArgs(1),
		flags: submitFlags(flagGroup{"Texts", (*config.Config).SendFlags}),
		run:   (*invocation).send,
	}
}

func (in *invocation) send(ctx context.Context) error {
	region, err := rows.Region(in.settings.Region)
	if err != nil {
		return job.WithExit(job.ExitSettings, fmt.Errorf("--region: %w", err))
	}
	settings, err := in.clientConfig(in.odyOrigin(), in.settings.OdyKey, "ody_test_demo0000000000000000")
	if err != nil && !in.settings.DryRun {
		return err
	}
	client := ody.New(settings)
	return in.submit(ctx, &submission{
		command: "send", thing: "text", client: client.Client, kind: submit.Texts(client, region),
		exampleName: "texts.csv", example: exampleTexts,
	})
}
