package job

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"

	"odysync/checkpoint/ledger"
	csvsink "odysync/sink/folder/csv"
	"odysync/submit"
)

// reportStart knows a report, also after a spreadsheet has saved it.
var reportStart = regexp.MustCompile(`^\x{FEFF}?"?row"?[,;\t]"?outcome\b`)

// checkReportPath lets a report replace only an earlier report or an empty file.
func checkReportPath(path string, inUse ...string) error {
	report, err := os.Stat(path)
	if err != nil || !report.Mode().IsRegular() {
		return nil // creating it will tell
	}
	for _, used := range inUse {
		if other, err := os.Stat(used); err == nil && os.SameFile(report, other) {
			return fmt.Errorf("--report would overwrite %s: name another file", used)
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("--report: %w: name another file", err)
	}
	defer func() { _ = file.Close() }()
	start, err := io.ReadAll(io.LimitReader(file, 32))
	if err != nil || len(start) > 0 && !reportStart.Match(start) {
		return fmt.Errorf("--report would overwrite %s, which is not a report: name another file, or delete that one", path)
	}
	return nil
}

// reported does some work and then writes the report, however the work ended.
func (s Submission) reported(ctx context.Context, plan *submit.Plan, work func() error) error {
	if s.Report == "" {
		return work()
	}
	// An earlier report goes at once: after a kill it would pass for this run's.
	file, err := os.OpenFile(s.Report, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return WithExit(ExitSettings, fmt.Errorf("--report: %w: name a file that can be written", err))
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		_ = file.Chmod(0o600) // refused only if the file is someone else's to decide on
	}
	outcome := work()
	if err := errors.Join(writeReport(ctx, plan, file), file.Close()); err != nil {
		return errors.Join(outcome, fmt.Errorf("--report: %w: the state has every outcome, so run again for the report", err))
	}
	return outcome
}

func writeReport(ctx context.Context, plan *submit.Plan, out io.Writer) error {
	report := csv.NewWriter(out)
	if err := report.Write(slices.Concat([]string{"row", "outcome"}, plan.Kind.Headings(), []string{"vendor_id", "request_id", "detail"})); err != nil {
		return err
	}
	for row, err := range plan.Rows(ctx, ledger.AllRows) {
		if err != nil {
			return err
		}
		if row.Verdict == ledger.Bad { // its key may be that of another row
			row.VendorID, row.RequestID = "", ""
		}
		cells := slices.Concat([]string{strconv.Itoa(row.Row), submit.Outcome(row.Verdict, row.Outcome)}, plan.Kind.Cells(row), []string{row.VendorID, row.RequestID, row.Detail})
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
