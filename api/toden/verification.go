package toden

import (
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"odysync/record/rawjson"
)

// Verification is where a check stands. It holds no personal data.
type Verification struct {
	ID          string
	Status      string
	CheckStatus string // what the check itself found; a reviewer may have decided otherwise
	ReasonCode  string
	Attempt     int       // rises when a reviewer reopens the check
	At          time.Time // when it stood so, on Toden's clock; zero if nothing says
}

// A code is a word. Anything else in its place could hold personal data, and is dropped.
var code = regexp.MustCompile(`^[A-Za-z_.-]+(\d{1,4}[A-Za-z_]*)?$`)

func readCode(value field) string {
	if len(value) > 64 || !code.MatchString(string(value)) {
		return ""
	}
	return string(value)
}

// A field is a JSON string, or any other value as it is written: no field's type fails a reply.
type field string

func (f *field) UnmarshalJSON(value []byte) error {
	if rawjson.Kind(value) != 'n' {
		*f = field(rawjson.Text(value))
	}
	return nil
}

// time is zero unless the field is in RFC 3339.
func (f field) time() time.Time {
	at, _ := time.Parse(time.RFC3339, string(f))
	return at
}

// decode reads what Toden sent, as leniently as its documentation is brief.
func decode(body []byte, into any) error {
	return json.Unmarshal(body, into, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func readVerification(body []byte) Verification {
	var fields struct {
		ID          field `json:"verificationId"`
		Status      field `json:"status"`
		CheckStatus field `json:"checkStatus"`
		ReasonCode  field `json:"reasonCode"`
		Attempt     field `json:"attempt"`
		CompletedAt field `json:"completedAt"`
	}
	if decode(body, &fields) != nil {
		return Verification{}
	}
	v := Verification{ID: string(fields.ID), Status: readCode(fields.Status), CheckStatus: readCode(fields.CheckStatus), ReasonCode: readCode(fields.ReasonCode)}
	v.Attempt, _ = strconv.Atoi(string(fields.Attempt)) // a check that was never reopened has none
	if v.Ended() {
		v.At = fields.CompletedAt.time()
	}
	return v
}

// Running reports whether the check will move on by itself.
func (v Verification) Running() bool {
	return slices.Contains([]string{"not_started", "pending", "in_progress", "processing"}, v.Status)
}

// Ended reports whether the check has its result. One that is neither running
// nor ended waits on a person, or has a status that is new to us.
func (v Verification) Ended() bool {
	return slices.Contains([]string{"approved", "declined", "abandoned", "expired", "cancelled", "error", "verified", "failed", "not_found"}, v.Status)
}

// DataMismatch is the reason code for a name or date of birth that differs from the ID's record.
const DataMismatch = "document_data_mismatch"

// NextStep says what a person should do about the check, if anything.
func (v Verification) NextStep() string {
	// A whole list under a new batch is safe too, since its other rows are held.
	const afresh = "submit that row alone, under a new requestId or --batch"
	switch {
	case v.Status == "", v.Status == "approved", v.Status == "verified":
		return ""
	case v.Status == "in_review":
		return "wait for the reviewer, then run again"
	case v.Status == "awaiting_resubmission":
		return "have the person resubmit in Toden; the check keeps its requestId"
	case !v.Ended():
		return "run again to collect the result"
	}
	switch v.ReasonCode {
	case "identity_not_found", "id_number_not_found":
		return "correct the ID number, and " + afresh
	case DataMismatch:
		return "correct the name or date of birth, and " + afresh
	case "document_blurry", "document_unreadable", "selfie_mismatch":
		return "get a new photo, and start a check in Toden under a new requestId"
	case "document_expired", "document_type_mismatch":
		return "get a valid document of the right type, and start a check in Toden under a new requestId"
	}
	return "look the check up in Toden; to try again, " + afresh
}
