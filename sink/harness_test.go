package sink_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"odysync/checkpoint"
	"odysync/record"
	"odysync/sink"
	"odysync/sink/destination"
)

// job is the settings of one publish, in a form that can be handed to a child process.
type job struct {
	State string
	To    []string
	Open  destination.Options
	sink.Options
	DieAfter int // records written, if it is not 0
}

const jobVariable = "SINK_TEST_JOB"

// TestMain lets the test binary stand in for a publish that is to be killed.
func TestMain(m *testing.M) {
	encoded := os.Getenv(jobVariable)
	if encoded == "" {
		os.Exit(m.Run())
	}
	var j job
	err := json.Unmarshal([]byte(encoded), &j)
	if err == nil {
		var state *checkpoint.State
		if state, err = checkpoint.Open(context.Background(), j.State); err == nil {
			fmt.Println("ready")
			_, err = j.run(context.Background(), state)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (j job) child() *exec.Cmd {
	child := exec.Command(os.Args[0])
	child.Env = append(os.Environ(), jobVariable+"="+string(must(json.Marshal(j))), "GORACE=atexit_sleep_ms=0")
	return child
}

const dying = "dying midway"

func die() error {
	fmt.Println(dying)
	check(must(os.FindProcess(os.Getpid())).Kill())
	select {}
}

func (j job) sinks() (sinks []sink.Sink, err error) {
	all, err := destination.ParseAll(j.To)
	for _, d := range all {
		sinks = append(sinks, d.Open(j.Open))
	}
	return sinks, err
}

func (j job) run(ctx context.Context, state *checkpoint.State) ([]sink.Result, error) {
	sinks, err := j.sinks()
	if err != nil {
		return nil, err
	}
	if j.DieAfter > 0 {
		sinks[0] = stoppedMidway{sinks[0], j.DieAfter, die}
	}
	return j.runTo(ctx, state, sinks)
}

func (j job) runTo(ctx context.Context, state *checkpoint.State, sinks []sink.Sink) (_ []sink.Result, err error) {
	if j.Run, err = state.BeginRun(ctx, "publish"); err != nil {
		return nil, err
	}
	return sink.Publish(ctx, state, sinks, j.Options)
}

// world is a state, and the settings with which it publishes to one target.
type world struct {
	testing.TB
	job
	target
	state *checkpoint.State
}

func newWorld(t testing.TB, to target) *world {
	w := &world{TB: t, target: to, job: job{To: []string{to.spec}, Open: to.options}}
	w.useState(filepath.Join(t.TempDir(), "state.db"))
	return w
}

// subtest runs a named case on a copy of the world's settings, with the same state and target.
func (w *world) subtest(name string, test func(w *world)) {
	w.TB.(*testing.T).Run(name, func(t *testing.T) {
		inner := *w
		inner.TB = t
		test(&inner)
	})
}

func (w *world) useState(path string) {
	state := must(checkpoint.Open(w.Context(), path))
	w.Cleanup(func() { check(state.Close()) })
	w.state, w.State = state, path
}

// loseState carries on with a new, empty state.
func (w *world) loseState() { w.useState(filepath.Join(w.TempDir(), "state.db")) }

func (w *world) commit(stream string, c checkpoint.Commit) {
	mirror := must(w.state.Mirror(w.Context(), stream))
	if c.Progress == nil {
		progress := must(w.state.Progress(stream))
		progress.Coverage, progress.Reason = checkpoint.Complete, ""
		c.Progress = &progress
	}
	check(mirror.Store(w.Context(), c))
}

// put stores records, each of which starts with its id.
func (w *world) put(stream string, records ...string) {
	var c checkpoint.Commit
	for _, json := range records {
		id := strings.TrimPrefix(json[:strings.IndexAny(json, ",}")], `{"id":`)
		c.Records = append(c.Records, record.Record{ID: strings.Trim(id, `"`), JSON: []byte(json)})
	}
	w.commit(stream, c)
}

func (w *world) delete(stream string, ids ...string) {
	w.commit(stream, checkpoint.Commit{Delete: ids})
}

func (w *world) try() ([]sink.Result, error) { return w.run(w.Context(), w.state) }

func (w *world) publish() sink.Result {
	w.Helper()
	results, err := w.try()
	if err != nil {
		w.Fatal(err)
	}
	return results[0]
}

// refuses checks that a publish is refused for its settings, and leaves the target's mark alone.
func (w *world) refuses(saying string) {
	w.Helper()
	before, _ := must(w.sinks())[0].Last(w.Context())
	_, err := w.try()
	wantRefusal(w, err, saying)
	after, _ := must(w.sinks())[0].Last(w.Context())
	equal(w, "manifest after a refusal", after.SameRun(before), true)
}

func (w *world) notesSay(result sink.Result, saying string) {
	w.Helper()
	if notes := strings.Join(result.Notes, "\n"); !strings.Contains(notes, saying) {
		w.Errorf("got notes %q, want one that says %q", notes, saying)
	}
}

func (w *world) manifest() *sink.Manifest { return must(must(w.sinks())[0].Last(w.Context())) }

// row maps columns to text, and lacks those that are null.
type row map[string]string

// live reads a table back, and checks its count against the manifest. It shows _listed only where that is false.
func (w *world) live(name string) []row {
	w.Helper()
	entry := w.manifest().Streams[name]
	if entry == nil {
		w.Errorf("the manifest has no %s", name)
		return nil
	}
	rows := w.read(w, name, entry)
	equal(w, "records of "+name+" in the manifest", entry.Records, len(rows))
	for _, r := range rows {
		if r["_listed"] == "true" {
			delete(r, "_listed")
		}
	}
	slices.SortFunc(rows, func(a, b row) int {
		return strings.Compare(a["conversation_id"]+" "+a["id"], b["conversation_id"]+" "+b["id"])
	})
	return rows
}

func (w *world) holds(name string, want ...row) {
	w.Helper()
	equal(w, name, w.live(name), want)
}

func (w *world) counts(stream string, added, changed, deleted int) {
	w.Helper()
	equal(w, "counts of "+stream, *w.manifest().Streams[stream].Counts, checkpoint.Counts{Added: added, Changed: changed, Deleted: deleted})
}

// columns lists a table's columns as "name type".
func (w *world) columns(name string) (all []string) {
	for _, c := range w.manifest().Streams[name].Columns {
		all = append(all, c.Name+" "+string(c.Type))
	}
	return all
}

// people makes n records whose field v holds the given value.
func people(n int, v string) (records []string) {
	for i := range n {
		records = append(records, fmt.Sprintf(`{"id":"c%06d","v":%q,"note":"%0200d"}`, i, v, i))
	}
	return records
}

// must and check are for steps that are not under test; the panic's trace tells which one failed.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t testing.TB, err error, saying string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), saying) {
		t.Fatalf("got error %v, want one that says %q", err, saying)
	}
}

func wantRefusal(t testing.TB, err error, saying string) {
	t.Helper()
	if wantError(t, err, saying); !errors.Is(err, sink.ErrSettings) {
		t.Fatalf("%v does not match ErrSettings", err)
	}
}
