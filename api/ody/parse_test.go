package ody

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"odysync/record"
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

func parse(name string, body []byte) (Page, error) {
	stream, _ := record.StreamNamed(name)
	return parsePage(stream, body)
}

// Ids are stored, so the way in which they are made can never change.
func TestIDs(t *testing.T) {
	for _, c := range []struct{ name, record, want string }{
		{"text", `{"a":{"id":"inner"},"id":"caf\u00e9","id":"second"}`, "café"},
		{"a long number", `{"id":9007199254740993}`, "9007199254740993"},
		{"half a character", `{"id":"\ud83d"}`, `\\ud83d`},
		{"a stray byte", "{\"id\":\"\xff\"}", `\xff`},
		{"none", `{}`, "sha256:44136fa355b3678a1146ad16f7e8649e"},
		{"another name", `{"contact_id":1,"call_id":2}`, "2"},
		{"one that two records share", `{"sid":"a","leg":1},{"sid":"a","leg":2}`, DigestID(record.Comparable([]byte(`{"leg":2,"sid":"a"}`)))},
	} {
		t.Run(c.name, func(t *testing.T) {
			page, err := parse(record.Calls, []byte(`{"calls":[`+c.record+`]}`))
			if err != nil || page.Records[len(page.Records)-1].ID != c.want {
				t.Errorf("got %q, want the id %q: %v", page.Records, c.want, err)
			}
		})
	}
}

func TestSurprisesAreErrors(t *testing.T) {
	for body, want := range surprises {
		if _, err := parse(record.Contacts, []byte(body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", body, err, want)
		}
	}
}

func TestSignsOfMore(t *testing.T) {
	for _, test := range []struct {
		name, body string
		want       bool
	}{
		{"no sign", `{"calls":[]}`, false},
		{"signs of the end", `{"calls":[],"nextCursor":null,"hasMore":false}`, false},
		{"a total that is reached", `{"calls":[{}],"total":1}`, false},
		{"a higher total", `{"calls":[{}],"total":2}`, true},
		{"a cursor", `{"calls":[],"nextCursor":"a"}`, true},
		{"a nested flag", `{"calls":[],"paging":{"has_more":true}}`, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			if page, err := parse(record.Calls, []byte(test.body)); err != nil || page.Capped != test.want {
				t.Errorf("%s: capped is %t: %v", test.body, page.Capped, err)
			}
		})
	}
}

func TestWhereSearchHitsAre(t *testing.T) {
	const unclear = -1
	for _, test := range []struct {
		name, body string
		want       int
	}{
		{"empty results", `{"results":[],"terms":["a"]}`, 0},
		{"a bare array", `[{}]`, 1},
		{"the one array with objects", `{"messages":[],"hits":[{},{}]}`, 2},
		{"results beside facets", `{"results":[{}],"facets":[{},{}]}`, 1},
		{"nested hits", `{"data":{"messages":[{}]},"extra":[]}`, 1},
		{"an unknown name", `{"found":[{}]}`, 1},
		{"a null hit", `{"results":[{},null]}`, unclear},
		{"only warnings", `{"warnings":[]}`, unclear},
		{"two arrays", `{"a":[{}],"b":[{}]}`, unclear},
		{"errors", `{"messages":[],"errors":[{}]}`, unclear},
		{"no array", `{}`, unclear},
	} {
		t.Run(test.name, func(t *testing.T) {
			if page, err := parse(record.Messages, []byte(test.body)); (err != nil) != (test.want == unclear) || len(page.Records) != max(test.want, 0) {
				t.Errorf("%s: %d hits, want %d: %v", test.body, len(page.Records), test.want, err)
			}
		})
	}
}

func TestAnErrorIsNoThread(t *testing.T) {
	for _, test := range []struct {
		name, body string
		isThread   bool
	}{
		{"an empty object", `{}`, false},
		{"an error envelope", `{"error":{"code":"internal"},"requestId":"r"}`, false},
		{"an error text", `{"error":"busy"}`, false},
		{"messages beside an error", `{"messages":[],"error":"undelivered"}`, true},
		{"a null error", `{"conversation":{},"error":null}`, true},
		{"an empty array", `[]`, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			if _, err := parseThread([]byte(test.body)); (err == nil) != test.isThread {
				t.Errorf("%s: %v", test.body, err)
			}
		})
	}
}

// Whatever is accepted must be what encoding/json also finds, with nothing dropped.
func FuzzReply(f *testing.F) {
	for body := range surprises {
		f.Add([]byte(body))
	}
	f.Add([]byte("{\"contacts\":[{\"id\":12,\n\"a\":[{}]},{\"id\":\"\\ud83d\"},{}],\"nextCursor\":\"\\u0041\"}"))
	f.Fuzz(func(t *testing.T, body []byte) {
		if thread, err := parseThread(bytes.Clone(body)); err == nil && (!json.Valid(body) || !isLine(thread)) {
			t.Fatalf("accepted as the thread %q", thread)
		}
		if hits, err := parse(record.Messages, bytes.Clone(body)); err == nil && !json.Valid(body) {
			t.Fatalf("accepted as %+v", hits)
		}
		page, err := parse(record.Contacts, bytes.Clone(body))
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
