// Package sandbox stands in for Ody and Toden in the demo, the tests and the
// benchmarks. It enforces what the vendors state, can play what they leave open
// either way, and knows the truth that an export or a submission is checked
// against.
//
// It shares no constant or code with the clients, so that a client's mistake
// fails a test. It starts no goroutine of its own and reads only the time
// package's clock, so it also runs in virtual time (see Server.Transport).
package sandbox

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"
)

// The names of the streams, which also name their routes, and of the other routes.
const (
	Contacts      = "contacts"
	Conversations = "conversations"
	Calls         = "calls"
	Messages      = "messages"
	Threads       = "threads"

	Media = "media" // at Ody, for RedirectLinks
	Files = "files" // at the second origin

	Send   = "send"
	Verify = "verify"
	Status = "status"
)

// Server is both vendors' API as one http.Handler. Its methods are safe for
// concurrent use, also from inside an Intercept hook.
type Server struct {
	opts  Options
	shape writer
	mux   *http.ServeMux

	mu          sync.Mutex
	lists       map[string]*list
	threads     map[string]*Conversation // only those that no longer follow from the seed
	clock       time.Time                // when the workspace last changed, by its own calendar
	historyEnds time.Time
	yesterday   time.Time // what came after it has yet to settle; see NextDay
	days        int
	added       additions
	files       fileHost
	shuffle     dice
	churn       *rand.Rand
	cursorEpoch uint32
	ody, toden  vendor
	sends       sends
	checks      checks
	faults      faultPlan
	intercept   func(w http.ResponseWriter, r *http.Request, next http.Handler)
	traffic     traffic
}

type traffic struct {
	requests       map[string]int
	throttled      int
	inFlight, peak int
}

// New returns a sandbox with a freshly seeded workspace.
func New(opts Options) *Server {
	s := &Server{
		opts:    opts,
		mux:     http.NewServeMux(),
		threads: map[string]*Conversation{},
		shape:   writers[opts.Shape],
		added:   additions{people: map[int]Person{}, calls: map[int]Call{}, files: map[string][]byte{}},
		files:   fileHost{broken: map[string]Fault{}},
		shuffle: dice(opts.Seed),
		clock:   seededUntil.Add(24 * time.Hour),
		churn:   rand.New(rand.NewPCG(opts.Seed, 1)),
		faults:  faultPlan{dice: rand.New(rand.NewPCG(opts.Seed, 2)), next: map[string][]Fault{}},
		sends:   sends{successes: map[string]success{}},
		traffic: traffic{requests: map[string]int{}},
	}
	s.historyEnds = seededUntil
	if !opts.HistoryEnds.IsZero() {
		s.historyEnds = opts.HistoryEnds.UTC().Truncate(time.Second)
		s.clock = s.historyEnds
	}
	s.yesterday = businessTime(s.historyEnds, 1)
	s.SetFaults(opts.FaultRate)
	s.seedLists()
	s.routeOdy()
	s.routeToden()
	return s
}

// ServeHTTP answers as Ody under /v1/api, as Toden under /api, and as the host of the files under /files.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Intercept puts hook in front of every request, in place of any earlier hook;
// nil removes it. The hook may answer itself, change the request or the
// workspace, or call next. Panicking with http.ErrAbortHandler drops the connection.
func (s *Server) Intercept(hook func(w http.ResponseWriter, r *http.Request, next http.Handler)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = hook
}

// Requests counts the requests that arrived at the named routes, or at all
// routes if none is named, however they were answered.
func (s *Server) Requests(routes ...string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	total := 0
	for route, n := range s.traffic.requests {
		if len(routes) == 0 || slices.Contains(routes, route) {
			total += n
		}
	}
	return total
}

// Throttled counts the requests that a rate limit refused with 429.
func (s *Server) Throttled() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.traffic.throttled
}

// PeakInFlight is the most requests that were being answered at once.
func (s *Server) PeakInFlight() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.traffic.peak
}

// ResetCounters sets Requests, Throttled and PeakInFlight back to zero, and empties FileRequests.
func (s *Server) ResetCounters() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.traffic = traffic{requests: map[string]int{}, inFlight: s.traffic.inFlight}
	s.files.requests = nil
}

// handle serves one of a vendor's routes.
func (s *Server) handle(pattern string, rt route) {
	s.count(pattern, rt.name, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, rt) })
}

// count puts the counters and the Intercept hook in front of a handler.
func (s *Server) count(pattern, name string, contract http.HandlerFunc) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.traffic.requests[name]++
		s.traffic.inFlight++
		s.traffic.peak = max(s.traffic.peak, s.traffic.inFlight)
		hook := s.intercept
		s.mu.Unlock()

		counted := &flight{ResponseWriter: w, land: sync.OnceFunc(func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.traffic.inFlight--
		})}
		defer counted.land()
		if hook == nil {
			contract(counted, r)
		} else {
			hook(counted, r, contract)
		}
	})
}

// flight ends a request's count as its body starts to leave: by the time the
// handler returns, a quick client may have sent its next request.
type flight struct {
	http.ResponseWriter
	land func()
}

func (f *flight) Write(p []byte) (int, error) {
	f.land()
	return f.ResponseWriter.Write(p)
}

func (f *flight) Flush() { _ = http.NewResponseController(f.ResponseWriter).Flush() }

func (f *flight) Unwrap() http.ResponseWriter { return f.ResponseWriter }
