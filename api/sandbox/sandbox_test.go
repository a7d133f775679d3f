package sandbox_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
)

const (
	odyKey   = "ody_live_abc"
	todenKey = "sk_live_abc"
)

// caller is a sandbox with a plain client in front of it.
type caller struct {
	*sandbox.Server
	t      *testing.T
	client *http.Client
	origin string
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (r reply) field(path string) string { return gjson.Get(r.body, path).String() }

func inMemory(t *testing.T, opts sandbox.Options) caller {
	server := sandbox.New(opts)
	return caller{server, t, &http.Client{Transport: server.Transport()}, "http://127.0.0.1"}
}

func overHTTP(t *testing.T, opts sandbox.Options) caller {
	server := sandbox.New(opts)
	listener := httptest.NewServer(server)
	t.Cleanup(listener.Close)
	return caller{server, t, listener.Client(), listener.URL}
}

func inVirtualTime(t *testing.T, opts sandbox.Options, test func(*testing.T, caller)) {
	synctest.Test(t, func(t *testing.T) { test(t, inMemory(t, opts)) })
}

// try posts the body, or gets if it is empty. Headers come as name and value in turn.
func (c caller) try(path, body string, headers ...string) (reply, error) {
	method, key := http.MethodGet, odyKey
	if body != "" {
		method = http.MethodPost
	}
	if strings.HasPrefix(path, "/api/") {
		key = todenKey
	}
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.origin+path, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(text)}, err
}

func (c caller) call(path, body string, headers ...string) reply {
	c.t.Helper()
	r, err := c.try(path, body, headers...)
	if err != nil {
		c.t.Fatalf("%s: %v", path, err)
	}
	return r
}

func (c caller) get(route string, headers ...string) reply {
	c.t.Helper()
	return c.call("/v1/api/"+route, "", headers...)
}

func (c caller) after(page reply, route string) reply {
	c.t.Helper()
	return c.get(route + "&cursor=" + url.QueryEscape(page.field("nextCursor")))
}

// sweep pages through a stream and returns its records by id.
func (c caller) sweep(stream string) map[string]string {
	c.t.Helper()
	records, route := map[string]string{}, stream+"?limit=100"
	for page := c.get(route); ; page = c.after(page, route) {
		if page.status != http.StatusOK || !gjson.Valid(page.body) {
			c.t.Fatalf("%s: %d %s", stream, page.status, page.body)
		}
		for _, record := range gjson.Get(page.body, stream).Array() {
			id := record.Get("id").String()
			equal(c.t, "earlier copy of "+id, records[id], "")
			records[id] = record.Raw
		}
		if page.field("nextCursor") == "" {
			return records
		}
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
