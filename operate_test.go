package main

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
)

var operated = sandbox.Options{Contacts: 900, Conversations: 30, Calls: 20}

func (s *site) statusJSON(args ...string) gjson.Result {
	s.t.Helper()
	return gjson.Parse(s.run(0, append([]string{"status", "--json"}, args...)...).stdout.String())
}

// tree maps each file in the site's folder to its content.
func (s *site) tree() map[string]string {
	s.t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(s.dir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a folder has none
		files[path] = string(content)
		return err
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return files
}

func (s *site) refuseKey() {
	s.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusUnauthorized) })
}

func wantMatches(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("nothing matches %q in:\n%s", pattern, text)
		}
	}
}

func TestDoctorChangesNothingAndShowsNoData(t *testing.T) {
	t.Parallel()
	s := newSite(t, operated)
	s.env = append(s.env, "ODYSYNC_TO=jsonl:export,sqlite:tables/ody.db")
	s.AddField(sandbox.Contacts, "ada@example.com", "true")
	for range 2 { // before the first export, and after it
		before := s.tree()
		s.ResetCounters()
		output := s.run(0, "doctor").output()
		if !reflect.DeepEqual(s.tree(), before) || s.Requests() > 10 {
			t.Errorf("doctor changed files, or made many requests (%d)", s.Requests())
		}
		wantMatches(t, output, `contacts .*firstName`, `sqlite:tables/ody.db is writable`, `cost .*requests`)
		private := []string{odyKey, "ada@example.com"}
		for _, stream := range []string{sandbox.Contacts, sandbox.Conversations, sandbox.Calls} {
			for _, record := range s.Truth(stream) {
				for _, value := range gjson.GetMany(record, "id", "lastName", "email", "phone", "preview", "summary") {
					private = append(private, value.Str)
				}
			}
		}
		for _, value := range private {
			if len(value) > 3 && strings.Contains(output, value) {
				t.Fatalf("doctor shows %q:\n%s", value, output)
			}
		}
		s.run(0, "export", "--to=jsonl:export") // so that the next doctor has a layout to work out, and not to save
	}

	forecast := s.run(0, "doctor").output()
	s.ResetCounters()
	s.run(0, "export", "--full")
	wantMatches(t, forecast, fmt.Sprintf("about %d requests", s.Requests()))
}

func TestDoctorExitCodes(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name  string
		spoil func(*site)
		args  []string
		exit  int
		want  string
	}{
		{"no key", func(s *site) { s.env = s.env[1:] }, nil, 2, `FAIL +key +ODY_API_KEY is not set(?s).*ok +destination`},
		{"a wrong key", (*site).refuseKey, nil, 3, `FAIL +key .*check ODY_API_KEY`},
		{"an outage", func(s *site) { s.SetFaults(1, sandbox.Dropped) }, nil, 75, `FAIL +contacts .*check the network`},
		{"junk", func(s *site) { s.SetFaults(1, sandbox.HTMLPage) }, []string{"--retries=0"}, 1, `FAIL +calls .*cannot be used`},
		{"a lost state", func(s *site) { s.run(0, "export") }, []string{"--state=new.db"}, 2, `FAIL +destination .*--take-over`},
		{"a file in the way", func(s *site) { s.run(0, "export") }, []string{"--to=jsonl:odysync.db/out"}, 1, `FAIL +destination .*cannot write`},
		{"a state that is not one", func(s *site) { s.run(0, "export") }, []string{"--state=export/manifest.json"}, 2, `FAIL +state .*not an odysync state`},
		{"a forgotten rule", func(s *site) { s.run(0, "export", "--drop=contacts.email") }, nil, 2, `FAIL +publish .*--allow-unredacted`},
		{"a mistyped rule", func(s *site) { s.run(0, "export") }, []string{"--drop=contacts.emial"}, 2, `FAIL +publish .*matches no field`},
		{"mistyped monitors", func(*site) {}, []string{"--ping-url=x", "--metrics-file=no/m.prom"}, 2, `FAIL +monitoring .*--ping-url.*--metrics-file`},
		{"another workspace", func(s *site) {
			s.run(0, "export")
			s.env = newSite(s.t, sandbox.Options{Seed: 7, Contacts: 5}).env
		}, nil, 2, `FAIL +workspace .*--same-workspace`},
		{"a rotated key", func(s *site) {
			s.run(0, "export")
			s.env[0] += "2"
		}, nil, 0, `ok +workspace`},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, operated)
			test.spoil(s)
			wantMatches(t, s.run(test.exit, append([]string{"doctor"}, test.args...)...).stdout.String(), test.want)
		})
	}
}

func TestStatusAsAFreshnessCheck(t *testing.T) {
	t.Parallel()
	s := newSite(t, operated)
	s.run(2, "status")
	s.run(4, "status", "--max-age=26h")
	if files := s.tree(); len(files) != 1 {
		t.Errorf("status created files: %v", files)
	}
	s.run(0, "fetch", "--streams=calls")
	s.run(4, "status", "--max-age=26h")

	s.Add(sandbox.Calls, 300)
	s.run(4, "export")
	s.refuseKey()
	s.run(3, "export")
	s.env = nil
	s.run(4, "status", "--max-age=1ns")
	wantMatches(t, s.run(0, "status", "--max-age=26h").stdout.String(), `export .*exit 3: .*refused the key`, `calls +220 .* 1 +partial`)
	got := s.statusJSON().Get(`[last_good_export.exit_code,runs.#.exit_code,streams.#(name=="calls").holes.#,ledger]|@ugly`).Raw
	if want := `[4,[3,4,0],1,[]]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAFetchAndAPublishAreAGoodExport(t *testing.T) {
	t.Parallel()
	s := newSite(t, operated)
	s.run(0, "fetch")
	s.run(4, "status", "--max-age=2d")
	s.run(0, "publish")
	s.run(0, "status", "--max-age=2d")
}

func TestStatusAndBackupDuringARun(t *testing.T) {
	t.Parallel()
	s := newSite(t, operated)
	s.run(0, "export")
	s.Add(sandbox.Contacts, 7)
	var pages atomic.Int32
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if pages.Add(1) == 3 {
			<-r.Context().Done()
		}
		next.ServeHTTP(w, r)
	})
	export := s.start("export", "--streams=contacts", "--timeout=10m")
	for deadline := time.Now().Add(time.Minute); s.statusJSON().Get("streams.0.resume.pages").Int() != 2; {
		if time.Now().After(deadline) {
			t.Fatal("status never showed two pages")
		}
	}
	wantMatches(t, s.run(0, "status", "--to=jsonl:elsewhere").stdout.String(),
		`export .*running`, `contacts .*after page 2 \(400 records\)`, `jsonl:export .* 7 added, 0 changed`, `jsonl:elsewhere +never +987 added`)
	s.run(0, "backup", "backup.db")
	s.run(75, "restore", "backup.db", "--replace")
	if err := export.Process.Signal(syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	export.wait()

	s.run(2, "restore", "backup.db")
	s.run(2, "backup", "odysync.db")
	if err := os.Remove(s.path("odysync.db")); err != nil { // which leaves the killed run's -wal file behind
		t.Fatal(err)
	}
	s.run(0, "restore", "backup.db")
	s.ResetCounters()
	s.run(0, "export")
	s.wantTruth(sandbox.Contacts, sandbox.Conversations, sandbox.Calls, sandbox.Threads)
	if asked := s.Requests(sandbox.Contacts); asked > 4 {
		t.Errorf("the restored state asked for %d pages, so it did not resume", asked)
	}
	wantMatches(t, s.run(0, "status").stdout.String(), `export .*- +killed`, `jsonl:export .* nothing`)
}

func TestMonitorsHearOfEveryEnd(t *testing.T) {
	t.Parallel()
	s := newSite(t, operated)
	pings := make(chan string, 10)
	watchdog := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { pings <- r.URL.RequestURI() }))
	defer watchdog.Close()
	s.env = append(s.env, "ODYSYNC_METRICS_FILE=odysync.prom", "ODYSYNC_METRICS_NAME=acme", "ODYSYNC_PING_URL="+watchdog.URL+"/uuid?rid=1")
	metrics := func() string { return s.tree()[s.path("odysync.prom")] }
	lastSuccess := func() string { return regexp.MustCompile(`(?m)^odysync_last_success.*`).FindString(metrics()) }

	if s.run(0, "fetch", "--streams=calls"); lastSuccess() != "" {
		t.Errorf("a fetch passes for an export: %s", lastSuccess())
	}
	s.ResetCounters()
	s.FailNext(sandbox.Contacts, sandbox.Internal)
	s.run(0, "export")
	wantMatches(t, metrics(), `odysync_records{stream="contacts",workspace="acme"} 900\n`, `odysync_last_success_timestamp_seconds{workspace="acme"} \d\.\d+e\+09\n`,
		`odysync_last_run_retries{command="export",workspace="acme"} 1\n`, `odysync_last_exit_code{command="fetch",workspace="acme"} 0\n`,
		fmt.Sprintf(`odysync_last_run_requests{command="export",workspace="acme"} %d\n`, s.Requests()))
	good := lastSuccess()

	if s.run(2, "export", "--state=export/manifest.json"); lastSuccess() != good {
		t.Errorf("an unusable state lost the last success:\n%s", metrics())
	}
	if err := os.Remove(s.path("odysync.prom")); err != nil {
		t.Fatal(err)
	}
	s.refuseKey()
	if s.run(3, "export"); lastSuccess() != good {
		t.Errorf("a failed run does not tell the last success:\n%s", metrics())
	}
	wantMatches(t, metrics(), `odysync_last_exit_code{command="export",workspace="acme"} 3\n`)

	s.run(0, "backup", "backup.db")
	s.run(2, "backup", "export/manifest.json")
	wantMatches(t, metrics(), `odysync_last_exit_code{command="backup",workspace="acme"} 2\n`)

	close(pings)
	var got []string
	for ping := range pings {
		got = append(got, ping)
	}
	if want := []string{"/uuid?rid=1", "/uuid/fail?rid=1", "/uuid/fail?rid=1", "/uuid/fail?rid=1"}; !reflect.DeepEqual(got, want) {
		t.Errorf("pinged %q, want %q", got, want)
	}
}

func TestBrokenMonitorsFailNoExportAndLeakNoURL(t *testing.T) {
	t.Parallel()
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer silent.Close()
	rude := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer rude.Close()
	s := newSite(t, operated)
	for _, args := range [][]string{
		{"--ping-url=" + silent.URL + "/SECRET", "--pushgateway=" + strings.Replace(rude.URL, "//", "//SECRET:SECRET@", 1), "--metrics-file=no/such/folder"},
		{"--ping-url=SECRET%", "--pushgateway=" + s.url + "/SECRET", "--metrics-file=export/manifest.json"},
	} {
		output := s.run(0, append([]string{"export"}, args...)...).output()
		wantMatches(t, output, "could not report to --ping-url", "could not report to --pushgateway", "could not report to --metrics-file")
		if s.wantTruth(sandbox.Contacts); strings.Contains(output, "SECRET") {
			t.Errorf("a URL leaks:\n%s", output)
		}
	}
}

func TestEveryCommandHasAnExampleAndCompletes(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandbox.Options{})
	wantMatches(t, s.run(0, "completion", "bash").stdout.String(), "__complete")
	wantMatches(t, s.run(0, "--version").stdout.String(), `^odysync version \S+\n$`)
	offered := s.run(0, "__complete", "").stdout.String()
	wantMatches(t, offered, `(?m)^doctor\t`, `(?m)^export\t`)
	for line := range strings.Lines(offered) {
		if name, _, ok := strings.Cut(line, "\t"); ok && name != "help" && name != "completion" {
			wantMatches(t, s.run(0, name, "--help").stdout.String(), `Examples:\n.*odysync `+name)
		}
	}
}
