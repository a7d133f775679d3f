package cli

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"odysync/api/sandbox"
)

// scenario is one way for Ody to turn out.
type scenario struct {
	sandbox.Options
	budget int // requests that Ody answers in a night; 0 for any number
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func drawScenario(seed uint64) scenario {
	random := rand.New(rand.NewPCG(seed, 10))
	s := scenario{budget: oneOf(random, 0, 0, 60, 90), Options: sandbox.Options{
		Seed: seed, Shape: sandbox.Shapes[seed%3], Contacts: 150, Conversations: 48, Calls: 30,
		HistoryEnds: time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC), // where virtual time begins
		PageSize:    25, Latency: 20 * time.Millisecond, FaultRate: 0.05, CursorLifetime: 10 * time.Minute,

		ShuffleKeys:   oneOf(random, false, false, true),
		DailyField:    oneOf(random, false, false, false, false, true),
		CallsPerReply: oneOf(random, 200, 199, 60),
		HideClosed:    oneOf(random, false, true, true),
		ClosedStatus:  oneOf(random, "closed", "done", "archived", "resolved"),
		StatusFilter:  oneOf(random, sandbox.FilterWorks, sandbox.FilterWorks, sandbox.FilterStrict, sandbox.FilterStrict, sandbox.FilterIgnored, sandbox.FilterRefused),
		ThreadCapSign: oneOf(random, "", "", sandbox.PagedThreads, oneOf(random, sandbox.CapSigns...)),
		RateLimit: oneOf(random,
			sandbox.RateLimit{Requests: 30, Window: 10 * time.Second},
			sandbox.RateLimit{Requests: 30, Window: 10 * time.Second, Kind: sandbox.SlidingWindow},
			sandbox.RateLimit{Requests: 3, Window: time.Second, Kind: sandbox.TokenBucket, Burst: 10},
			sandbox.RateLimit{InFlight: 3}),
		Media: sandbox.MediaOptions{
			Links:    []sandbox.LinkStyle{sandbox.SignedLinks, sandbox.RedirectLinks, sandbox.SignedLinks, sandbox.NoLinks}[seed%4],
			Lifetime: oneOf(random, time.Minute, time.Hour), Late: oneOf(random, false, true), Decoys: true, FileBytes: 3000,
		},
	}}
	s.RateLimit.Headers = oneOf(random,
		sandbox.QuotaNone, sandbox.QuotaNone, sandbox.QuotaNone, sandbox.QuotaSeconds, sandbox.QuotaEpoch, sandbox.QuotaCombined, sandbox.QuotaPolicy)
	if s.ThreadCapSign != "" {
		s.ThreadCap = 12
	}
	return s
}

func (s scenario) String() string {
	return fmt.Sprintf("shape=%s budget=%d thread-sign=%q hide=%t closed=%s filter=%q shuffle=%t daily=%t calls=%d limit=%+v media=%+v",
		s.Shape, s.budget, s.ThreadCapSign, s.HideClosed, s.ClosedStatus, s.StatusFilter, s.ShuffleKeys, s.DailyField, s.CallsPerReply, s.RateLimit, s.Media)
}

// hidesForGood is whether none of the filters that the export tries lists a closed conversation.
func (s scenario) hidesForGood() bool {
	guessable := s.StatusFilter == sandbox.FilterWorks || s.StatusFilter == sandbox.FilterStrict && s.ClosedStatus != "resolved"
	return s.HideClosed && !guessable
}

// capsForGood is whether a long thread's older messages cannot be had.
func (s scenario) capsForGood() bool {
	return slices.Contains(sandbox.CapSigns, s.ThreadCapSign)
}

// moment is the workspace from one change until the next.
type moment struct {
	since         time.Time
	records       map[string]map[string]string // by stream and id, in their comparable form
	conversations map[string]sandbox.Conversation
	calls         []string // ids, newest first
	files         []sandbox.File
}

// period is the moments from some time until now, oldest first.
type period []moment

func (p period) from(start time.Time) period {
	later := slices.IndexFunc(p, func(m moment) bool { return m.since.After(start) })
	if later < 0 {
		later = len(p)
	}
	return p[max(0, later-1):]
}

func (p period) now() moment { return p[len(p)-1] }

func (p period) ever(holds func(moment) bool) bool { return slices.ContainsFunc(p, holds) }

// observe adds the workspace as it now is to the history.
func (n *nights) observe() {
	m := moment{since: time.Now(), records: map[string]map[string]string{}, conversations: map[string]sandbox.Conversation{}, calls: n.IDs(calls), files: n.Files()}
	for _, stream := range lists {
		m.records[stream] = n.comparable(n.Truth(stream))
	}
	for _, c := range n.Conversations() {
		m.conversations[c.ID] = c
	}
	n.history = append(n.history, m.without(n.erased))
	n.mostUnseenCalls = max(n.mostUnseenCalls, len(m.records[calls])-len(n.held[calls]))
}

// comparable remembers its work, as most records are the same night after night.
func (n *nights) comparable(records map[string]string) map[string]string {
	forms := make(map[string]string, len(records))
	for id, record := range records {
		if n.forms[record] == "" {
			n.forms[record] = sandbox.Comparable(record)
		}
		forms[id] = n.forms[record]
	}
	return forms
}
