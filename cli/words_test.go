package cli

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"odysync/api/sandbox"
)

var smallWorkspace = sandbox.Options{Contacts: 20, Conversations: 5, Calls: 5}

func (w *world) wantUnsaid(parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if strings.Contains(w.output, part) {
			w.t.Fatalf("want no %q in:\n%s", part, w.output)
		}
	}
}

func TestATypoGetsTheNearestChoice(t *testing.T) {
	for _, test := range []struct{ name, line, want string }{
		{"a command", "exprot", "did you mean export?"},
		{"a command with its flags", "exprot --to csv:a", "did you mean export?"},
		{"a command after a flag", "--demo stauts", "did you mean status?"},
		{"a flag", "export --stream calls", "did you mean --streams?"},
		{"a flag with one dash", "export -state x.db", "did you mean --state?"},
		{"another command's flag", "export --max-age 2d", "it belongs to status"},
		{"a stream", "export --streams cals", "did you mean calls?"},
		{"a choice", "export --compress zst", "did you mean zstd?"},
		{"a role", "export --field txet=thread_messages.x", "did you mean text?"},
		{"a format", "export --to cvs:a", "did you mean csv"},
		{"a destination without its flag", "export csv:a", "--to"},
		{"two destinations in one flag", "export --to jsonl:a,csv:b", "several destinations"},
	} {
		t.Run(test.name, func(t *testing.T) {
			inWorld(t, smallWorkspace, func(w *world) {
				w.run(2, strings.Fields(test.line)...)
				w.wantSaid(test.want)
				if w.Requests() > 0 {
					t.Errorf("it made %d requests", w.Requests())
				}
			})
		})
	}
}

func TestAMistypedVariableIsNamed(t *testing.T) {
	t.Setenv("ODYSYNC_MAX_DURATON", "1h")
	inWorld(t, smallWorkspace, func(w *world) {
		w.run(0, "version")
		w.wantSaid("did you mean ODYSYNC_MAX_DURATION?")
	})
}

func TestQuietSpeaksOnlyWhenAPersonShouldLook(t *testing.T) {
	inWorld(t, smallWorkspace, func(w *world) {
		for _, line := range []string{"export", "fetch", "publish", "backup copy.db", "status --max-age 2d"} {
			if w.run(0, append([]string{"--quiet"}, strings.Fields(line)...)...); w.output != "" {
				t.Errorf("%s printed:\n%s", line, w.output)
			}
		}
		w.Add(calls, 300)
		w.run(4, "export", "--quiet")
		w.wantSaid("notice: calls: ", "STREAM")
		w.wantUnsaid("error")
	})
}

func TestTheSummarySaysWhatWasExportedAndWhere(t *testing.T) {
	inWorld(t, smallWorkspace, func(w *world) {
		var texts int
		for _, conversation := range w.Conversations() {
			texts += len(conversation.Messages)
		}
		w.run(0, "export", "--to", "csv:sheets", "--metrics-file", "odysync.prom", "--metrics-name", "acme")
		w.wantSaid("Wrote sheets/latest/ (", fmt.Sprintf("The threads hold %d messages.", texts))
		w.wantUnsaid("skipped")
		if want := fmt.Sprintf(`odysync_messages{workspace="acme"} %d`, texts); !slices.Contains(w.lines("odysync.prom"), want) {
			t.Errorf("the metrics lack %s", want)
		}
		w.run(0, "status")
		w.wantSaid(fmt.Sprintf(" %d in the threads", texts))
		w.wantUnsaid("skipped")
		w.run(0, "status", "--json")
		w.wantSaid(fmt.Sprintf(`"messages": %d,`, texts))

		w.run(0, "export", "--search", "a")
		if !regexp.MustCompile(`(?m)^messages +[1-9]`).MatchString(w.output) {
			t.Errorf("no row for the search:\n%s", w.output)
		}
	})
}

func TestPublishWritesOnlyTheStreamsNamed(t *testing.T) {
	inWorld(t, smallWorkspace, func(w *world) {
		w.run(0, "fetch")
		w.run(0, "publish", "--streams", "contacts")
		w.wantTruth(contacts)
		w.wantUnsaid(threads)
		if _, err := os.Stat("export/latest/threads.jsonl"); err == nil {
			t.Error("the threads were written too")
		}
		w.run(0, "export", "--streams", "calls")
		w.wantTruth(contacts, calls, threads)
	})
}
