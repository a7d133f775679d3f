package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"odysync/api/sandbox"
)

var fetched = []string{sandbox.Contacts, sandbox.Conversations, sandbox.Calls, sandbox.Threads}

// at returns a channel that is closed when the nth request from now arrives whose path has this suffix.
func (s *site) at(n int, suffix string) <-chan struct{} {
	reached := make(chan struct{})
	var seen atomic.Int64
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, suffix) && seen.Add(1) == int64(n) {
			close(reached)
		}
		next.ServeHTTP(w, r)
	})
	return reached
}

// signalAt sends a signal a moment after an event, unless the process ends first, and returns the exit code.
func (p *process) signalAt(event <-chan struct{}, moment time.Duration, signal syscall.Signal) int {
	exit := make(chan int)
	go func() { exit <- p.wait() }()
	select {
	case <-event:
		time.Sleep(moment)
		_ = p.Process.Signal(signal)
		return <-exit
	case code := <-exit:
		return code
	}
}

func TestKillsDuringFetchLoseNothing(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			s := newSite(t, sandbox.Options{Seed: seed, Contacts: 6000, Conversations: 400, Calls: 60, FaultRate: 0.05})
			var kills int
			for range 2 { // a first night, and one with changes and deletes
				for exit := -1; exit == -1; {
					exit = s.start("export", "--full").signalAt(s.at(1+random.IntN(120), ""), time.Duration(random.IntN(8000))*time.Microsecond, syscall.SIGKILL)
					if exit > 0 {
						t.Fatalf("exit %d", exit)
					}
					s.exported()
					kills -= exit
				}
				s.wantTruth(fetched...)
				s.Churn(0.1)
			}
			if kills < 10 {
				t.Errorf("only %d kills landed", kills)
			}
		})
	}
}

func TestKillsDuringPublishLeaveAWholeExport(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 0))
	s := newSite(t, sandbox.Options{Seed: 1, Contacts: 8000})
	s.run(0, "export")
	s.Churn(0.05)
	s.run(0, "fetch")
	began := time.Now()
	s.run(0, "publish", "--to", "jsonl:timing")
	whole, now := time.Since(began), make(chan struct{})
	close(now)

	for kills := 0; kills < 25; {
		if s.start("publish", "--keep", "2").signalAt(now, time.Duration(random.Int64N(int64(whole))), syscall.SIGKILL) == -1 {
			kills++
		}
		if len(s.exported()[sandbox.Contacts]) < 7000 {
			t.Fatal("the export has lost its contacts")
		}
		if _, err := os.Stat(s.path("export/latest/manifest.json")); err != nil {
			t.Fatalf("latest is not a whole run: %v", err)
		}
	}
	s.run(0, "publish", "--keep", "1")
	s.wantTruth(sandbox.Contacts)
	if entries, _ := os.ReadDir(s.path("export")); len(entries) != 3 {
		t.Errorf("want one run, latest and the manifest; the kills left %v", entries)
	}
}

func TestAKillRepeatsAtMostThreePages(t *testing.T) {
	t.Parallel()
	const pages, reread = 20, 1
	s := newSite(t, sandbox.Options{Contacts: pages * 200, Conversations: pages * 100, Latency: 50 * time.Millisecond})
	args := []string{"export", "--streams", "contacts,conversations"}
	if exit := s.start(args...).signalAt(s.at(9, "/contacts"), 20*time.Millisecond, syscall.SIGKILL); exit != -1 {
		t.Fatalf("exit %d before the kill", exit)
	}
	s.run(0, args...)
	for _, stream := range []string{sandbox.Contacts, sandbox.Conversations} {
		s.wantTruth(stream)
		if repeated := s.Requests(stream) - pages - reread; repeated > 3 {
			t.Errorf("%s: %d pages were repeated", stream, repeated)
		}
	}
}
