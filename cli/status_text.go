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

func (in *invocation) printStatus(s *job.Status) error {
	var text strings.Builder
	lastGood := "never"
	if run := s.LastGoodExport; run != nil {
		lastGood = fmt.Sprintf("%s (run %s)", ago(run.At), run.ID)
	}
	heading := [][]any{{"State:", s.State}, {"Last good export:", lastGood}}
	for _, stream := range s.Streams {
		if stream.Messages != nil && stream.Coverage != checkpoint.Skipped {
			heading = append(heading, []any{"Messages:", fmt.Sprintf("%d in the %s", *stream.Messages, stream.Name)})
		}
	}
	in.printTable(&text, heading)
	for _, rows := range [][][]any{runRows(s), in.streamRows(s), resumeRows(s), destinationRows(s), erasureRows(s), sentRows(s)} {
		if len(rows) > 1 {
			text.WriteString("\n")
			in.printTable(&text, rows)
		}
	}
	_, err := io.WriteString(in.stdout, text.String())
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

func (in *invocation) streamRows(s *job.Status) [][]any {
	rows := [][]any{{"STREAM", "RECORDS", "LAST READ", "GAPS", "COVERAGE"}}
	for _, stream := range s.Streams {
		if in.worthShowing(stream.Stream) {
			rows = append(rows, []any{stream.Name, stream.Records, ago(stream.AsOf), len(stream.Holes), describeCoverage(stream.Stream)})
		}
	}
	return rows
}

func resumeRows(s *job.Status) [][]any {
	rows := [][]any{{"UNFINISHED", "BEGAN", "RESUMES"}}
	for _, stream := range s.Streams {
		at := stream.Resume
		if at == nil {
			continue
		}
		where := "at the start"
		if at.Pages > 0 {
			where = fmt.Sprintf("after page %d (%d records)", at.Pages, at.Records)
		}
		rows = append(rows, []any{stream.Name, ago(at.Began), where})
	}
	return rows
}

func destinationRows(s *job.Status) [][]any {
	rows := [][]any{{"DESTINATION", "WRITTEN", "NOT THERE YET"}}
	for _, d := range s.Destinations {
		behind := "nothing"
		if d.Behind != (checkpoint.Counts{}) {
			behind = fmt.Sprintf("%d added, %d changed, %d deleted", d.Behind.Added, d.Behind.Changed, d.Behind.Deleted)
		}
		rows = append(rows, []any{d.Name, ago(d.PublishedAt), behind})
	}
	return rows
}

func sentRows(s *job.Status) [][]any {
	rows := [][]any{{"SENT TO", "BATCH", "ROWS", "OUTCOME"}}
	for _, count := range s.Ledger {
		api := fmt.Sprintf("%s (%s)", count.Origin, count.Mode)
		rows = append(rows, []any{api, count.Batch, count.Rows, strings.TrimSuffix(fmt.Sprintf("%s: %s", count.Outcome, count.Result), ": ")})
	}
	return rows
}
