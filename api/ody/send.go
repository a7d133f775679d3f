package ody

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"odysync/api"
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
	Replayed  bool // the key was used before, and this is the answer from then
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
	if err != nil {
		return Sent{}, err
	}
	sent := Sent{RequestID: reply.RequestID, Replayed: strings.EqualFold(reply.Header.Get("Idempotency-Replayed"), "true")}
	if body := bytes.TrimSpace(reply.Body); jsontext.Value(body).IsValid() {
		sent.ID = cmp.Or(textAt(body, "id"), textAt(body, "messageId"), textAt(body, "message", "id"), textAt(body, "data", "id"))
	}
	return sent, nil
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
