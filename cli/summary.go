package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"
)

// maxSummaryFile is as much as Kubernetes keeps of a termination message.
const maxSummaryFile = 4096

// printSummary writes the closing table, also to --summary-file, where the errors come first.
func (a *app) printSummary(e *export, outcome error) {
	var summary strings.Builder
	if e.streams != nil {
		rows := [][]any{{"STREAM", "RECORDS", "ADDED", "CHANGED", "DELETED", "COVERAGE"}}
		for _, s := range e.streams {
			coverage := strings.TrimSuffix(string(s.Coverage)+": "+s.Reason, ": ")
			rows = append(rows, []any{s.Name, s.Records, s.Added, s.Changed, s.Deleted, coverage})
		}
		a.printTable(&summary, rows)
		summary.WriteString("\n")
		for _, p := range e.published {
			for _, line := range p.lines() {
				summary.WriteString(a.clean(line) + "\n")
			}
		}
		fmt.Fprintf(&summary, "Run %s took %s and %d requests (%d retries); exit %d.\n",
			e.id, time.Since(e.started).Round(10*time.Millisecond), e.requests.Requests, e.requests.Retries, exitCode(outcome))
	}
	_, _ = io.WriteString(a.stdout, summary.String()) // the work is done whether or not anyone reads this

	if a.SummaryFile != "" {
		text := strings.Join(append(a.problems(outcome), summary.String()), "\n")
		if err := os.WriteFile(a.SummaryFile, []byte(strings.ToValidUTF8(text[:min(len(text), maxSummaryFile)], "")), 0o600); err != nil {
			a.log.Warn("could not write --summary-file", "cause", err)
		}
	}
}

// printTable aligns rows in columns.
func (a *app) printTable(out io.Writer, rows [][]any) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = a.clean(fmt.Sprint(cell))
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush()
}
