// Package toden knows Toden's routes, envelopes, webhooks and retry policy.
//
// Its rule: what a check says of a person does not come back out of it, even in an error.
package toden

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"odysync/api"
	"odysync/internal/secret"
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
	var envelope struct {
		Error   field `json:"error"`
		Message field `json:"message"`
	}
	_ = decode(body, &envelope) // a proxy's HTML leaves only the status
	e.Code, e.Message = secret.HideJSON(string(envelope.Error)), secret.HideJSON(string(envelope.Message))
	e.Remedy = cmp.Or(remediesByStatus[e.Status], remediesByCode[e.Code], e.Remedy)
	e.ThisRequestOnly = e.Status == http.StatusInternalServerError ||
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

// secrets are what the check says of a person.
func (c Check) secrets() []string {
	secrets := append(Spellings(c.IDNumber), c.IDNumber, c.ExternalUserID, c.UserData.DateOfBirth)
	for name, value := range c.Metadata {
		if name != "requestId" {
			secrets = append(secrets, value)
		}
	}
	return append(secrets, strings.Fields(c.UserData.FirstName+" "+c.UserData.LastName)...)
}

// Accepted is Toden's answer to a request for a check.
type Accepted struct {
	Verification
	RequestID string
	Existed   bool // it cannot be a check that this request began
	Foreign   bool // it is of another user
}

// Verify posts r.Body, a Check, with r's hooks.
func (c *Client) Verify(ctx context.Context, r api.Request) (Accepted, error) {
	var check Check
	if err := decode(r.Body, &check); err != nil {
		return Accepted{}, err
	}
	r.Method, r.Path = http.MethodPost, "/api/kyc/verify"
	r.Secrets = check.secrets()
	var v Verification
	r.Accept = func(reply *api.Reply) error {
		if v = readVerification(reply.Body); v.ID == "" {
			return errors.New("it has no verificationId")
		}
		return nil
	}
	reply, err := c.Do(ctx, r)
	if err != nil {
		return Accepted{}, err
	}
	v.Status = cmp.Or(v.Status, "pending")
	var echo struct {
		User field `json:"externalUserId"`
	}
	_ = decode(reply.Body, &echo) // readVerification has read it
	return Accepted{
		Verification: v, RequestID: reply.RequestID,
		Existed: reply.Status != http.StatusAccepted || v.Status != "pending" && v.Status != "processing",
		Foreign: echo.User != "" && !strings.EqualFold(string(echo.User), check.ExternalUserID),
	}, nil
}

// Without its +, only the length tells Nigeria's country code from the start of an 11-digit number.
var nigerianPhone = regexp.MustCompile(`^(?:\+234(\d+)|(?:00)?234(0?\d{10}))$`)

// Significant is the part of an ID number that every spelling of it shares. Ledgers hold fingerprints of it.
func Significant(idNumber string) string {
	bare := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '+' {
			return unicode.ToUpper(r)
		}
		return -1
	}, idNumber)
	if national := nigerianPhone.FindStringSubmatch(bare); national != nil {
		bare = national[1] + national[2]
	}
	return cmp.Or(strings.TrimLeft(bare, "0"), idNumber)
}

// Spellings are what secret.Hide needs to find an ID number in other text.
func Spellings(idNumber string) []string {
	spellings := slices.Compact([]string{idNumber, Significant(idNumber)})
	return slices.DeleteFunc(spellings, func(spelling string) bool { return len(spelling) < secret.MinSubstring })
}

// Status asks where a check stands.
func (c *Client) Status(ctx context.Context, id string, check Check) (Verification, error) {
	var v Verification
	reply, err := c.Do(ctx, api.Request{
		Path: "/api/kyc/status/" + url.PathEscape(id), Secrets: check.secrets(),
		Accept: func(reply *api.Reply) error {
			if v = readVerification(reply.Body); v.Status == "" {
				return errors.New("it has no status")
			}
			return nil
		},
	})
	if failure, ok := errors.AsType[*api.Error](err); ok && failure.ThisRequestOnly && api.Declined(failure.Status) {
		failure.Remedy = "ask Toden about check " + id + "; submitting it again would be a second charge"
	}
	if err != nil || v.Running() || v.Ended() && !v.At.IsZero() {
		return v, err
	}
	if v.At, err = http.ParseTime(reply.Header.Get("Date")); err != nil {
		v.At = time.Now()
	}
	return v, nil
}
