package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"text/tabwriter"

	"odysync/config"
	"odysync/internal/secret"
	"odysync/job"
)

// console is where a command speaks to its user. Its log and its tables show no secret.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	display        *display
	log            *slog.Logger
	secrets        []string
}

func newConsole(a *app, settings *config.Config) *console {
	c := &console{stdin: a.stdin, stdout: a.stdout, stderr: a.stderr, secrets: settings.Hidden()}
	c.display = newDisplay(a.stderr, settings.LogFormat == "text" && !settings.Quiet)
	level := slog.LevelInfo
	if settings.Quiet {
		level = levelNotice
	}
	c.log = newLog(func(line string) { c.display.println(c.clean(line)) }, settings.LogFormat, level, !isTerminal(a.stderr))
	return c
}

// clean makes text fit for any output: one line, with no secret and no control character.
func (c *console) clean(text string) string { return secret.Scrub(text, c.secrets...) }

func (c *console) logProblems(err error) {
	for _, problem := range job.Problems(err) {
		level := slog.LevelError
		if problem.Notice {
			level = levelNotice
		}
		c.log.Log(context.Background(), level, problem.Text)
	}
}

// printTable aligns rows in columns.
func (c *console) printTable(out io.Writer, rows [][]any) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = c.clean(fmt.Sprint(cell))
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush()
}
