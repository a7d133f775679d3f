package cli

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"odysync/checkpoint/ledger"
	"odysync/job"
	csvsink "odysync/sink/folder/csv"
	"odysync/submit"
)

// mostRowsNamed keeps a screen readable; the report has every row.
const mostRowsNamed = 20

func (in *invocation) showPlan(s *submission, tally submit.Tally) {
	state, err := filepath.Abs(in.settings.State)
	if err != nil {
		state = in.settings.State
	}
	if s.First {
		state += " (new ledger: it knows of nothing submitted before)"
	}
	key := s.Ledger.Mode + " key"
	switch {
	case in.settings.Demo:
		key = "the demo's sandbox: nothing leaves this machine"
	case s.client.Key == "":
		key = "no key, so planned as live"
	}
	verdicts := tally.Verdicts
	counts := fmt.Sprintf("%d new, %d already done, %d in conflict", verdicts[ledger.New], verdicts[ledger.Settled], verdicts[ledger.Conflict])
	for _, other := range []struct {
		verdict ledger.Verdict
		words   string
	}{
		{ledger.Retry, "to retry"}, {ledger.Resend, "to resend"}, {ledger.Skip, "to skip"},
		{ledger.Undecided, "of unknown outcome"}, {ledger.Held, "held as repeats"}, {ledger.Duplicate, "duplicate"},
	} {
		if n := verdicts[other.verdict]; n > 0 {
			counts += fmt.Sprintf(", %d %s", n, other.words)
		}
	}
	work := submit.Count(tally.ToSubmit, s.thing)
	switch estimate := s.Estimate(tally.ToSubmit); {
	case estimate > time.Minute:
		work += fmt.Sprintf(", in about %s (until %s)", strings.TrimSuffix(estimate.Round(time.Minute).String(), "0s"), time.Now().Add(estimate).Format(submit.FinishLayout))
	case estimate > 0:
		work += fmt.Sprintf(", in about %s", max(estimate.Round(time.Second), time.Second))
	}
	in.log.Info(fmt.Sprintf("File:    %s (%s)", s.path, submit.Count(tally.Rows, "row")))
	if len(s.Ignored) > 0 {
		in.log.Info(fmt.Sprintf("Ignored: %.200s", strings.Join(s.Ignored, ", ")))
	}
	in.log.Info("State:   " + state)
	in.log.Info(fmt.Sprintf("API:     %s (%s)", s.Ledger.Origin, key))
	in.log.Info("Plan:    " + counts)
	in.log.Info("Submit:  " + work)
	if tally.Awaited > 0 {
		in.log.Info("Collect: " + submit.Count(tally.Awaited, "result") + " from earlier runs")
	}
}

// sumUp prints how the file's rows stand, and names those that a person must look at.
func (in *invocation) sumUp(ctx context.Context, s *submission) error {
	tally, err := s.Tally(ctx)
	if err != nil {
		return err
	}
	table := [][]any{{"OUTCOME", "ROWS"}, {"done", tally.Outcomes["done"]}}
	for _, status := range slices.Sorted(maps.Keys(tally.Results)) {
		table = append(table, []any{"  " + status, tally.Results[status]})
	}
	if tally.Awaited > 0 {
		table = append(table, []any{"  result to come", tally.Awaited})
	}
	for _, outcome := range slices.Sorted(maps.Keys(tally.Outcomes)) {
		if outcome != "done" {
			table = append(table, []any{outcome, tally.Outcomes[outcome]})
		}
	}
	in.printTable(in.stdout, table)
	stats := s.client.Stats()
	_, _ = fmt.Fprintf(in.stdout, "\nThis run made %s (%d retried).\n", submit.Count(int(stats.Requests), "request"), stats.Retries) // the ledger has it all
	if tally.Awaited > 0 {
		in.log.Info("run the same command again, or with --wait, to collect the results still to come")
	}
	return in.nameRows(ctx, s, ledger.NeedAPerson, tally.Outcomes["rejected"]+tally.Outcomes["unknown"]+tally.Outcomes["conflict"]+tally.Outcomes["held"])
}

// nameRows logs the first of count rows that need a person, and asks for one.
func (in *invocation) nameRows(ctx context.Context, s *submission, chosen ledger.Selection, count int) error {
	if count == 0 {
		return nil
	}
	named := 0
	for row, err := range s.Rows(ctx, chosen) {
		if err != nil {
			return err
		}
		in.log.Warn(fmt.Sprintf("row %d: %s: %s", row.Row, submit.Outcome(row.Verdict, row.Outcome), row.Detail))
		if named++; named == mostRowsNamed && count > named {
			return job.WithExit(job.ExitAttention, fmt.Errorf("look at %d rows: the first %d are named above, and --report lists all", count, named))
		}
	}
	return job.WithExit(job.ExitAttention, fmt.Errorf("look at the %s named above", submit.Count(count, "row")))
}

// openReport finds out before the first request whether the report can be written. It is nil without --report.
func (in *invocation) openReport(s *submission) (*os.File, error) {
	if in.settings.Report == "" {
		return nil, nil
	}
	if report, err := os.Stat(in.settings.Report); err == nil {
		for _, path := range []string{s.path, in.settings.State, in.settings.State + "-wal", in.settings.State + "-shm"} {
			if other, err := os.Stat(path); err == nil && os.SameFile(report, other) {
				return nil, job.WithExit(job.ExitSettings, fmt.Errorf("--report would overwrite %s: name another file", path))
			}
		}
	}
	// An earlier report goes at once: after a kill it would pass for this run's.
	file, err := os.OpenFile(in.settings.Report, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, job.WithExit(job.ExitSettings, fmt.Errorf("--report: %w: name a file that can be written", err))
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		_ = file.Chmod(0o600) // refused only if the file is someone else's to decide on
	}
	return file, nil
}

func (in *invocation) writeReport(ctx context.Context, s *submission, file *os.File) error {
	if file == nil {
		return nil
	}
	if err := errors.Join(in.reportRows(ctx, s, file), file.Close()); err != nil {
		return fmt.Errorf("--report: %w: the ledger is whole, so run again for the report", err)
	}
	return nil
}

func (in *invocation) reportRows(ctx context.Context, s *submission, out io.Writer) error {
	report := csv.NewWriter(out)
	if err := report.Write(slices.Concat([]string{"row", "outcome"}, s.kind.Headings(), []string{"vendor_id", "request_id", "detail"})); err != nil {
		return err
	}
	for row, err := range s.Rows(ctx, ledger.AllRows) {
		if err != nil {
			return err
		}
		cells := slices.Concat([]string{strconv.Itoa(row.Row), submit.Outcome(row.Verdict, row.Outcome)}, s.kind.Cells(row), []string{row.VendorID, row.RequestID, row.Detail})
		for i, cell := range cells {
			if csvsink.IsFormula([]byte(cell)) {
				cells[i] = "'" + cell
			}
		}
		if err := report.Write(cells); err != nil {
			return err
		}
	}
	report.Flush()
	return report.Error()
}
