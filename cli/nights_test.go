package cli

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"odysync/api/sandbox"
)

var (
	firstSeed = flag.Uint64("nights.from", 0, "the first seed of the thirty nights")
	seeds     = flag.Uint64("nights.seeds", 2, "how many seeds of the thirty nights to run")
)

var mirrored = []string{contacts, conversations, calls, threads}

// nights is a month of exports from a workspace that will not hold still.
type nights struct {
	*world
	servers *servers

	mu     sync.Mutex // requests change the workspace from several goroutines
	random *rand.Rand
	truths []truth // each state of the workspace tonight
	stopIn int     // requests until a signal

	everCalled map[string]string
	replayed   map[string]map[string]string // the change feeds, applied night after night
	lastFeed   string
	goodNights int
}

type truth map[string]map[string]string

func TestThirtyNights(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			servers := startServers(t)
			inWorld(t, sandbox.Options{
				Seed: seed, Contacts: 1200, Conversations: 120, Calls: 50, PageSize: 60, Latency: 20 * time.Millisecond,
				FaultRate: 0.05, CursorLifetime: 10 * time.Minute,
				RateLimit: sandbox.RateLimit{
					Requests: 60, Window: 10 * time.Second,
					Headers: []sandbox.QuotaHeaders{sandbox.QuotaSeconds, sandbox.QuotaEpoch, sandbox.QuotaNone}[seed%3],
				},
			}, func(w *world) {
				n := &nights{world: w, servers: servers, random: rand.New(rand.NewPCG(seed, 30)), replayed: truth{}}
				w.Intercept(n.meddle)
				for night := range 30 {
					n.day(night)
					n.night()
					time.Sleep(time.Until(time.Now().Truncate(24 * time.Hour).Add(24 * time.Hour)))
				}
				if n.goodNights < 15 {
					t.Errorf("only %d nights were good", n.goodNights)
				}
			})
		})
	}
}

func (n *nights) chance(percent int) bool { return n.random.IntN(100) < percent }

func (n *nights) day(number int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.Churn(0.03)
	if n.chance(4) {
		n.Add(calls, 150+n.random.IntN(100))
	}
	if n.chance(10) {
		// The same field comes back with another type.
		n.AddField([]string{contacts, conversations}[n.random.IntN(2)], fmt.Sprint("extra", number%2), []string{`7`, `"seven"`, `{"n":7}`}[n.random.IntN(3)])
	}
	n.truths = nil
	n.observe()
}

func (n *nights) observe() {
	now := truth{}
	for _, stream := range mirrored {
		now[stream] = n.Truth(stream)
	}
	n.truths = append(n.truths, now)
}

func (n *nights) meddle(out http.ResponseWriter, r *http.Request, next http.Handler) {
	n.mu.Lock()
	switch roll := n.random.IntN(300); {
	case roll < 6:
		n.Churn(0.002)
		n.observe()
	case roll < 8:
		n.Spend(n.random.IntN(60))
	case roll < 9:
		n.ExpireCursors()
	}
	if n.stopIn--; n.stopIn == 0 {
		n.signal()
	}
	n.mu.Unlock()
	next.ServeHTTP(out, r)
}

// night runs the export as a scheduler would: again after a stop, though not always.
func (n *nights) night() {
	n.mu.Lock()
	down := slices.Concat(localFolders, make([]string, 20))[n.random.IntN(20)]
	n.mu.Unlock()
	if down != "" {
		defer n.obstruct(down)()
	}
	for {
		args := []string{"export", "--changes", "--keep", "2", "--to", "jsonl:export", "--to", "csv:csv", "--to", "parquet:parquet", "--to", "sqlite:sqlite/ody.db"}
		n.mu.Lock()
		if n.stopIn = 0; n.chance(25) {
			n.stopIn = 1 + n.random.IntN(60)
		} else if n.chance(10) {
			args = append(args, "--max-duration", fmt.Sprint(100+n.random.IntN(3000), "ms"))
		}
		givesUp := n.chance(20)
		n.mu.Unlock()

		exit := n.try(args...)
		n.replayFeeds()
		switch {
		case exit == 0, exit == 4, exit == 1 && down != "" && n.onlyBlames(down):
			n.goodNights++
			n.checkNight(down)
			return
		case exit != 75 && (exit != 1 || down == "" && !n.said("also after restarting the list")):
			n.t.Fatalf("exit %d:\n%s", exit, n.output)
		case givesUp:
			return
		}
	}
}

// obstruct takes a destination's folder away, and puts a file in its place.
func (n *nights) obstruct(folder string) (restore func()) {
	n.check(os.MkdirAll(folder, 0o700))
	n.check(os.Rename(folder, "away"))
	n.check(os.WriteFile(folder, nil, 0o600))
	return func() {
		n.check(os.Remove(folder))
		n.check(os.Rename("away", folder))
	}
}

func (n *nights) check(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}
