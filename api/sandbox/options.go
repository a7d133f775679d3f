package sandbox

import "time"

// Options describes a sandbox. The zero value is an empty workspace behind the
// plain contract: no latency, no faults and no rate limit at Ody.
type Options struct {
	// The same seed and sizes give the same workspace, and its cursors hold
	// from one process to the next.
	Seed                           uint64
	Contacts, Conversations, Calls int

	Shape Shape
	Media MediaOptions
	// HistoryEnds dates a workspace with a Shape, and its changes then follow
	// the clock. If zero, the workspace keeps a calendar of its own, from January 2026.
	HistoryEnds time.Time

	SequentialIDs bool // ids that count up, in place of random UUIDs
	ThreadLength  int  // messages in each thread; 0 lets it vary

	// Only for the Bulk shape.
	ExtraFields int  // more top-level fields in each listed record
	Padding     int  // bytes of notes in each listed record
	Prerender   bool // spend memory up front so that a page is only copied

	Latency   time.Duration // a request takes effect on arrival and is answered this much later
	FaultRate float64       // share of faulty replies; see Server.SetFaults
	Gzip      bool          // compress replies for callers that accept it
	ClockSkew time.Duration // added to every absolute time in a header

	Key            string   // the only key that Ody takes; empty means any well-formed one
	Scopes         []string // such as contacts:read and messages:send; nil means all
	RateLimit      RateLimit
	PageSize       int           // most records in a page with a cursor, whatever limit was asked
	CursorLifetime time.Duration // 0 means until Server.ExpireCursors

	// What Ody's documents leave open.
	SearchKey          string // the key of the hits; "messages" if empty
	SearchWithoutQuery EmptySearch
	NoThreadRoute      bool
	ThreadCap          int    // a thread holds only this many of its newest messages
	ThreadCapSign      string // PagedThreads or one of CapSigns; empty gives no sign in the reply
	HideClosed         bool   // the plain list shows only open conversations
	ClosedStatus       string // "closed" if empty
	StatusFilter       StatusFilter
	ShuffleKeys        bool // keys come in another order on every read
	DailyField         bool // each conversation has a field that changes with Server.NextDay
	CallsPerReply      int  // most calls in a reply, whatever limit was asked
	SendStatus         int  // 201 if zero
	SendReply          SendReply
	RefuseReusedKey    bool // a known idempotency key with another body gets 400, not a replay

	NoSendingNumber bool     // every send gets 409
	Undeliverable   []string // recipients whose sends get 400

	Toden TodenOptions
}

// EmptySearch is what a search without q gets.
type EmptySearch string

// The answers to a search without q.
const (
	SearchRefused EmptySearch = ""
	SearchEmpty   EmptySearch = "empty"
	SearchAll     EmptySearch = "all"
)

// SendReply is the shape of the reply to a send that succeeded.
type SendReply string

// The shapes of a send's reply.
const (
	SendWrapped SendReply = ""     // {"message":{"id":…}}
	SendFlat    SendReply = "flat" // {"id":…}
	SendEmpty   SendReply = "empty"
)

// TodenOptions describes the Toden account.
type TodenOptions struct {
	Key       string        // the only key taken; empty means any well-formed one
	RateLimit RateLimit     // 100 in 15 minutes if zero; negative Requests lifts it
	CheckTime time.Duration // until a check has its result; a second if zero

	Credit          int      // checks paid for, then 402; 0 means no end, negative none
	NotApproved     bool     // every submission gets 403 business_not_approved
	AllowedIDTypes  []string // others get 403 id_type_not_allowed; nil means all
	ForeignRequests []string // requestIds of another organisation, which get 403 Forbidden

	// What Toden's documents leave open.
	FirstStatus     string // "processing" if empty
	OlderStatuses   bool   // verified, failed and not_found, for approved and declined
	NoRequestIDEcho bool   // the echoed metadata lacks requestId
	RefuseReusedKey bool   // a known requestId with another body gets 409, not the existing check
}
