package cli

import (
	"context"
	_ "embed" // the example
	"fmt"

	"github.com/spf13/cobra"

	"odysync/api/ody"
	"odysync/submit"
	"odysync/submit/rows"
)

//go:embed examples/texts.csv
var exampleTexts []byte

func (a *app) sendCommand() *cobra.Command {
	return a.submitCommand(&cobra.Command{
		Use:   "send FILE",
		Short: "Send a list of text messages, each exactly once",
		Long: "Sends a list of text messages through Ody, each exactly once. It is always safe to run again.\n\n" +
			"FILE is CSV, TSV, XLSX or JSONL, with the columns to, body and, unless --batch is given, key.",
		Example: "  odysync send --demo\n  odysync send customers.csv --batch new-number --region US --dry-run\n" +
			"  odysync send customers.csv --batch new-number --region US --report sent.csv",
	}, a.SendFlags, a.send)
}

func (a *app) send(ctx context.Context, path string) error {
	region, err := rows.Region(a.Region)
	if err != nil {
		return withExit(exitSettings, fmt.Errorf("--region: %w", err))
	}
	settings, err := a.clientConfig(a.OdyURL, a.OdyKey, "ody_test_demo0000000000000000")
	if err != nil && !a.DryRun {
		return err
	}
	client := ody.New(settings)
	return a.submit(ctx, &submission{
		command: "send", thing: "text", path: path, client: client.Client, kind: submit.Texts(client, region),
		exampleName: "texts.csv", example: exampleTexts,
	})
}
