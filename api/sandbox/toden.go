package sandbox

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Check is an identity check as it was submitted to Toden.
type Check struct {
	VerificationID string `json:"-"`
	RequestID      string `json:"-"`
	Test           bool   `json:"-"` // it came with a key that is not live

	Country        string `json:"country"`
	IDType         string `json:"idType"`
	IDNumber       string `json:"idNumber"`
	ExternalUserID string `json:"externalUserId"`
	UserData       struct {
		FirstName   string `json:"firstName"`
		LastName    string `json:"lastName"`
		DateOfBirth string `json:"dateOfBirth"`
	} `json:"userData"`
	MediaIDs any            `json:"mediaIds"`
	Metadata map[string]any `json:"metadata"`
}

type checks struct {
	all         []*verification
	byID        map[string]*verification
	byRequestID map[string]*verification
}

// imagelessTypes gives the shape of each Nigerian number that can be checked without a document.
var imagelessTypes = map[string]string{
	"bvn": `^\d{11}$`, "nin": `^\d{11}$`, "tax-id": `^\d{11}$`, "vnin": `^.{16}$`,
	"phone-number": `^\+?\d{10,14}$`, "nin-phone": `^\+?\d{10,14}$`,
}

// Charges returns every check that Toden took and will bill, in order. A repeat adds none.
func (s *Server) Charges() []Check {
	s.mu.Lock()
	defer s.mu.Unlock()
	charges := make([]Check, len(s.checks.all))
	for i, v := range s.checks.all {
		charges[i] = v.Check
	}
	return charges
}

func refuseAsToden(x *exchange, status int, message string) {
	x.reply(status, object{"error": http.StatusText(status), "message": message})
}

func (s *Server) routeToden() {
	account := &s.opts.Toden
	limit := account.RateLimit
	limit.Requests, limit.Window = cmp.Or(limit.Requests, 100), cmp.Or(limit.Window, 15*time.Minute)
	s.toden = vendor{
		keyShape: regexp.MustCompile(`^(pk|sk)_(live|test|dev)_\S+$`),
		key:      account.Key,
		limit:    limiter{RateLimit: limit},
		refuse:   refuseAsToden,
	}
	s.checks = checks{byID: map[string]*verification{}, byRequestID: map[string]*verification{}}
	for _, base := range []string{"/api/kyc", "/api/v1"} {
		s.handle("POST "+base+"/verify", route{name: Verify, vendor: &s.toden, answer: s.verify})
		s.handle("GET "+base+"/status/{id}", route{name: Status, vendor: &s.toden, answer: s.showStatus})
	}
	s.handle("/api/", route{vendor: &s.toden, answer: func(x *exchange) {
		refuseAsToden(x, http.StatusNotFound, "There is no such route.")
	}})
}

func (s *Server) verify(x *exchange) {
	var check Check
	if !x.decode(&check) {
		refuseAsToden(x, http.StatusBadRequest, "The body must be a JSON object, sent as application/json.")
		return
	}
	check.RequestID, _ = check.Metadata["requestId"].(string)
	check.Test = !strings.HasPrefix(x.key[len("sk_"):], "live_")

	v := s.checks.byRequestID[check.RequestID]
	if v == nil {
		if flaw := check.flaw(); flaw != "" {
			refuseAsToden(x, http.StatusBadRequest, flaw)
			return
		}
		if status, code := s.objection(check); code != "" {
			x.reply(status, object{"error": code})
			return
		}
		v = s.startCheck(check, x)
	} else if s.opts.Toden.RefuseReusedKey && !bytes.Equal(x.payload, v.payload) {
		refuseAsToden(x, http.StatusConflict, "This requestId was used with another body.")
		return
	}
	metadata := maps.Clone(v.Metadata)
	if s.opts.Toden.NoRequestIDEcho {
		delete(metadata, "requestId")
	}
	x.reply(http.StatusAccepted, object{
		"verificationId": v.VerificationID, "status": v.stageAt(x.now).status,
		"externalUserId": v.ExternalUserID, "metadata": metadata,
	})
}

// flaw says what is wrong with the request itself. It repeats the ID number, as
// a careless server might, so that tests can see a client keep it out of its output.
func (c Check) flaw() string {
	if c.Country == "" || c.IDType == "" || c.IDNumber == "" || c.ExternalUserID == "" || c.RequestID == "" {
		return "country, idType, idNumber, externalUserId and metadata.requestId are required."
	}
	if shape, known := imagelessTypes[c.IDType]; known && !regexp.MustCompile(shape).MatchString(c.IDNumber) {
		return fmt.Sprintf("%s is not a valid %s.", c.IDNumber, c.IDType)
	}
	if _, err := time.Parse(time.DateOnly, c.UserData.DateOfBirth); err != nil && c.UserData.DateOfBirth != "" {
		return "userData.dateOfBirth must be YYYY-MM-DD."
	}
	return ""
}

// objection says why the account may not run a well-formed check.
func (s *Server) objection(c Check) (status int, code string) {
	account := &s.opts.Toden
	switch {
	case account.NotApproved:
		return http.StatusForbidden, "business_not_approved"
	case slices.Contains(account.ForeignRequests, c.RequestID):
		return http.StatusForbidden, "Forbidden"
	case account.AllowedIDTypes != nil && !slices.Contains(account.AllowedIDTypes, c.IDType):
		return http.StatusForbidden, "id_type_not_allowed"
	case c.MediaIDs == nil && (c.Country != "NG" || imagelessTypes[c.IDType] == ""):
		return http.StatusUnprocessableEntity, "missing_documents"
	case account.Credit != 0 && len(s.checks.all) >= account.Credit:
		return http.StatusPaymentRequired, "Insufficient credit"
	}
	return 0, ""
}

func (s *Server) showStatus(x *exchange) {
	v := s.checks.byID[x.request.PathValue("id")]
	if v == nil {
		refuseAsToden(x, http.StatusNotFound, "There is no such verification.")
		return
	}
	body := v.describe(v.stageAt(x.now))
	body["createdAt"] = timestamp(v.stages[0].at)
	x.reply(http.StatusOK, body)
}
