// Package toden knows Toden's routes, envelopes, webhooks and retry policy.
//
// Its rule: no ID number, and no free text that could hold one, comes back out of it.
package toden

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"odysync/api"
)

// Where Toden's API lives. Test keys work only at the second.
const (
	Origin     = "https://api.toden.co"
	TestOrigin = "https://sandbox-api.toden.co"
)

// An account's rate limit, unless Toden has raised it.
const (
	DefaultLimit = 100
	LimitWindow  = 15 * time.Minute
)

// Client talks to Toden with one key.
type Client struct{ *api.Client }

// New returns a client that follows Toden's retry policy, in which a 500 is not retried.
func New(config api.Config) *Client {
	return &Client{api.New(api.Vendor{
		Name:     "Toden",
		Retried:  []int{http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout},
		Describe: describe,
	}, config)}
}

var testKey = regexp.MustCompile(`^[ps]k_(test|dev)_`)

// IsTestKey reports whether the key is for rehearsals.
func IsTestKey(key string) bool { return testKey.MatchString(key) }

const (
	foreignRequestID = "Forbidden"
	typeNotAllowed   = "id_type_not_allowed"
)

var (
	remediesByCode = map[string]string{
		foreignRequestID:        "another organisation has used this requestId, so give the row a new requestId or --batch",
		typeNotAllowed:          "ask Toden to allow this ID type",
		"business_not_approved": "finish your business's approval with Toden",
		"secret_key_required":   "set TODEN_API_KEY to a secret key, which starts with sk_",
		"missing_documents":     "this ID type needs images, which odysync does not upload",
	}
	remediesByStatus = map[int]string{
		http.StatusUnauthorized:    "check TODEN_API_KEY",
		http.StatusPaymentRequired: "add credit at Toden, then run again",
	}
)

func describe(e *api.Error, body []byte) {
	var envelope struct{ Error, Message string }
	_ = json.Unmarshal(body, &envelope) // a proxy's HTML leaves only the status
	e.Code, e.Message = envelope.Error, envelope.Message
	e.Remedy = cmp.Or(remediesByStatus[e.Status], remediesByCode[e.Code], e.Remedy)
}

// ConcernsOneCheck reports whether a failure, though it looks like a refusal or
// an outage, says nothing of the other checks.
func ConcernsOneCheck(e *api.Error) bool {
	return e.Status == http.StatusInternalServerError ||
		e.Status == http.StatusForbidden && (e.Code == foreignRequestID || e.Code == typeNotAllowed)
}

// Check is the body of a request for an identity check.
type Check struct {
	Country        string            `json:"country"`
	IDType         string            `json:"idType"`
	IDNumber       string            `json:"idNumber"`
	ExternalUserID string            `json:"externalUserId"`
	UserData       UserData          `json:"userData,omitzero"`
	Metadata       map[string]string `json:"metadata"` // with requestId, the idempotency key
}

// UserData is what a check compares with the ID's record.
type UserData struct {
	FirstName   string `json:"firstName,omitempty"`
	LastName    string `json:"lastName,omitempty"`
	DateOfBirth string `json:"dateOfBirth,omitempty"`
}

// Verify posts r.Body, a Check, with r's hooks. It also returns the request's id.
func (c *Client) Verify(ctx context.Context, r api.Request) (Verification, string, error) {
	var check Check
	if err := json.Unmarshal(r.Body, &check); err != nil {
		return Verification{}, "", err
	}
	r.Method, r.Path = http.MethodPost, "/api/kyc/verify"
	r.Secrets = Spellings(check.IDNumber)
	var v Verification
	r.Accept = func(reply *api.Reply) error {
		if v = readVerification(reply.Body); v.ID == "" {
			return errors.New("it has no verificationId")
		}
		return nil
	}
	reply, err := c.Do(ctx, r)
	if err != nil {
		return Verification{}, "", err
	}
	v.Status = cmp.Or(v.Status, "pending")
	return v, reply.RequestID, nil
}

// Significant is the part of an ID number that every spelling of it shares.
func Significant(idNumber string) string {
	return cmp.Or(strings.TrimLeft(strings.TrimPrefix(idNumber, "+234"), "0"), idNumber)
}

// Spellings are the forms in which an ID number may turn up in other text.
func Spellings(idNumber string) []string {
	const telling = 6 // a shorter run turns up by chance
	spellings := []string{idNumber, strings.ToUpper(idNumber), strings.ToLower(idNumber), Significant(idNumber)}
	return slices.DeleteFunc(slices.Compact(spellings), func(spelling string) bool { return len(spelling) < telling })
}

// Status asks where a check stands.
func (c *Client) Status(ctx context.Context, id, idNumber string) (Verification, error) {
	var v Verification
	reply, err := c.Do(ctx, api.Request{
		Path: "/api/kyc/status/" + url.PathEscape(id), Secrets: Spellings(idNumber),
		Accept: func(reply *api.Reply) error {
			if v = readVerification(reply.Body); v.Status == "" {
				return errors.New("it has no status")
			}
			return nil
		},
	})
	if err != nil || v.Running() || v.Ended() && !v.At.IsZero() {
		return v, err
	}
	if v.At, err = http.ParseTime(reply.Header.Get("Date")); err != nil {
		v.At = time.Now()
	}
	return v, nil
}
