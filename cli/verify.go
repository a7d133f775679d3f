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
		short: "Have Toden check a list of people's ID numbers, each exactly once",
		long: "Has Toden, an identity-check service, check a list of people's ID numbers. Toden bills each check, and\n" +
			"each is submitted exactly once. Run it again to resume, or to collect results.\n" +
			"To check a set-up or an export, see `odysync doctor` and `odysync status`.\n\n" +
			"FILE is CSV, TSV, XLSX or JSONL, with the columns country, idType, idNumber and externalUserId.\n" +
			"It may also have requestId, firstName, lastName, dateOfBirth and metadata.* columns.",
		example: "  odysync verify --demo\n" +
			"  odysync verify customers.xlsx --batch acme-2027 --limit 5 --wait --report results.csv\n" +
			"  odysync verify bank.csv --batch acme-2027 --set country=NG --set idType=bvn --column idNumber=BVN --dry-run",
		args:  cobra.MaximumNArgs(1),
		flags: submitFlags(flagGroup{"Identity checks", (*config.Config).VerifyFlags}),
		run:   (*invocation).verify,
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
	return in.submit(ctx, listKind{
		Kind: submit.Checks(client, rows.DateOrder(in.settings.DateOrder)), command: "verify", thing: "billed check", client: client.Client,
		options:     submit.Options{Wait: in.settings.Wait || in.settings.Demo}, // the demo's sandbox ends with the run
		exampleName: "checks.csv", example: exampleChecks,
	})
}
