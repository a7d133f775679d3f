package cli

import (
	"cmp"
	"context"
	_ "embed" // the example

	"github.com/spf13/cobra"

	"odysync/api/toden"
	"odysync/submit"
	"odysync/submit/rows"
)

//go:embed examples/checks.csv
var exampleChecks []byte

func (a *app) verifyCommand() *cobra.Command {
	return a.submitCommand(&cobra.Command{
		Use:   "verify FILE",
		Short: "Submit a list of identity checks, each exactly once",
		Long: "Submits a list of identity checks to Toden, each exactly once. Run it again to resume, or to collect results.\n\n" +
			"FILE is CSV, TSV, XLSX or JSONL, with the columns country, idType, idNumber, externalUserId and, unless\n" +
			"--batch is given, requestId. It may also have firstName, lastName, dateOfBirth and metadata.* columns.",
		Example: "  odysync verify --demo\n  odysync verify customers.xlsx --batch 2027-review --limit 5 --wait --report results.csv",
	}, a.VerifyFlags, a.verify)
}

func (a *app) verify(ctx context.Context, path string) error {
	origin := toden.Origin
	if key, _ := a.TodenKey.Value(); toden.IsTestKey(key) {
		origin = toden.TestOrigin
	}
	settings, err := a.clientConfig(cmp.Or(a.TodenURL, origin), a.TodenKey, "sk_test_demo0000000000000000")
	if err != nil && !a.DryRun {
		return err
	}
	a.Wait = a.Wait || a.Demo // the demo's sandbox ends with the run
	client := toden.New(settings)
	return a.submit(ctx, &submission{
		command: "verify", thing: "billed check", path: path, client: client.Client, kind: submit.Checks(client, rows.DateOrder(a.DateOrder)),
		exampleName: "checks.csv", example: exampleChecks,
	})
}
