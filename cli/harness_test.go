package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
	"odysync/sink"
)

const (
	contacts      = sandbox.Contacts
	conversations = sandbox.Conversations
	calls         = sandbox.Calls
	messages      = sandbox.Messages
	threads       = sandbox.Threads
)

// world runs the command line in virtual time, in a folder of its own, against a sandbox in memory.
type world struct {
	*sandbox.Server
	t      *testing.T
	signal context.CancelFunc // stops the run in progress
	output string             // of the last run
}

func inWorld(t *testing.T, options sandbox.Options, test func(*world)) {
	t.Helper()
	t.Chdir(t.TempDir())
	moveHome(t, t.TempDir())
	t.Setenv("ODY_API_KEY", "ody_live_first0123456789")
	t.Setenv("ODYSYNC_ODY_URL", "http://127.0.0.1:1")
	synctest.Test(t, func(t *testing.T) { test(&world{Server: sandbox.New(options), t: t}) })
}

func (w *world) try(args ...string) int {
	var ctx context.Context
	ctx, w.signal = context.WithCancel(w.t.Context())
	defer w.signal()
	w.ResetCounters()
	var output bytes.Buffer
	exit := (&app{stdout: &output, stderr: &output, transport: w.Transport()}).main(ctx, args)
	w.output = output.String()
	time.Sleep(time.Second) // for the sandbox to finish the requests that were given up
	return exit
}

func (w *world) run(wantExit int, args ...string) {
	w.t.Helper()
	if exit := w.try(args...); exit != wantExit {
		w.t.Fatalf("odysync %s: exit %d, want %d\n%s", strings.Join(args, " "), exit, wantExit, w.output)
	}
}

// on shows each request of a list to hook, numbered from 1. The sandbox answers unless hook has.
func (w *world) on(list string, hook func(n int, out http.ResponseWriter, r *http.Request) (answered bool)) {
	var n int
	w.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/"+list) {
			if n++; hook(n, out, r) {
				return
			}
		}
		next.ServeHTTP(out, r)
	})
}

// before calls act just before a list's nth request is answered.
func (w *world) before(list string, nth int, act func()) {
	w.on(list, func(n int, _ http.ResponseWriter, _ *http.Request) bool {
		if n == nth {
			act()
			time.Sleep(time.Millisecond) // for a signal to take effect
		}
		return false
	})
}

// answer replaces a list's replies with whatever reply returns for the cursor.
func (w *world) answer(list string, reply func(cursor string) string) {
	w.on(list, func(_ int, out http.ResponseWriter, r *http.Request) bool {
		_, _ = fmt.Fprint(out, reply(r.URL.Query().Get("cursor")))
		return true
	})
}

// manifest is nil if nothing has been published.
func (w *world) manifest(dir string) (m *sink.Manifest) {
	w.t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "manifest.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := errors.Join(err, json.Unmarshal(text, &m)); err != nil {
		w.t.Fatal(err)
	}
	return m
}

func (w *world) lines(path string) []string {
	w.t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		w.t.Fatal(err)
	}
	lines := strings.Split(string(text), "\n")
	return lines[:len(lines)-1]
}

// byID keys a stream's records as the sandbox's truth does.
func (w *world) byID(stream string, lines []string) map[string]string {
	w.t.Helper()
	records := map[string]string{}
	for _, line := range lines {
		id := strings.Trim(gjson.Get(line, "id").Raw, `"`)
		if records[id] = line; stream == threads {
			records[id] = gjson.Get(line, "thread").Raw
		}
	}
	if len(records) != len(lines) {
		w.t.Fatalf("%s: %d records have only %d ids", stream, len(lines), len(records))
	}
	return records
}

func (w *world) exported(stream string) map[string]string {
	w.t.Helper()
	return w.byID(stream, w.lines("export/latest/"+stream+".jsonl"))
}

// wantTruth fails unless the streams are exported whole, and called complete.
func (w *world) wantTruth(streams ...string) {
	w.t.Helper()
	for _, stream := range streams {
		w.wantCoverage(stream, "complete")
		if diff := cmp.Diff(w.Truth(stream), w.exported(stream)); diff != "" {
			w.t.Fatalf("%s (-truth +export):\n%s", stream, diff)
		}
	}
}

// wantCoverage takes a coverage, and then optionally ": " and a part of its reason.
func (w *world) wantCoverage(stream, want string) {
	w.t.Helper()
	coverage, reason, _ := strings.Cut(want, ": ")
	got := w.manifest("export").Streams[stream]
	if string(got.Coverage) != coverage || !strings.Contains(got.Reason, reason) ||
		(got.File == "") != (coverage == "skipped") || (got.Reason == "") != (coverage == "complete") {
		w.t.Fatalf("%s is %s (%q) in file %q, want %s", stream, got.Coverage, got.Reason, got.File, want)
	}
}

// wantCounts checks the manifest and the closing table.
func (w *world) wantCounts(stream string, records, added, changed, deleted int) {
	w.t.Helper()
	entry, want := w.manifest("export").Streams[stream], fmt.Sprintln(stream, records, added, changed, deleted)
	if got := fmt.Sprintln(stream, entry.Records, entry.Added, entry.Changed, entry.Deleted); got != want {
		w.t.Fatalf("the manifest counts %swant %s", got, want)
	}
	if !strings.Contains(strings.Join(strings.Fields(w.output), " "), strings.TrimSpace(want)) {
		w.t.Fatalf("want %sin the closing table:\n%s", want, w.output)
	}
}

func (w *world) wantSaid(parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if !strings.Contains(w.output, part) {
			w.t.Fatalf("want %q in:\n%s", part, w.output)
		}
	}
}

func (w *world) wantRequests(route string, least, most int) {
	w.t.Helper()
	if got := w.Requests(route); got < least || got > most {
		w.t.Fatalf("%d requests for %s, want %d to %d\n%s", got, route, least, most, w.output)
	}
}
