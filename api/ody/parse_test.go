package ody

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

var surprises = map[string]string{
	`{"data":[{"id":"1"}],"nextCursor":null}`:                   `no array "contacts", only the fields ["data" "nextCursor"]`,
	`{"contacts":null,"nextCursor":null}`:                       `no array "contacts"`,
	`[{"id":"1"}]`:                                              `no array "contacts"`,
	`{"contacts":[]}`:                                           "nextCursor",
	`{"contacts":[],"nextCursor":""}`:                           "nextCursor",
	`{"contacts":[],"nextCursor":false}`:                        "nextCursor",
	`{"contacts":[null],"nextCursor":null}`:                     "item 1",
	`{"contacts":[{"id":"1"}],"contacts":[],"nextCursor":null}`: "twice",
	`{"contacts":[],"nextCursor":null}{}`:                       "goes on",
	`{"contacts":[{"id":"1"}`:                                   "breaks off",
	`{"contacts":[{"name":secret}]}`:                            "invalid at byte",
}

func TestSurprisesAreErrors(t *testing.T) {
	for body, want := range surprises {
		if _, err := Contacts.parse([]byte(body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", body, err, want)
		}
	}
}

func TestSignsOfMore(t *testing.T) {
	for body, want := range map[string]bool{
		`{"calls":[]}`: false, `{"calls":[],"nextCursor":null,"hasMore":false}`: false,
		`{"calls":[{}],"total":1}`: false, `{"calls":[{}],"total":2}`: true,
		`{"calls":[],"nextCursor":"a"}`: true, `{"calls":[],"paging":{"has_more":true}}`: true,
	} {
		if page, err := Calls.parse([]byte(body)); err != nil || page.Capped != want {
			t.Errorf("%s: capped is %t: %v", body, page.Capped, err)
		}
	}
}

func TestWhereSearchHitsAre(t *testing.T) {
	const unclear = -1
	for body, want := range map[string]int{
		`{"results":[],"terms":["a"]}`: 0, `[{}]`: 1, `{"messages":[],"hits":[{},{}]}`: 2, `{"results":[{}],"facets":[{},{}]}`: 1,
		`{"data":{"messages":[{}]},"extra":[]}`: unclear, `{"warnings":[]}`: unclear, `{"a":[{}],"b":[{}]}`: unclear,
		`{"messages":[],"errors":[{}]}`: unclear, `{}`: unclear,
	} {
		if page, err := Search.parse([]byte(body)); (err != nil) != (want == unclear) || len(page.Records) != max(want, 0) {
			t.Errorf("%s: %d hits, want %d: %v", body, len(page.Records), want, err)
		}
	}
}

func TestAnErrorIsNoThread(t *testing.T) {
	for body, isThread := range map[string]bool{
		`{}`: false, `{"error":{"code":"internal"},"requestId":"r"}`: false, `{"error":"busy"}`: false,
		`{"messages":[],"error":"undelivered"}`: true, `{"conversation":{},"error":null}`: true, `[]`: true,
	} {
		if _, err := parseThread([]byte(body)); (err == nil) != isThread {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func TestLost(t *testing.T) {
	for _, c := range []struct{ now, last, earlier, want string }{
		{`{"m":[{"id":1,"s":"read"}]}`, `{"m":[{"id":1,"s":"sent"}],"tags":["a"]}`, ``, ``},
		{`{"m":[{"id":3}]}`, `{"m":[{"id":2}]}`, `{"m":[{"id":1},{"id":3}]}`, `{"m":[{"id":2},{"id":1}]}`},
		{`[{"id":1,"s":"b"},{"s":"ok"}]`, `[{"id":1,"s":"a"},{"id":1,"s":"b"},{"s":"ok"},{"s":"ok"}]`, ``, `[{"id":1,"s":"a"},{"s":"ok"}]`},
		{`{"c":{"m":[]}}`, `{"c":{"m":[{"text":"no id"}]}}`, `{"notes":[{"id":1}]}`, `{"c":{"m":[{"text":"no id"}]},"notes":[{"id":1}]}`},
		{`[{"id":2}]`, `[{"id":1},{"id":2}]`, ``, `[{"id":1}]`},
	} {
		if got := string(Thread{JSON: []byte(c.now)}.Lost(gjson.Parse(c.last), gjson.Parse(c.earlier))); got != c.want {
			t.Errorf("%s after %s and %s: lost %s, want %s", c.now, c.last, c.earlier, got, c.want)
		}
	}
}

// Whatever is accepted must be what encoding/json also finds, with nothing dropped.
func FuzzReply(f *testing.F) {
	for body := range surprises {
		f.Add([]byte(body))
	}
	f.Add([]byte("{\"contacts\":[{\"id\":12,\n\"a\":[{}]},{\"id\":\"\\ud83d\"},{}],\"nextCursor\":\"\\u0041\"}"))
	f.Fuzz(func(t *testing.T, body []byte) {
		if thread, err := parseThread(bytes.Clone(body)); err == nil {
			lost := Thread{JSON: []byte(`{}`)}.Lost(gjson.ParseBytes(thread.JSON))
			if !json.Valid(body) || !isLine(thread.JSON) || lost != nil && !isLine(lost) {
				t.Fatalf("thread %q, lost %q", thread.JSON, lost)
			}
		}
		if hits, err := Search.parse(bytes.Clone(body)); err == nil && !json.Valid(body) {
			t.Fatalf("accepted as %+v", hits)
		}
		page, err := Contacts.parse(bytes.Clone(body))
		if err != nil {
			return
		}
		var fields map[string]json.RawMessage
		var records []json.RawMessage
		if json.Unmarshal(body, &fields) != nil || json.Unmarshal(fields["contacts"], &records) != nil ||
			len(records) != len(page.Records) || (page.Next == "") != (string(fields["nextCursor"]) == "null") {
			t.Fatalf("accepted as %+v", page)
		}
		for i, r := range page.Records {
			if r.ID == "" || !utf8.ValidString(r.ID) || !isLine(r.JSON) || compact(r.JSON) != compact(records[i]) {
				t.Fatalf("record %d is %q: %q", i, r.ID, r.JSON)
			}
		}
	})
}

func isLine(text []byte) bool { return json.Valid(text) && !bytes.ContainsAny(text, "\r\n") }

func compact(text []byte) string {
	var out bytes.Buffer
	_ = json.Compact(&out, text)
	return out.String()
}
