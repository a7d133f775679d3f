package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
)

// A secret shorter than this would blank out ordinary words.
const shortestSecret = 4

var urlPassword = regexp.MustCompile(`(://[^:/@\s]*:)[^\s"]*@`)

// clean makes text fit for any output: one line, with no secret and no control character.
func (a *app) clean(text string) string {
	for _, secret := range a.Hidden() {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, urlPassword.ReplaceAllString(text, "$1[hidden]@"))
}

func (a *app) openLog() {
	a.display = newDisplay(a.stderr, a.LogFormat == "text")
	out := lineWriter(func(line string) { a.display.println(a.clean(line)) })
	a.log = slog.New(&textHandler{out: out, timed: !a.display.live})
	if a.LogFormat == "json" {
		a.log = slog.New(slog.NewJSONHandler(out, &slog.HandlerOptions{ReplaceAttr: readableDurations}))
	}
}

func readableDurations(_ []string, attr slog.Attr) slog.Attr {
	if attr.Value.Kind() == slog.KindDuration {
		attr.Value = slog.StringValue(attr.Value.String())
	}
	return attr
}

// lineWriter takes whole lines, as slog's handlers write them.
type lineWriter func(string)

func (w lineWriter) Write(line []byte) (int, error) {
	w(strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}

// textHandler writes sentences for people, where slog's own would quote and escape them.
type textHandler struct {
	out   io.Writer
	timed bool
	attrs []slog.Attr
}

func (h *textHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelInfo
}
func (h *textHandler) WithGroup(string) slog.Handler { return h }

func (h *textHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &textHandler{out: h.out, timed: h.timed, attrs: slices.Concat(h.attrs, attrs)}
}

func (h *textHandler) Handle(_ context.Context, record slog.Record) error {
	line := map[slog.Level]string{slog.LevelWarn: "warning: ", slog.LevelError: "error: "}[record.Level] + record.Message
	if h.timed {
		line = record.Time.UTC().Format(time.RFC3339) + " " + line
	}
	for _, attr := range slices.AppendSeq(slices.Clip(h.attrs), record.Attrs) {
		line += fmt.Sprintf(" %s=%s", attr.Key, attr.Value)
	}
	_, err := io.WriteString(h.out, line)
	return err
}
