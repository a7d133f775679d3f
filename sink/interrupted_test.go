package sink_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"odysync/sink"
)

// nightSize is how many records each of a night's two streams has.
const nightSize = 1500

func (w *world) fillNight(night string) {
	w.put("contacts", people(nightSize, night)...)
	w.put("conversations", people(nightSize, night)...)
}

// wholeNight checks that the destination holds exactly one night's records, and returns which.
func (w *world) wholeNight() string {
	w.Helper()
	nights, before := map[string]int{}, w.manifest()
	for _, stream := range []string{"contacts", "conversations"} {
		for _, r := range w.live(stream) {
			nights[r["v"]]++
		}
	}
	if !w.manifest().SameRun(before) { // a commit that was on its way has landed
		return w.wholeNight()
	}
	for night, records := range nights {
		if records == 2*nightSize {
			return night
		}
	}
	w.Fatalf("the destination holds parts of nights: %v", nights)
	return ""
}

// noStrays checks that every file belongs to a run that has a manifest which names it.
func (w *world) noStrays() {
	w.Helper()
	if w.files == nil {
		return
	}
	files := w.files()
	strays := maps.Clone(files)
	delete(strays, "manifest.json")
	for run := w.manifest().Run; files[run+"/manifest.json"] != nil; {
		m := must(sink.ParseManifest(files[run+"/manifest.json"]))
		delete(strays, run+"/manifest.json")
		for _, entry := range m.Streams {
			delete(strays, entry.File)
			delete(strays, entry.Changes)
		}
		run = m.Previous
	}
	equal(w, "stray files", slices.Sorted(maps.Keys(strays)), nil)
}

// interrupted runs publishes that stop after a seeded share of the time that a whole one takes,
// so that some stop in the steps before and after the records.
func interrupted(w *world, run func(stopAfter time.Duration) (took time.Duration, err error)) {
	w.fillNight("0")
	whole, random, held := must(run(time.Hour)), rand.New(rand.NewPCG(1, 2)), "0"
	for i := range 6 {
		w.fillNight(fmt.Sprint(i + 1))
		_, err := run(time.Duration(float64(whole) * (float64(i) + random.Float64()) / 5))
		if err != nil && !strings.Contains(err.Error(), sink.ErrOvertaken.Error()) { // by the late commit of the run before
			w.Fatal(err)
		}
		was := held
		if held = w.wholeNight(); held < was {
			w.Fatalf("the destination went back from night %s to night %s", was, held)
		}
	}
	w.fillNight("last")
	if _, err := w.try(); errors.Is(err, sink.ErrOvertaken) {
		w.publish()
	}
	equal(w, "night", w.wholeNight(), "last")
	w.noStrays()
}

func TestAKilledPublishLeavesAWholeRun(t *testing.T) {
	forEach(t, everyKind, func(w *world) {
		interrupted(w, func(stopAfter time.Duration) (time.Duration, error) {
			child, stderr := w.child(), &strings.Builder{}
			child.Stderr = stderr
			ready := must(child.StdoutPipe())
			check(child.Start())
			bufio.NewScanner(ready).Scan()
			began := time.Now()
			defer time.AfterFunc(stopAfter, func() { _ = child.Process.Kill() }).Stop()
			if err := child.Wait(); err != nil && child.ProcessState.Exited() {
				return 0, fmt.Errorf("%w: %s", err, stderr)
			}
			return time.Since(began), nil
		})
	})
}

func TestACancelledPublishLeavesAWholeRun(t *testing.T) {
	forEach(t, []string{"jsonl", "parquet", "csv+s3", "sqlite", "postgres"}, func(w *world) {
		interrupted(w, func(stopAfter time.Duration) (time.Duration, error) {
			signal, began := errors.New("signal"), time.Now()
			ctx, cancel := context.WithTimeoutCause(w.Context(), stopAfter, signal)
			defer cancel()
			if _, err := w.run(ctx, w.state); err != nil && !errors.Is(err, signal) {
				return 0, fmt.Errorf("want the cause of the cancellation, got: %w", err)
			}
			return time.Since(began), nil
		})
	})
}

// overdue is a context whose deadline has passed, though it has yet to end.
type overdue struct{ context.Context }

func (overdue) Deadline() (time.Time, bool) { return time.Unix(1, 0), true }

func TestADialThatMeetsTheDeadlineIsNotBlamedOnTheServer(t *testing.T) {
	forEach(t, []string{"postgres"}, func(w *world) {
		w.fillNight("0")
		outOfTime := errors.New("out of time")
		ctx, cancel := context.WithTimeoutCause(w.Context(), 300*time.Millisecond, outOfTime)
		defer cancel()
		if _, err := w.run(overdue{ctx}, w.state); !errors.Is(err, outOfTime) {
			w.Fatalf("want %q, got: %v", outOfTime, err)
		}
	})
}

// stoppedMidway is a sink whose write calls stop once it has been given some of the records.
type stoppedMidway struct {
	sink.Sink
	after int
	stop  func() error
}

func (s stoppedMidway) Write(ctx context.Context, p *sink.Publication) error {
	var given atomic.Int64
	p.BeforeEachRecord(func() error {
		if given.Add(1) > int64(s.after) {
			return s.stop()
		}
		return nil
	})
	return s.Sink.Write(ctx, p)
}

// midway stops one write in its first stream and one in its last. Each must leave the night before.
func midway(w *world, stopped func(afterRecords int)) {
	w.fillNight("0")
	first := w.publish().Manifest
	w.fillNight("1")
	for _, after := range []int{nightSize / 2, 2*nightSize - 1} {
		stopped(after)
		equal(w, "run", w.manifest().Run, first.Run)
		equal(w, "night", w.wholeNight(), "0")
	}
	w.publish()
	equal(w, "night", w.wholeNight(), "1")
	w.noStrays()
}

func TestAPublishKilledMidwayLeavesTheRunBefore(t *testing.T) {
	forEach(t, everyKind, func(w *world) {
		midway(w, func(afterRecords int) {
			j := w.job
			j.DieAfter = afterRecords
			out, err := j.child().CombinedOutput()
			if err == nil || !strings.Contains(string(out), dying) {
				w.Fatalf("the publish was not killed midway (%v): %s", err, out)
			}
		})
	})
}

func TestAPublishCancelledMidwayLeavesTheRunBefore(t *testing.T) {
	forEach(t, []string{"jsonl", "parquet", "csv+s3", "sqlite", "postgres"}, func(w *world) {
		midway(w, func(afterRecords int) {
			signal := errors.New("signal")
			ctx, cancel := context.WithCancelCause(w.Context())
			defer cancel(nil)
			to := stoppedMidway{must(w.sinks())[0], afterRecords, func() error {
				cancel(signal)
				return ctx.Err()
			}}
			if _, err := w.runTo(ctx, w.state, []sink.Sink{to}); !errors.Is(err, signal) {
				w.Fatalf("want the cause of the cancellation, got: %v", err)
			}
		})
	})
}
