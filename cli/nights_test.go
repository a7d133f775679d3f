package cli

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"odysync/record"

	"github.com/jmoiron/sqlx"
)

var (
	firstSeed = flag.Uint64("nights.from", 0, "the first seed of the thirty nights")
	seeds     = flag.Uint64("nights.seeds", 3, "how many seeds of the thirty nights to run")
)

var (
	lists    = []string{contacts, conversations, calls}
	mirrored = []string{contacts, conversations, calls, threads}
)

// nights is a month of exports from a workspace that will not hold still.
type nights struct {
	*world
	scenario scenario
	servers  *servers

	mu              sync.Mutex // requests change the workspace from several goroutines
	random          *rand.Rand
	history         period
	forms           map[string]string
	spent           int  // of tonight's budget
	stopIn          int  // requests until a signal
	mendIn          int  // requests until commits work again
	hurried         bool // the run has a short --max-duration
	hadBurst        bool
	mostUnseenCalls int // that Ody had and the export lacked, at any moment

	held        map[string]map[string]string // what the last publish had, by stream and id
	replayed    map[string]map[string]string // the change feeds, applied night after night
	files       files
	erased      []string // ids
	erasedAfter string   // the last run before the newest erasure
	lastFeed    string
	lastGood    time.Time // when the last good night ended
	goodNights  int
	firstSize   int64 // of the state
}

func TestThirtyNights(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			servers, scenario := startServers(t), drawScenario(seed)
			t.Log(scenario)
			inWorld(t, scenario.Options, func(w *world) {
				n := &nights{
					world: w, scenario: scenario, servers: servers, random: rand.New(rand.NewPCG(seed, 30)),
					forms: map[string]string{}, held: map[string]map[string]string{}, replayed: map[string]map[string]string{},
					files: files{broken: map[string]int{}, missed: map[string]int{}, verified: map[string]bool{}},
				}
				w.Intercept(n.meddle)
				for number := range 30 {
					n.day(number)
					n.night()
					n.checkProgress(number)
					n.forgetSomeone(number)
					time.Sleep(untilMidnight())
				}
			})
		})
	}
}

func untilMidnight() time.Duration {
	return time.Until(time.Now().Truncate(24 * time.Hour).Add(24 * time.Hour))
}

func (n *nights) chance(percent int) bool { return n.random.IntN(100) < percent }

func (n *nights) day(number int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.spent = 0
	n.NextDay()
	n.Churn(0.04)
	if n.chance(3) && !n.hadBurst && n.held[calls] != nil {
		n.Add(calls, n.scenario.CallsPerReply*3/4+n.random.IntN(n.scenario.CallsPerReply/2))
		n.hadBurst = true
	}
	if n.chance(8) {
		// The same field comes back with another type.
		n.AddField(oneOf(n.random, contacts, conversations), fmt.Sprint("extra", number%2), oneOf(n.random, `7`, `"seven"`, `{"n":7}`))
	}
	n.observe()
	n.breakFiles()
	time.Sleep(time.Minute)
}

func (n *nights) meddle(out http.ResponseWriter, r *http.Request, next http.Handler) {
	atOdy := strings.HasPrefix(r.URL.Path, "/v1/")
	if wait := n.beforeRequest(atOdy); wait > 0 {
		out.Header().Set("Retry-After", strconv.Itoa(int(wait.Seconds())))
		out.WriteHeader(http.StatusTooManyRequests)
		return
	}
	next.ServeHTTP(out, r)
	if atOdy && out.Header().Get("Retry-After") != "" {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.spent-- // the rate limit refused it
	}
}

// beforeRequest makes trouble, and returns how long Ody has the request wait, if at all.
func (n *nights) beforeRequest(atOdy bool) (wait time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch roll := n.random.IntN(300); {
	case roll < 5:
		n.Churn(0.002)
		n.observe()
	case roll < 7:
		n.Spend(n.random.IntN(30))
	case roll < 8:
		n.ExpireCursors()
	case roll < 9:
		n.ExpireLinks()
	}
	if n.stopIn--; n.stopIn == 0 {
		n.signal()
	}
	if n.mendIn--; n.mendIn == 0 {
		n.mendCommits()
		wait = 4 * time.Minute // so that the run reads the calls again, after the commit that failed
	}
	switch {
	case !atOdy:
		return 0
	case n.budgetIsSpent():
		return untilMidnight()
	case n.mendIn < 0: // work that cannot be stored is not held against the budget
		n.spent++
	}
	return wait
}

func (n *nights) budgetIsSpent() bool { return n.scenario.budget > 0 && n.spent >= n.scenario.budget }

// hadRoomToSpare is whether a run could also do the work that its completion does not wait for.
func (n *nights) hadRoomToSpare(finished bool) bool {
	return finished && !n.hurried && !n.budgetIsSpent()
}

// night runs the export as a scheduler would: again after a stop, though not always.
func (n *nights) night() {
	down := oneOf(n.random, slices.Concat(localFolders, make([]string, 17))...)
	if down != "" {
		defer n.obstruct(down)()
	}
	for attempt := 1; ; attempt++ {
		givesUp := n.scenario.budget == 0 && n.chance(20)
		exit, commitsFailed := n.export()
		n.replayFeeds()
		n.checkDownloads()
		finished := exit == 0 || exit == 4 || exit == 1 && down != "" && n.onlyBlames(down)
		excused := down != "" || commitsFailed && n.said("FOREIGN KEY") || n.said("also after restarting the list")
		if !finished && exit != 75 && (exit != 1 || !excused) || attempt > 20 {
			n.t.Fatalf("exit %d at attempt %d:\n%s", exit, attempt, n.output)
		}
		n.checkAgainstTruth(finished)
		if finished {
			n.goodNights, n.lastGood = n.goodNights+1, time.Now()
			n.checkDestinations(down)
			n.checkErased(down)
		}
		if finished || givesUp || n.budgetIsSpent() {
			return
		}
	}
}

// export runs once, perhaps with a signal, too little time, or commits that fail.
func (n *nights) export() (exit int, commitsFailed bool) {
	duration := "2h"
	n.stopIn, n.hurried = 0, false
	switch {
	case n.chance(20):
		n.stopIn = 1 + n.random.IntN(30)
	case n.chance(10):
		duration, n.hurried = fmt.Sprint(100+n.random.IntN(3000), "ms"), true
	}
	if commitsFailed = n.lastFeed != "" && n.chance(15); commitsFailed {
		n.failCommits()
		defer n.mendCommits()
	}
	return n.try("export", "--changes", "--keep", "2", "--max-duration", duration,
		"--to", "jsonl:export", "--to", "csv:csv", "--to", "parquet:parquet", "--to", "sqlite:sqlite/ody.db"), commitsFailed
}

// failCommits makes one stream's transactions break a deferred constraint for
// a while. Each of their statements succeeds, and only COMMIT fails.
func (n *nights) failCommits() {
	n.mendIn = 1 + n.random.IntN(20)
	write := oneOf(n.random, "INSERT ON blocks WHEN new.stream", "INSERT ON streams WHEN new.name")
	n.onState(fmt.Sprintf(`
		CREATE TABLE doomed (id INTEGER PRIMARY KEY, parent REFERENCES doomed DEFERRABLE INITIALLY DEFERRED);
		CREATE TRIGGER doom BEFORE %s = '%s' BEGIN INSERT INTO doomed (parent) VALUES (-1); END`, write, oneOf(n.random, append(lists, threads, record.Media)...)))
}

func (n *nights) mendCommits() {
	n.mendIn = 0
	n.onState(`DROP TRIGGER IF EXISTS doom; DROP TABLE IF EXISTS doomed`)
}

func (n *nights) onState(statements string) {
	state := sqlx.MustOpen("sqlite3", "odysync.db?_txlock=immediate")
	defer state.Close()
	tx := state.MustBegin()
	tx.MustExec(statements)
	if err := tx.Commit(); err != nil {
		n.t.Error(err)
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
