package job_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"odysync/api"
	"odysync/api/ody"
	"odysync/api/sandbox"
	"odysync/checkpoint"
	"odysync/job"
	"odysync/record"
	"odysync/sink"
	"odysync/sink/destination"
	"odysync/sync"
)

const (
	key = "ody_live_0123456789abcdef"
	day = 24 * time.Hour
)

// site is a state and a destination in a folder of their own, and a sandbox in memory.
type site struct {
	*sandbox.Server
	job.Runner
	t       *testing.T
	dir     string
	summary job.Summary // of the last run
}

func newSite(t *testing.T, dir string) *site {
	s := &site{Server: sandbox.New(sandbox.Options{Contacts: 20, Conversations: 5, Calls: 5}), t: t, dir: dir}
	s.Runner = job.Runner{
		StatePath: filepath.Join(dir, "odysync.db"), Secrets: []string{key}, Log: slog.New(slog.DiscardHandler),
		OnSummary: func(summary job.Summary) { s.summary = summary },
	}
	s.Monitors.MetricsFile = filepath.Join(dir, "odysync.prom")
	return s
}

func inVirtualTime(t *testing.T, test func(*site)) {
	synctest.Test(t, func(t *testing.T) { test(newSite(t, t.TempDir())) })
}

func (s *site) fetchWith(key string, streams ...string) *job.Fetch {
	if streams == nil {
		streams = record.StreamNames()
	}
	client := ody.New(api.Config{Origin: job.DemoOrigin, Key: key, Transport: s.Transport(), Concurrency: 4, Timeout: time.Minute})
	return &job.Fetch{Client: client, Options: sync.Options{Streams: streams, SameWorkspace: true, Log: s.Log}}
}

func (s *site) publishTo(folder string) *job.Publish {
	to, err := destination.Parse("jsonl:" + filepath.Join(s.dir, folder))
	if err != nil {
		s.t.Fatal(err)
	}
	return &job.Publish{Sinks: []sink.Sink{to.Open(destination.Options{})}, Options: sink.Options{TakeOver: true}}
}

func (s *site) run(wantExit int, fetch *job.Fetch, publish *job.Publish) {
	s.t.Helper()
	err := s.Export(s.t.Context(), job.Export{Fetch: fetch, Publish: publish})
	if exit := job.ExitCode(err); exit != wantExit {
		s.t.Fatalf("exit %d, want %d: %v", exit, wantExit, err)
	}
	time.Sleep(1300 * time.Millisecond) // real runs do not start on a whole second
}

func (s *site) export()                 { s.run(0, s.fetchWith(key), s.publishTo("out")) }
func (s *site) fetch(streams ...string) { s.run(0, s.fetchWith(key, streams...), nil) }
func (s *site) publish()                { s.run(0, nil, s.publishTo("out")) }

func (s *site) failedFetch() {
	s.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusUnauthorized) })
	defer s.Intercept(nil)
	s.run(job.ExitRefused, s.fetchWith(key), nil)
}

func (s *site) status() *job.Status {
	status, err := job.ReadStatus(s.t.Context(), s.StatePath, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	return status
}

func TestWhatCountsAsAGoodExport(t *testing.T) {
	for _, test := range []struct {
		name  string
		today func(*site) // follows a fetch and a publish of two days ago
		fresh bool
	}{
		{"nothing", func(*site) {}, false},
		{"an export", (*site).export, true},
		{"a fetch, then a publish", func(s *site) { s.fetch(); s.publish() }, true},
		{"a fetch that needs a second try", func(s *site) { s.failedFetch(); s.fetch(); s.publish() }, true},
		{"a fetch of calls between the two", func(s *site) { s.fetch(); s.fetch(record.Calls); s.publish() }, true},
		{"a fetch alone", func(s *site) { s.fetch() }, false},
		{"a publish alone", (*site).publish, false},
		{"a publish, then a fetch", func(s *site) { s.publish(); s.fetch() }, false},
		{"a publish after a failed fetch", func(s *site) { s.failedFetch(); s.publish() }, false},
		{"a failed fetch behind a good one of calls", func(s *site) { s.failedFetch(); s.fetch(record.Calls); s.publish() }, false},
		{"a publish two days after its fetch", func(s *site) { s.fetch(); time.Sleep(2 * day); s.publish() }, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			inVirtualTime(t, func(s *site) {
				s.fetch()
				s.publish()
				time.Sleep(2 * day)
				test.today(s)
				if err := s.status().Overdue(day); (err == nil) != test.fresh {
					t.Errorf("overdue: %v; want fresh: %t", err, test.fresh)
				}
			})
		})
	}
}

func TestARunInTheFutureIsNotBelieved(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(365 * day)
		newSite(t, dir).export()
	})
	synctest.Test(t, func(t *testing.T) { // its clock starts over
		s := newSite(t, dir)
		s.failedFetch()
		if err := s.status().Overdue(day); err == nil {
			t.Error("an export of next year passes for today's")
		}
		metrics, err := os.ReadFile(s.Monitors.MetricsFile)
		if want := `odysync.db"} 0` + "\n"; err != nil || !strings.HasSuffix(lineOf(metrics, "odysync_last_success"), want) {
			t.Errorf("the last success still lies ahead (%v):\n%s", err, metrics)
		}
		s.export()
		if err := s.status().Overdue(day); err != nil {
			t.Error(err)
		}
	})
}

func lineOf(text []byte, prefix string) string {
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, prefix) {
			return line
		}
	}
	return ""
}

func TestDemoDataNeverMixesWithRealData(t *testing.T) {
	for _, test := range []struct{ name, firstKey, secondKey string }{
		{"real after demo", job.DemoOdyKey, key},
		{"demo after real", key, job.DemoOdyKey},
	} {
		t.Run(test.name, func(t *testing.T) {
			inVirtualTime(t, func(s *site) {
				s.run(0, s.fetchWith(test.firstKey), nil)
				s.publish() // which has only the state to tell a demo by
				s.ResetCounters()
				s.run(job.ExitSettings, s.fetchWith(test.secondKey), s.publishTo("elsewhere"))
				if s.Requests() > 0 {
					t.Errorf("%d requests were made for a state of the other kind", s.Requests())
				}
				s.StatePath = filepath.Join(s.dir, "second.db")
				s.run(job.ExitSettings, s.fetchWith(test.secondKey), s.publishTo("out"))
			})
		})
	}
}

func TestAGapInCallsIsReportedByOneRun(t *testing.T) {
	inVirtualTime(t, func(s *site) {
		s.Add(sandbox.Calls, 300)
		if err := os.WriteFile(filepath.Join(s.dir, "blocked"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		s.run(job.ExitFailed, s.fetchWith(key), s.publishTo("blocked/out")) // its exit code does not tell of the gap
		s.run(job.ExitAttention, s.fetchWith(key), s.publishTo("out"))
		if problems := job.Problems(s.summary.Err); len(problems) != 1 || !problems[0].Notice {
			t.Errorf("want one notice, got %+v", problems)
		}
		s.export()
	})
}

func TestDoHoldsItsLocksAndRecordsTheOutcome(t *testing.T) {
	inVirtualTime(t, func(s *site) {
		s.MaxDuration = time.Hour
		task := job.Task{Command: "chore", Locks: []string{job.FetchLock}, CreateState: true}
		err := s.Do(s.t.Context(), task, func(ctx context.Context, _ *job.Run) error {
			s.run(job.ExitStopped, s.fetchWith(key), nil)
			<-ctx.Done()
			return fmt.Errorf("with %s: %w", key, context.Cause(ctx))
		})
		runs := s.status().Runs
		if job.ExitCode(err) != job.ExitStopped || len(runs) != 1 || *runs[0].ExitCode != job.ExitStopped ||
			!strings.HasPrefix(runs[0].Problem, "with [hidden]: --max-duration") {
			t.Errorf("got %v, and the runs %+v", err, runs)
		}
		s.fetch()
	})
}

func TestExitCodes(t *testing.T) {
	plain := errors.New("plain")
	notice := job.WithExit(job.ExitAttention, plain)
	for _, test := range []struct {
		name           string
		err            error
		code, problems int
	}{
		{"none", errors.Join(nil, job.WithExit(job.ExitSettings, nil)), job.ExitDone, 0},
		{"an unknown cause", plain, job.ExitFailed, 1},
		{"one error with two causes", fmt.Errorf("%w: %w", checkpoint.ErrInUse, plain), job.ExitStopped, 1},
		{"two errors", errors.Join(checkpoint.ErrInUse, plain), job.ExitFailed, 2},
		{"a notice beside a stop", errors.Join(notice, api.ErrOutOfTime), job.ExitStopped, 2},
		{"a refusal deep in a join", errors.Join(notice, errors.Join(plain, api.ErrRefused)), job.ExitRefused, 3},
		{"a signal that two streams saw", errors.Join(fmt.Errorf("calls: %w", job.ErrSignal), job.ErrSignal), job.ExitStopped, 1},
		{"a wrong key that two streams met", job.WithExit(job.ExitRefused, errors.Join(&api.Error{Status: 401}, &api.Error{Status: 401})), job.ExitRefused, 1},
		{"a code of its own", job.WithExit(job.ExitAttention, errors.Join(api.ErrRefused, plain)), job.ExitAttention, 2},
	} {
		t.Run(test.name, func(t *testing.T) {
			if code, problems := job.ExitCode(test.err), job.Problems(test.err); code != test.code || len(problems) != test.problems {
				t.Errorf("got exit %d and %+v, want exit %d and %d problems", code, problems, test.code, test.problems)
			}
		})
	}
}
