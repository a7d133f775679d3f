package ody

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"odysync/api"
	"odysync/internal/secret"
	"odysync/record/rawjson"
)

// What Ody states of idempotency keys.
const (
	KeyLifetime = 24 * time.Hour
	LongestKey  = 200
)

// Message is the body of a send.
type Message struct {
	To   string `json:"to"`
	Body string `json:"body"`
}

// Sent is Ody's answer to a send.
type Sent struct {
	ID        string // empty if the reply names none
	RequestID string
	Replayed  bool   // the key was used before, and this is the answer from then
	Problem   string // an error that came with a status of success
}

// IsTestKey reports whether the key only simulates sends.
func IsTestKey(key string) bool { return strings.HasPrefix(key, "ody_test_") }

// Send posts r.Body, a Message, under an idempotency key, with r's hooks.
func (c *Client) Send(ctx context.Context, key string, r api.Request) (Sent, error) {
	r.Method, r.Path = http.MethodPost, "/v1/api/messages"
	r.Header = http.Header{"Idempotency-Key": {key}}
	// The reply's shape is not documented, so any will do but a proxy's page.
	r.Accept = func(reply *api.Reply) error {
		if bytes.HasPrefix(bytes.TrimSpace(reply.Body), []byte("<")) {
			return errors.New("it is a web page")
		}
		return nil
	}
	reply, err := c.Do(ctx, r)
	if failure, ok := errors.AsType[*api.Error](err); ok && mayBeAboutRecipient(failure) {
		failure.ThisRequestOnly, failure.Remedy = true, "look this recipient up in Ody"
	}
	if err != nil {
		return Sent{}, err
	}
	sent := Sent{RequestID: reply.RequestID, Replayed: strings.EqualFold(reply.Header.Get("Idempotency-Replayed"), "true")}
	if body := bytes.TrimSpace(reply.Body); jsontext.Value(body).IsValid() {
		sent.ID = cmp.Or(textAt(body, "id"), textAt(body, "messageId"), textAt(body, "message", "id"), textAt(body, "data", "id"))
		sent.Problem = fmt.Sprintf("%.300s", secret.Hide(problemIn(body), c.Key))
	}
	return sent, nil
}

// aboutWorkspace matches the two refusals that Ody's guide names, which would meet every text.
var aboutWorkspace = regexp.MustCompile(`(?i)\bscopes?\b|messages:send|no active (phone )?number|number to send from`)

// mayBeAboutRecipient is needed because Ody does not say how it refuses someone who has opted out.
func mayBeAboutRecipient(failure *api.Error) bool {
	return (failure.Status == http.StatusForbidden || failure.Status == http.StatusConflict) && !aboutWorkspace.MatchString(failure.Message)
}

// problemIn is what a reply says has gone wrong, or empty.
func problemIn(body []byte) string {
	for _, key := range []string{"error", "errors"} {
		if text := textAt(body, key); strings.Trim(text, "{}[] \t\r\n") != "" && text != "false" && text != "0" {
			return cmp.Or(textAt(body, key, "message"), textAt(body, key, "code"), text)
		}
	}
	if textAt(body, "ok") == "false" || textAt(body, "success") == "false" {
		return cmp.Or(textAt(body, "message"), "it did not succeed")
	}
	status := strings.ToLower(cmp.Or(textAt(body, "status"), textAt(body, "message", "status"), textAt(body, "data", "status")))
	if slices.Contains([]string{"failed", "rejected", "undelivered", "blocked", "error"}, status) {
		return "its status is " + status
	}
	return ""
}

// textAt is the value under a path of keys, and empty if that is null or missing.
func textAt(value []byte, path ...string) string {
	if len(path) == 0 && rawjson.Kind(value) != 'n' {
		return string(rawjson.Text(value))
	}
	for key, member := range rawjson.Members(value) {
		if string(rawjson.Text(key)) == path[0] {
			return textAt(member, path[1:]...)
		}
	}
	return ""
}
