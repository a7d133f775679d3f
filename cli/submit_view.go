package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"odysync/checkpoint/ledger"
	"odysync/submit"
)

// submitView words a run of send or verify.
type submitView struct {
	*invocation
	kind listKind
	path string
}

func (v *submitView) Busy() (done func()) { return v.display.show(v.kind.client, v.log) }

func (v *submitView) ShowPlan(plan *submit.Plan, tally submit.Tally, more []submit.Fact) {
	show := func(title, text string) {
		line := fmt.Sprintf("%-8s %s", title+":", text)
		switch {
		case text == "":
		case v.settings.Quiet && !v.settings.Yes && !v.settings.DryRun: // nobody should be asked blind
			v.display.println(v.clean(line))
		default:
			v.log.Info(line)
		}
	}
	state, err := filepath.Abs(v.settings.State)
	if err != nil {
		state = v.settings.State
	}
	if plan.First {
		state += " (it knows of nothing submitted before)"
	}
	key := plan.Ledger.Mode + " key"
	switch {
	case v.settings.Demo:
		key = "the demo's sandbox: nothing leaves this machine"
	case v.kind.client.Key == "":
		key = "no key, so planned as live"
	}
	show("File", fmt.Sprintf("%s (%s)", v.path, submit.Count(tally.Rows, "row")))
	show("Columns", strings.Join(plan.Renamed, ", "))
	show("Ignored", fmt.Sprintf("%.200s", strings.Join(plan.Ignored, ", ")))
	if plan.Batch != strings.TrimSpace(v.settings.Batch) {
		show("Batch", plan.Batch)
	}
	show("State", state)
	show("API", fmt.Sprintf("%s (%s)", plan.Ledger.Origin, key))
	show("Plan", describeVerdicts(tally.Verdicts))
	for _, reason := range slices.Sorted(maps.Keys(tally.OptOuts)) {
		show("Omitted", fmt.Sprintf("%d opted out: %s", tally.OptOuts[reason], reason))
	}
	for _, fact := range more {
		show(fact.Title, fact.Text)
	}
	show("Submit", submit.Count(tally.ToSubmit, v.kind.thing)+describeEstimate(plan.Estimate(tally.ToSubmit), plan.Hours))
	if tally.Awaited > 0 {
		show("Collect", submit.Count(tally.Awaited, "result")+" from earlier runs")
	}
}

func describeVerdicts(verdicts map[ledger.Verdict]int) string {
	counts := fmt.Sprintf("%d new, %d already done, %d in conflict", verdicts[ledger.New], verdicts[ledger.Settled], verdicts[ledger.Conflict])
	for _, other := range []struct {
		verdict ledger.Verdict
		words   string
	}{
		{ledger.Retry, "to retry"}, {ledger.Resend, "to resend"}, {ledger.Skip, "to skip"},
		{ledger.Undecided, "of unknown outcome"}, {ledger.Held, "held as repeats"}, {ledger.Duplicate, "duplicate"},
		{ledger.Excluded, "opted out"}, {ledger.Bad, "bad"},
	} {
		if n := verdicts[other.verdict]; n > 0 {
			counts += fmt.Sprintf(", %d %s", n, other.words)
		}
	}
	return counts
}

func describeEstimate(estimate time.Duration, hours submit.Hours) string {
	if estimate <= 0 {
		return ""
	}
	text := ", in about " + max(estimate.Round(time.Second), time.Second).String()
	if estimate > time.Minute {
		text = ", in about " + strings.TrimSuffix(estimate.Round(time.Minute).String(), "0s")
	}
	switch {
	case hours != submit.Hours{}:
		return text + ", plus any wait for --hours"
	case estimate > time.Minute:
		return text + " (until " + time.Now().Add(estimate).Format(submit.FinishLayout) + ")"
	}
	return text
}

func (v *submitView) Preview(ctx context.Context, plan *submit.Plan) error {
	out := bufio.NewWriter(v.stdout)
	lines := jsontext.NewEncoder(out, json.Deterministic(true))
	for row, err := range plan.Requests(ctx) {
		if err == nil {
			err = json.MarshalEncode(lines, v.kind.Preview(row))
		}
		if err != nil {
			return errors.Join(err, out.Flush())
		}
	}
	return out.Flush()
}

func (v *submitView) Confirm(ctx context.Context, planned submit.Tally) error {
	switch {
	case v.settings.Yes:
		return nil
	case !v.canAsk():
		return fmt.Errorf("%w: there is no terminal to ask on: pass --yes to go ahead, or --dry-run to look", submit.ErrInput)
	case planned.ToSubmit == 0:
		return nil
	}
	yes, err := v.ask(ctx, "Submit "+submit.Count(planned.ToSubmit, v.kind.thing)+"?")
	if err == nil && !yes {
		return fmt.Errorf("%w: the answer was not yes", submit.ErrInput)
	}
	return err
}

func (v *submitView) ShowOutcomes(tally submit.Tally) {
	if v.settings.Quiet {
		return
	}
	done := string(ledger.Done)
	table := [][]any{{"OUTCOME", "ROWS"}, {done, tally.Outcomes[done]}}
	for _, status := range slices.Sorted(maps.Keys(tally.Results)) {
		table = append(table, []any{"  " + status, tally.Results[status]})
	}
	if tally.Awaited > 0 {
		table = append(table, []any{"  result to come", tally.Awaited})
	}
	for _, outcome := range slices.Sorted(maps.Keys(tally.Outcomes)) {
		if outcome != done {
			table = append(table, []any{outcome, tally.Outcomes[outcome]})
		}
	}
	v.printTable(v.stdout, table)
	stats := v.kind.client.Stats()
	_, _ = fmt.Fprintf(v.stdout, "\nThis run made %s (%d retried).\n", submit.Count(int(stats.Requests), "request"), stats.Retries) // the state has it all
	if tally.Awaited > 0 {
		v.log.Info("run the same command again, or with --wait, to collect the results still to come")
	}
}
