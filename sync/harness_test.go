package sync

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jmoiron/sqlx"

	"odysync/api"
	"odysync/api/ody"
	"odysync/api/sandbox"
	"odysync/checkpoint"
	"odysync/record"
)

const (
	contacts      = record.Contacts
	conversations = record.Conversations
	calls         = record.Calls
	messages      = record.Messages
	threads       = record.Threads

	day = 24 * time.Hour
)

// world fetches in virtual time from a sandbox in memory, into a real state file.
type world struct {
	*sandbox.Server
	Options
	t    *testing.T
	path string
	// budget is how many requests Ody answers in a night, without saying so; 0 for any number.
	budget int
	// answer may answer a request in the sandbox's place.
	answer func(http.ResponseWriter, *http.Request) (answered bool)

	// Of the last night.
	result  Result
	asked   []string // the conversations whose threads were asked for, in order
	streams map[string]checkpoint.Stream
	changes map[string]checkpoint.Counts
}

func inWorld(t *testing.T, options sandbox.Options, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		if options.Shape != sandbox.Bulk {
			options.HistoryEnds = time.Now().Add(-10 * day)
		}
		test(&world{
			Server: sandbox.New(options), t: t, path: filepath.Join(t.TempDir(), "odysync.db"),
			Options: Options{Streams: []string{contacts, conversations, calls, threads}, SameWorkspace: true, Log: slog.New(slog.DiscardHandler)},
		})
	})
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// try fetches once, and lets a day pass.
func (w *world) try() error {
	w.t.Helper()
	ctx := w.t.Context()
	state, err := checkpoint.Open(ctx, w.path)
	w.check(err)
	defer state.Close()
	before, err := state.Version(ctx)
	w.check(err)

	w.ResetCounters()
	w.Intercept(w.newNight())
	client := ody.New(api.Config{Origin: "http://127.0.0.1:1", Key: "ody_live_0123456789abcdef", Transport: w.Transport(), Concurrency: 1, Timeout: time.Minute})
	var fetchErr error
	w.result, fetchErr = Fetch(ctx, client, state, w.Options)

	snapshot, err := state.Snapshot(ctx)
	w.check(err)
	defer snapshot.Close()
	w.streams, w.changes = map[string]checkpoint.Stream{}, map[string]checkpoint.Counts{}
	for _, stream := range snapshot.Streams {
		w.streams[stream.Name] = stream
		w.changes[stream.Name], err = snapshot.Count(ctx, stream.Name, before)
		w.check(err)
	}
	time.Sleep(day)
	return fetchErr
}

func (w *world) newNight() func(http.ResponseWriter, *http.Request, http.Handler) {
	var mu sync.Mutex
	var requests int
	w.asked = nil
	return func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		mu.Lock()
		defer mu.Unlock()
		if requests++; w.budget > 0 && requests > w.budget {
			out.Header().Set("Retry-After", "80000")
			out.WriteHeader(http.StatusTooManyRequests)
			return
		}
		if strings.Contains(r.URL.Path, "/conversations/") {
			w.asked = append(w.asked, path.Base(r.URL.Path))
		}
		if w.answer == nil || !w.answer(out, r) {
			next.ServeHTTP(out, r)
		}
	}
}

func (w *world) night() {
	w.t.Helper()
	w.check(w.try())
}

// nightsUntilDone goes on while the budget stops each run.
func (w *world) nightsUntilDone(most int, eachDay func()) {
	w.t.Helper()
	for night := 1; ; night++ {
		err := w.try()
		if err == nil {
			return
		}
		if night == most || !errors.Is(err, api.ErrUnavailable) {
			w.t.Fatalf("night %d: %v", night, err)
		}
		eachDay()
	}
}

// on answers the requests whose path ends so, with a status or a body.
func (w *world) on(end string, reply func(*http.Request) any) {
	w.answer = func(out http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/"+end) {
			return false
		}
		switch reply := reply(r).(type) {
		case int:
			out.WriteHeader(reply)
		case string:
			_, _ = fmt.Fprint(out, reply)
		default:
			return false
		}
		return true
	}
}

func always(reply any) func(*http.Request) any { return func(*http.Request) any { return reply } }

// alter runs SQL on the state file.
func (w *world) alter(statements string) {
	w.t.Helper()
	db := sqlx.MustOpen("sqlite3", w.path)
	_, err := db.Exec(statements)
	w.check(errors.Join(err, db.Close()))
}

// want checks a stream's size and coverage. A reason is part of why it is not complete.
func (w *world) want(stream string, records int, reason string) {
	w.t.Helper()
	got := w.streams[stream]
	if got.Records != records || (got.Coverage == checkpoint.Complete) != (reason == "") || !strings.Contains(got.Reason, reason) {
		w.t.Fatalf("%s has %d records and is %s (%s), want %d and the reason %q", stream, got.Records, got.Coverage, got.Reason, records, reason)
	}
}

func (w *world) wantMessages(want int) {
	w.t.Helper()
	if got := *w.streams[threads].Messages; got != want {
		w.t.Fatalf("the state holds %d messages, want %d", got, want)
	}
}

func (w *world) wantEveryMessage() {
	w.t.Helper()
	w.wantMessages(len(w.Truth(messages)))
}

func (w *world) wantAsked(want ...string) {
	w.t.Helper()
	if !slices.Equal(w.asked, want) {
		w.t.Fatalf("asked for the threads %q, want %q", w.asked, want)
	}
}

func (w *world) wantRequests(route string, want int) {
	w.t.Helper()
	if got := w.Requests(route); got != want {
		w.t.Fatalf("%d requests for %s, want %d", got, route, want)
	}
}

func (w *world) wantNoChange(streams ...string) {
	w.t.Helper()
	for _, stream := range streams {
		if got := w.changes[stream]; got != (checkpoint.Counts{}) {
			w.t.Fatalf("%s changed: %+v", stream, got)
		}
	}
}
