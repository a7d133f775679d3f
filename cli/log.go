package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"
)

// levelNotice is for what a person should read, though nothing went wrong.
const levelNotice = slog.LevelInfo + 2

// newLog returns a log that writes whole lines to out, as "text" or as "json".
func newLog(out lineWriter, format string, level slog.Level, timed bool) *slog.Logger {
	if format == "json" {
		return slog.New(slog.NewJSONHandler(out, &slog.HandlerOptions{Level: level, ReplaceAttr: readable}))
	}
	return slog.New(&textHandler{out: out, level: level, timed: timed})
}

// readable spells out what slog would write as a number.
func readable(_ []string, attr slog.Attr) slog.Attr {
	if attr.Value.Kind() == slog.KindDuration {
		attr.Value = slog.StringValue(attr.Value.String())
	}
	if attr.Key == slog.LevelKey && attr.Value.Any() == levelNotice {
		attr.Value = slog.StringValue("NOTICE")
	}
	return attr
}

// lineWriter takes whole lines, as slog's handlers write them.
type lineWriter func(string)

func (w lineWriter) Write(line []byte) (int, error) {
	w(strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}

var levelPrefixes = map[slog.Level]string{levelNotice: "notice: ", slog.LevelWarn: "warning: ", slog.LevelError: "error: "}

// textHandler writes sentences for people, where slog's own would quote and escape them.
type textHandler struct {
	out   io.Writer
	level slog.Level
	timed bool
	attrs []slog.Attr
}

func (h *textHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= h.level
}

func (h *textHandler) WithGroup(string) slog.Handler { return h }

func (h *textHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &textHandler{out: h.out, level: h.level, timed: h.timed, attrs: slices.Concat(h.attrs, attrs)}
}

func (h *textHandler) Handle(_ context.Context, record slog.Record) error {
	line := levelPrefixes[record.Level] + record.Message
	if h.timed {
		line = record.Time.UTC().Format(time.RFC3339) + " " + line
	}
	for _, attr := range slices.AppendSeq(slices.Clip(h.attrs), record.Attrs) {
		line += fmt.Sprintf(" %s=%s", attr.Key, attr.Value)
	}
	_, err := io.WriteString(h.out, line)
	return err
}
