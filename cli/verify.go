package cli

import (
	"cmp"
	"context"
	_ "embed" // the example

	"github.com/spf13/cobra"

	"odysync/api/toden"
	"odysync/config"
	"odysync/submit"
	"odysync/submit/rows"
)

//go:embed examples/checks.csv
var exampleChecks []byte

func verifyCommand() command {
	return command{
		use:   "verify FILE",
		short: "Submit a list of identity checks, each exactly once",
		long: "Submits a list of identity checks to Toden, each exactly once. Run it again to resume, or to collect results.\n\n" +
			"FILE is CSV, TSV, XLSX or JSONL, with the columns country, idType, idNumber, externalUserId and, unless\n" +
			"--batch is given, requestId. It may also have firstName, lastName, dateOfBirth and metadata.* columns.",
		example: "  odysync verify --demo\n  odysync verify customers.xlsx --batch 2027-review --limit 5 --wait --report results.csv",
		args:    cobra.MaximumNArgs(1),
		flags:   submitFlags(flagGroup{"Identity checks", (*config.Config).VerifyFlags}),
		run:     (*invocation).verify,
	}
}

func (in *invocation) verify(ctx context.Context) error {
	origin := toden.Origin
	if key, _ := in.settings.TodenKey.Value(); toden.IsTestKey(key) {
		origin = toden.TestOrigin
	}
	settings, err := in.clientConfig(cmp.Or(in.settings.TodenURL, origin), in.settings.TodenKey, "sk_test_demo0000000000000000")
	if err != nil && !in.settings.DryRun {
		return err
	}
	client := toden.New(settings)
	return in.submit(ctx, &submission{
		command: "verify", thing: "billed check", client: client.Client, kind: submit.Checks(client, rows.DateOrder(in.settings.DateOrder)),
		exampleName: "checks.csv", example: exampleChecks,
		wait: in.settings.Wait || in.settings.Demo, // the demo's sandbox ends with the run
	})
}
