// Package ody knows Ody's routes, envelopes and retry policy.
//
// Its rule: a reply that is not what we expect is an error that says so, never an empty result.
package ody

import (
	"cmp"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"odysync/api"
)

// Origin is where Ody's API lives.
const Origin = "https://api.ody.co"

// Client talks to Ody with one key.
type Client struct{ *api.Client }

// New returns a client that follows Ody's retry policy.
func New(config api.Config) *Client {
	return &Client{api.New(api.Vendor{
		Name: "Ody",
		Retried: []int{
			http.StatusInternalServerError,
			http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
		},
		// A proxy's own timeouts and failures. 520 to 524 are Cloudflare's.
		RetriedOnReads: []int{http.StatusRequestTimeout, 520, 521, 522, 523, 524},
		Describe:       describe,
	}, config)}
}

var remedies = map[int]string{
	http.StatusUnauthorized: "check ODY_API_KEY",
	http.StatusForbidden:    "give the key that scope in Ody",
	http.StatusConflict:     "put that right in Ody, then run again",
	http.StatusNotFound:     "check --ody-url, and run `odysync doctor`",
}

func describe(e *api.Error, body []byte) {
	var envelope struct {
		Error struct{ Code, Message, RequestID string }
	}
	// A proxy's HTML leaves only the status.
	_ = json.Unmarshal(body, &envelope, json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true))
	e.Code, e.Message = envelope.Error.Code, envelope.Error.Message
	e.RequestID = cmp.Or(envelope.Error.RequestID, e.RequestID)
	e.Remedy = cmp.Or(remedies[e.Status], e.Remedy)
}
