// Package submit submits a user's list exactly once: texts to Ody, identity
// checks to Toden. A file is planned against the ledger, and the plan is then run.
//
// Its rule: intent before effect. A row is on disk as unknown, with its key and
// bytes, before an attempt leaves. Only the vendor's answer to that attempt moves
// it on, so a crash at any moment leaves a row that is safe to retry or is reported.
package submit

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"odysync/api"
	"odysync/checkpoint/ledger"
	"odysync/submit/rows"
)

var (
	// ErrInput means that the file or the settings are wrong, and nothing was submitted.
	ErrInput = errors.New("nothing was submitted")
	// ErrSentBefore stops a run whose rows the vendor has had from somewhere else.
	ErrSentBefore = errors.New("this list seems to have gone before, from another machine or state")
)

// Kind is what is submitted: Texts or Checks.
type Kind interface {
	// Headings names the columns that identify a row in a report, and Cells fills them.
	Headings() []string
	Cells(ledger.PlannedRow) []string
	// Preview is the request that a row stands for, fit to show.
	Preview(ledger.PlannedRow) any

	terms() terms
	// open reads whatever prepare needs besides the row.
	open(ctx context.Context, p *Plan) error
	// prepare checks a row and gives it its key. Beside an error, it fills in what it can.
	prepare(row rows.Row, batch string) (ledger.Candidate, error)
	// describe tells a person what the plan would do.
	describe(ctx context.Context, p *Plan) ([]Fact, error)
	// submit sends the row's body under r's hooks, until it succeeds or is given up.
	submit(ctx context.Context, row ledger.PlannedRow, r api.Request) (receipt, error)
	// collect asks for the results of the plan's submissions, if this kind has any.
	collect(ctx context.Context, p *Plan) error
}

// A Fact is one line of a plan.
type Fact struct{ Title, Text string }

// terms are the rules in which the kinds differ.
type terms struct {
	client    *api.Client
	ledger    ledger.Ledger
	layout    rows.Layout
	keyColumn string
	// preparedInOrder means that prepare learns from each row, as of the order of dates, so no two calls may overlap.
	preparedInOrder bool

	retryFor       time.Duration // how long after its first attempt an unknown row may be retried
	repeatFor      time.Duration // how long a submission holds back its like
	repeatIs       string        // what a repeat has in common, in words
	twinIs         string        // what two rows with one key have in common
	correctable    string        // the reason code after which an edited row is no repeat
	keyTakenRemedy string        // for a row whose key something else had used
	suspicious     []int         // statuses that fail one row, but mean more when they fail row after row
	sensitive      bool          // settled bodies must leave no trace

	limit  int // the rate limit to expect until the headers tell; 0 if none is known
	window time.Duration
}

const forever = 200 * 365 * 24 * time.Hour

// A receipt is the vendor's answer to a submission that it accepted.
type receipt struct {
	vendorID, requestID string
	replayed            bool   // it answers an earlier request with this key
	foreign             bool   // and that request was not this row's
	problem             string // it has a status of success, but tells of this error
	result              ledger.CheckResult
}

func mode(isTestKey bool) string {
	if isTestKey {
		return "test"
	}
	return "live"
}

// fingerprint hashes a list of values. Ledgers store it and keys derive from
// it, so it must never change.
func fingerprint(values ...string) []byte {
	text := make([]byte, 0, 256)
	for _, value := range values {
		text = append(binary.AppendUvarint(text, uint64(len(value))), value...)
	}
	sum := sha256.Sum256(text)
	return sum[:16:16]
}

// encode writes a request's body. Its bytes must not change from release to
// release: a vendor may refuse a key that comes again with another body.
func encode(request any) ([]byte, error) { return json.Marshal(request, bodyOptions) }

var bodyOptions = json.JoinOptions(json.Deterministic(true), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true))

func derivedKey(values ...string) string {
	return "odysync-" + hex.EncodeToString(fingerprint(values...))
}

var errNoKey = errors.New("has no key")

// keyOf returns the row's own key or, without one, a key derived from the batch and what names the row.
func (t terms) keyOf(row rows.Row, batch string, names ...string) (string, error) {
	if own := row.Cells[t.keyColumn]; own != "" {
		key, err := rows.Key(own)
		return key, inColumn(t.keyColumn, err)
	}
	if batch == "" {
		return "", errNoKey
	}
	return derivedKey(append([]string{t.ledger.Vendor, t.ledger.Mode, batch}, names...)...), nil
}
