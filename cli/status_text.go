package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"odysync/checkpoint"
	"odysync/job"
)

func (c *console) printStatus(s *job.Status) error {
	var text strings.Builder
	lastGood := "never"
	if run := s.LastGoodExport; run != nil {
		lastGood = fmt.Sprintf("%s (run %s)", ago(*run.EndedAt), run.ID)
	}
	c.printTable(&text, [][]any{{"State:", s.State}, {"Last good export:", lastGood}})
	for _, rows := range [][][]any{runRows(s), streamRows(s), resumeRows(s), destinationRows(s), ledgerRows(s)} {
		if len(rows) > 1 {
			text.WriteString("\n")
			c.printTable(&text, rows)
		}
	}
	_, err := io.WriteString(c.stdout, text.String())
	return err
}

func ago(at time.Time) string {
	if at.IsZero() {
		return "never"
	}
	return humanize.Time(at)
}

func runRows(s *job.Status) [][]any {
	rows, later := [][]any{{"RUN", "COMMAND", "STARTED", "TOOK", "OUTCOME"}}, map[string]bool{}
	for _, run := range s.Runs {
		took, outcome := "-", "running, or killed"
		if run.EndedAt != nil {
			took = run.EndedAt.Sub(run.StartedAt).Round(10 * time.Millisecond).String()
			outcome = strings.TrimSuffix(fmt.Sprintf("exit %d: %s", *run.ExitCode, run.Problem), ": ")
		} else if later[run.Command] { // the later run has had its lock
			outcome = "killed"
		}
		later[run.Command] = true
		rows = append(rows, []any{run.ID, run.Command, ago(run.StartedAt), took, outcome})
	}
	return rows
}

func streamRows(s *job.Status) [][]any {
	rows := [][]any{{"STREAM", "RECORDS", "READ", "HOLES", "COVERAGE"}}
	for _, stream := range s.Streams {
		rows = append(rows, []any{stream.Name, stream.Records, ago(stream.AsOf), len(stream.Holes), describeCoverage(stream.Stream)})
	}
	return rows
}

func resumeRows(s *job.Status) [][]any {
	rows := [][]any{{"UNFINISHED", "BEGAN", "RESUMES"}}
	for _, stream := range s.Streams {
		if at := stream.Resume; at != nil {
			rows = append(rows, []any{stream.Name, ago(at.Began), fmt.Sprintf("after page %d (%d records) of sweep %d", at.Pages, at.Records, at.Sweep)})
		}
	}
	return rows
}

func destinationRows(s *job.Status) [][]any {
	rows := [][]any{{"DESTINATION", "PUBLISHED", "BEHIND THE STATE BY"}}
	for _, d := range s.Destinations {
		behind := "nothing"
		if d.Behind != (checkpoint.Counts{}) {
			behind = fmt.Sprintf("%d added, %d changed, %d deleted", d.Behind.Added, d.Behind.Changed, d.Behind.Deleted)
		}
		rows = append(rows, []any{d.Name, ago(d.PublishedAt), behind})
	}
	return rows
}

func ledgerRows(s *job.Status) [][]any {
	rows := [][]any{{"LEDGER", "BATCH", "ROWS", "OUTCOME"}}
	for _, count := range s.Ledger {
		ledger := fmt.Sprintf("%s (%s)", count.Origin, count.Mode)
		rows = append(rows, []any{ledger, count.Batch, count.Rows, strings.TrimSuffix(fmt.Sprintf("%s: %s", count.Outcome, count.Result), ": ")})
	}
	return rows
}
