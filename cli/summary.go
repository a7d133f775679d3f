package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"odysync/checkpoint"
	"odysync/job"
	"odysync/record"
	"odysync/sink"
)

const (
	// maxSummaryFile is as much as Kubernetes keeps of a termination message.
	maxSummaryFile = 4096
	// notesShown keeps the summary short when hundreds of fields appear at once.
	notesShown = 40
)

// printSummary writes the closing table, also to --summary-file, where the problems come first.
func (in *invocation) printSummary(summary job.Summary) {
	text := in.summaryText(summary)
	if !in.settings.Quiet || summary.Err != nil {
		_, _ = io.WriteString(in.stdout, text) // the work is done whether or not anyone reads this
	}
	if in.settings.SummaryFile == "" {
		return
	}
	text = strings.Join(append(in.problemLines(summary.Err), text), "\n")
	text = strings.ToValidUTF8(text[:min(len(text), maxSummaryFile)], "")
	if err := os.WriteFile(in.settings.SummaryFile, []byte(text), 0o600); err != nil {
		in.log.Warn("could not write --summary-file", "cause", err)
	}
}

func (c *console) problemLines(err error) []string {
	var lines []string
	for _, problem := range job.Problems(err) {
		lines = append(lines, c.clean(problem.Text))
	}
	return lines
}

func (in *invocation) summaryText(summary job.Summary) string {
	if summary.Streams == nil {
		return ""
	}
	var text strings.Builder
	var shown []checkpoint.Stream
	rows := [][]any{{"STREAM", "RECORDS", "ADDED", "CHANGED", "DELETED", "COVERAGE"}}
	for _, s := range summary.Streams {
		withheld := summary.Command == job.PublishCommand && !slices.Contains(in.settings.Streams, s.Name)
		if in.worthShowing(s.Stream) && !withheld {
			shown = append(shown, s.Stream)
			rows = append(rows, []any{s.Name, s.Records, s.Added, s.Changed, s.Deleted, describeCoverage(s.Stream)})
		}
	}
	in.printTable(&text, rows)
	text.WriteString("\n")
	for _, stream := range shown {
		if stream.Messages != nil && stream.Coverage != checkpoint.Skipped {
			fmt.Fprintf(&text, "The %s hold %s.\n", stream.Name, count(*stream.Messages, "message"))
		}
		if stream.Media != nil && len(stream.Media.OtherFields) > 0 {
			text.WriteString(in.clean("Links that were not downloaded, unless you name them with --media: "+strings.Join(stream.Media.OtherFields, ", ")) + "\n")
		}
	}
	for _, result := range summary.Published {
		for _, line := range describePublish(result) {
			text.WriteString(in.clean(line) + "\n")
		}
	}
	fmt.Fprintf(&text, "Run %s took %s and %s (%s); exit %d.\n", summary.RunID, time.Since(summary.Started).Round(10*time.Millisecond),
		count(int(summary.Requests.Requests), "request"), count(int(summary.Requests.Retries), "retry"), job.ExitCode(summary.Err))
	for _, result := range summary.Published {
		if result.Written.Open != "" {
			fmt.Fprintf(&text, "To read the history, open %s in a browser.\n", in.clean(result.Written.Open))
		}
	}
	return text.String()
}

// worthShowing is false for a search that nobody asked for: its empty row would read as "no messages were exported".
func (in *invocation) worthShowing(stream checkpoint.Stream) bool {
	declared, _ := record.StreamNamed(stream.Name)
	named := in.isSet("streams") && slices.Contains(in.settings.Streams, stream.Name)
	return declared.Kind != record.SearchHits || stream.Coverage != checkpoint.Skipped || named || len(in.settings.Search) > 0
}

// count writes a number as the tables do, without commas.
func count(n int, noun string) string { return fmt.Sprint(n, " ", english.PluralWord(n, noun, "")) }

func describeCoverage(stream checkpoint.Stream) string {
	coverage := string(stream.Coverage)
	if stream.Media != nil && stream.Media.Files > 0 {
		coverage += fmt.Sprintf(" (%s, %s)", count(stream.Media.Files, "file"), humanize.Bytes(uint64(stream.Media.Bytes)))
	}
	return strings.TrimSuffix(coverage+": "+stream.Reason, ": ")
}

func describePublish(result sink.Result) []string {
	if result.Manifest == nil {
		return []string{"Could not write " + result.Destination}
	}
	lines := []string{"Wrote " + result.Written.String()}
	for i, note := range result.Notes {
		if i == notesShown {
			return append(lines, fmt.Sprintf("  and %d more; the manifest lists every column", len(result.Notes)-i))
		}
		lines = append(lines, "  "+note)
	}
	return lines
}
