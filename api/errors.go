package api

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"odysync/internal/secret"
)

// The kinds of failure that callers tell apart, with errors.Is.
var (
	// ErrRefused will not pass by itself: a key, a scope, a precondition or credit.
	ErrRefused = errors.New("the API refused")
	// ErrUnavailable is worth another run: the network, 5xx, or a rate limit that does not lift.
	ErrUnavailable = errors.New("the API is unavailable")
	// ErrMalformed is a 2xx reply that is not what the route promises.
	ErrMalformed = errors.New("malformed reply")
	// ErrOversized is a malformed reply that is not worth asking for again.
	ErrOversized = errors.New("the reply is too large")
	// ErrOutOfTime means that --max-duration has passed, or would pass during a wait.
	ErrOutOfTime = errors.New("--max-duration leaves no more time")
)

// Error is a failed attempt. It holds no secret.
type Error struct {
	Vendor    string
	Status    int // 0 if no reply came
	Code      string
	Message   string
	RequestID string
	Remedy    string
	// ThisRequestOnly marks what looks like a refusal or an outage, but says nothing of other requests.
	ThisRequestOnly bool

	what     string
	kind     error
	retried  bool
	location string // where a redirect leads; it may be signed, so it is never shown
}

func (e *Error) Unwrap() error { return e.kind }

func (e *Error) Error() string {
	return strings.TrimSuffix(e.Cause()+": "+e.Remedy, ": ")
}

// Cause is the error without its remedy.
func (e *Error) Cause() string {
	detail := "request " + e.RequestID
	if e.Status != 0 {
		detail = strings.TrimSpace(fmt.Sprint(e.Status, " ", e.Code)) + ", " + detail
	}
	return strings.TrimSuffix(fmt.Sprintf("%s %s (%s): %s", e.Vendor, e.what, detail, strings.TrimSuffix(e.Message, ".")), ": ")
}

// StatusOf is the HTTP status behind err, or 0.
func StatusOf(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Status
	}
	return 0
}

// Declined reports whether a status proves that its request had no effect. A proxy
// answers 408 or 499 when it has stopped waiting, and the API may have gone on.
func Declined(status int) bool {
	const clientClosedRequest = 499
	return status/100 == 4 && status != http.StatusRequestTimeout && status != clientClosedRequest
}

func (e *Error) classify(retried bool) {
	e.retried = retried || e.Status == http.StatusTooManyRequests
	switch status := e.Status; {
	case status == http.StatusUnauthorized:
		e.what, e.kind = "refused the key", ErrRefused
	case status == http.StatusPaymentRequired, status == http.StatusForbidden, status == http.StatusConflict:
		e.what, e.kind = "refused the request", ErrRefused
	case status >= http.StatusBadRequest && !Declined(status), e.retried:
		e.what, e.kind, e.Remedy = "failed", ErrUnavailable, "run again later"
	case status >= http.StatusBadRequest:
		e.what = "rejected the request"
	default:
		e.what, e.Remedy = "redirected the request", "odysync follows no redirect, which could take the key elsewhere, so check the URL"
	}
}

// scrub cleans what the server wrote, which may echo what we sent.
func (e *Error) scrub(secrets []string) {
	for _, text := range []*string{&e.Code, &e.Message, &e.RequestID} {
		*text = fmt.Sprintf("%.300s", secret.Hide(*text, secrets...))
	}
}
