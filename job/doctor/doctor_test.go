package doctor_test

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"odysync/api"
	"odysync/api/ody"
	"odysync/api/sandbox"
	"odysync/job/doctor"
	"odysync/record"
)

func examine(t *testing.T, server *sandbox.Server, reader *record.Reader, search ...string) (findings string, err error) {
	var text strings.Builder
	checkup := doctor.Checkup{
		Client: ody.New(api.Config{
			Origin: "http://localhost", Key: "ody_live_0123456789abcdef", Transport: server.Transport(),
			Concurrency: 32, Reserve: 10, Timeout: 30 * time.Second,
		}),
		Streams: record.StreamNames(), Search: search, Reader: reader, State: filepath.Join(t.TempDir(), "odysync.db"),
		Tell: func(verdict doctor.Verdict, subject, finding string) { fmt.Fprintln(&text, verdict, subject, finding) },
	}
	err = checkup.Run(t.Context())
	return text.String(), err
}

// ignoring makes the sandbox ignore a query parameter.
func ignoring(parameter string) func(*sandbox.Server) {
	return func(s *sandbox.Server) {
		s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			query := r.URL.Query()
			query.Del(parameter)
			r.URL.RawQuery = query.Encode()
			next.ServeHTTP(w, r)
		})
	}
}

// callsApart lists 200 calls, each a step later than the one below it.
func callsApart(step time.Duration) func(*sandbox.Server) {
	return func(s *sandbox.Server) {
		for i := range 200 {
			s.Put(sandbox.Calls, fmt.Sprintf(`{"id":"c%d","at":%q}`, i, time.Now().Add(time.Duration(i)*step).Format(time.RFC3339)))
		}
	}
}

func TestEachWayThatOdyMayTurnOut(t *testing.T) {
	type options = sandbox.Options
	limit := func(requests int, headers sandbox.QuotaHeaders) options {
		return options{RateLimit: sandbox.RateLimit{Requests: requests, Window: 15 * time.Minute, Headers: headers}}
	}
	for _, test := range []struct {
		name    string
		options options
		prepare func(*sandbox.Server)
		search  []string
		want    string
		fails   bool
	}{
		{name: "a missing scope", options: options{Scopes: []string{"contacts:read", "conversations:read", "messages:read"}}, want: `FAIL calls .*calls:read(?s).*ok threads`, fails: true},
		{name: "small pages", options: options{PageSize: 50}, want: `a page holds 50 of the 200 asked for`},
		{name: "an ignored cursor", prepare: ignoring("cursor"), want: `FAIL contacts the cursor leads back`, fails: true},
		{name: "records without ids", prepare: func(s *sandbox.Server) { s.AddField(sandbox.Contacts, "id", "null") }, want: `warn contacts 200 records have no id`},
		{name: "few calls a day", prepare: callsApart(time.Hour), want: `ok calls .*span 199 hours.*\nwarn calls .*exit 4, once`},
		{name: "many calls a day", prepare: callsApart(time.Minute), want: `warn calls .*span only 3h19m.*--streams calls`},
		{name: "calls oldest first", prepare: callsApart(-time.Hour), want: `FAIL calls the list is oldest first`, fails: true},
		{name: "calls in no order", prepare: callsApart(0), want: `warn calls no field shows`},
		{name: "hits under results", options: options{SearchKey: "results"}, search: []string{"a"}, want: `ok messages .*under "results"`},
		{name: "an empty search", options: options{SearchWithoutQuery: sandbox.SearchEmpty}, want: `ok messages search needs a term`},
		{name: "a search for all", options: options{SearchWithoutQuery: sandbox.SearchAll}, want: `warn messages the search stops at 100`},
		{name: "an ignored term", options: options{SearchWithoutQuery: sandbox.SearchAll}, prepare: ignoring("q"), search: []string{"a"}, want: `FAIL messages .*ignore the parameter q`, fails: true},
		{name: "an unknown term", prepare: ignoring("q"), want: `warn messages --search would not work`},
		{name: "no route for threads", options: options{NoThreadRoute: true}, want: `warn threads .*will be skipped`},
		{name: "capped threads", options: options{ThreadLength: 5, ThreadCap: 2, ThreadCapSign: "hasMore"}, want: `warn threads .*more messages`},
		{name: "no quota headers", options: limit(100, sandbox.QuotaNone), want: `warn quota`},
		{name: "older quota headers", options: limit(100, sandbox.QuotaEpoch), want: `ok quota X-RateLimit-\* headers: 92 of 100`},
		{name: "a tight rate limit", options: limit(100, sandbox.QuotaSeconds), want: `at least 159 requests and 15m0s`},
		{name: "a spent rate limit", options: limit(3, sandbox.QuotaSeconds), want: `FAIL conversations .*rate limit is used up`, fails: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				test.options.Contacts, test.options.Conversations = 500, 150
				server := sandbox.New(test.options)
				if test.prepare != nil {
					test.prepare(server)
				}
				began := time.Now()
				findings, err := examine(t, server, nil, test.search...)
				if !regexp.MustCompile(test.want).MatchString(findings) || (err != nil) != test.fails || time.Since(began) > time.Minute {
					t.Errorf("want %q, got error %v after %s, and:\n%s", test.want, err, time.Since(began), findings)
				}
			})
		})
	}
}

func TestItTellsWhatIsMadeOfTheFields(t *testing.T) {
	for _, test := range []struct {
		name          string
		fields, media []string
		want          []string
	}{
		{name: "by the rules", want: []string{
			"ok calls a call's time: startedAt",
			"warn calls who a call is with: not found; if a field holds it, name that with --field phone=calls.FIELD",
			"ok calls links to files: recordingUrl",
			"ok calls other links, not downloaded unless named with --media: calls.blob",
		}},
		{name: "as the user says", fields: []string{"phone=calls.x1"}, media: []string{"calls.blob"}, want: []string{
			"ok calls who a call is with: x1",
			"ok calls links to files: blob, recordingUrl",
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			server := sandbox.New(sandbox.Options{})
			server.Put(sandbox.Calls, `{"id":"c1","startedAt":"2026-01-02T03:04:05Z","x1":"+15125550100",`+
				`"recordingUrl":"https://files.test/a.mp3?sig=PRIVATE","blob":"https://files.test/PRIVATE"}`)
			reader, err := record.NewReader(test.fields, test.media)
			if err != nil {
				t.Fatal(err)
			}
			findings, err := examine(t, server, reader)
			for _, want := range test.want {
				if err != nil || !strings.Contains(findings, want+"\n") {
					t.Errorf("want %q, got error %v and:\n%s", want, err, findings)
				}
			}
			if strings.Contains(findings, "PRIVATE") || strings.Contains(findings, "5550100") {
				t.Errorf("a value shows:\n%s", findings)
			}
		})
	}
}

func TestARefusedKeyIsTriedOnce(t *testing.T) {
	server := sandbox.New(sandbox.Options{Key: "ody_live_another"})
	if _, err := examine(t, server, nil); !errors.Is(err, api.ErrRefused) || server.Requests() != 1 {
		t.Errorf("got %v after %d requests", err, server.Requests())
	}
}
