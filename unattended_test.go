package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"odysync/api/sandbox"
)

// hold lets the first page of contacts through, and answers the next in a way that leaves the client waiting.
func (s *site) hold(answer http.HandlerFunc) <-chan struct{} {
	held := make(chan struct{})
	announce := sync.OnceFunc(func() { close(held) })
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !strings.HasSuffix(r.URL.Path, "/contacts") || !r.URL.Query().Has("cursor") {
			next.ServeHTTP(w, r)
			return
		}
		announce()
		answer(w, r)
	})
	return held
}

func silence(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestSIGTERMStopsAndResumes(t *testing.T) {
	for _, test := range []struct {
		name   string
		answer http.HandlerFunc
	}{
		{"during a read", silence},
		{"during a 60 s wait", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "60")
			w.WriteHeader(http.StatusTooManyRequests)
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, sandbox.Options{Contacts: 600, Calls: 5})
			began := time.Now()
			p := s.start("export")
			if exit := p.signalAt(s.hold(test.answer), 100*time.Millisecond, syscall.SIGTERM); exit != 75 || time.Since(began) > 25*time.Second {
				t.Fatalf("exit %d after %s, want 75 before the wait is over\n%s", exit, time.Since(began), p.output())
			}
			if s.exported() != nil {
				t.Error("a run that a signal stopped has published")
			}
			s.Intercept(nil)
			if log := s.run(0, "export").stderr.String(); !strings.Contains(log, "resuming stream=contacts pages=1") {
				t.Errorf("did not resume:\n%s", log)
			}
			s.wantTruth(sandbox.Contacts)
		})
	}
}

func TestOneRunAtATime(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandbox.Options{Contacts: 600})
	held := s.hold(silence)
	first := s.start("export", "--streams", "contacts")
	<-held
	before := s.Requests()
	if second := s.run(75, "export"); s.Requests() != before || !strings.Contains(second.output(), "in use") {
		t.Errorf("the second run made %d requests and said:\n%s", s.Requests()-before, second.output())
	}
	patient := s.start("fetch", "--streams", "calls", "--lock-wait", "1m")
	if exit := first.signalAt(held, 200*time.Millisecond, syscall.SIGKILL); exit != -1 {
		t.Fatalf("the first run exited %d", exit)
	}
	if exit := patient.wait(); exit != 0 {
		t.Errorf("the run with --lock-wait exited %d\n%s", exit, patient.output())
	}
	s.Intercept(nil)
	s.run(0, "export")
	s.wantTruth(sandbox.Contacts)
}

func TestABadStateIsNamedAndLeftAlone(t *testing.T) {
	execute := func(path, script string) error {
		db := sqlx.MustOpen("sqlite3", path)
		defer func() { _ = db.Close() }()
		_, err := db.Exec(script)
		return err
	}
	for _, c := range []struct {
		name   string
		spoil  func(path string) error
		exit   int
		saying string
	}{
		{"not a database", func(path string) error { return os.WriteFile(path, []byte(strings.Repeat("to,body\n", 50)), 0o600) }, 2, "not an odysync state"},
		{"cut off", func(path string) error { return os.Truncate(path, 40000) }, 1, "damaged"},
		{"a bit flipped in a record", func(path string) error {
			return execute(path, `UPDATE bodies SET body = unhex(substr(hex(body), 1, 200) || 'FF' || substr(hex(body), 203))`)
		}, 1, "damaged"},
		{"another program's", func(path string) error {
			_ = os.Remove(path)
			return execute(path, `CREATE TABLE invoices (id)`)
		}, 2, "another program's"},
		{"from a newer release", func(path string) error { return execute(path, `PRAGMA user_version = 99`) }, 2, "newer release"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, sandbox.Options{Contacts: 600})
			s.run(0, "export")
			state := s.path("odysync.db")
			if err := c.spoil(state); err != nil {
				t.Fatal(err)
			}
			before, _ := os.ReadFile(state)
			if p := s.run(c.exit, "export"); !strings.Contains(p.output(), c.saying) || !strings.Contains(p.output(), "odysync.db") {
				t.Errorf("want the file's name and %q in:\n%s", c.saying, p.output())
			}
			if after, _ := os.ReadFile(state); len(after) < len(before) || c.exit == 2 && !bytes.Equal(after, before) {
				t.Error("the file was changed")
			}
			s.wantTruth(sandbox.Contacts)
		})
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandbox.Options{Contacts: 200})
	s.run(0, "export")
	s.Add(sandbox.Contacts, 20000)

	// Past the limit on a file's size, writes fail as they do on a full disk.
	limited := exec.Command("sh", "-c", `ulimit -f 2000; exec "$0" fetch`, binary)
	limited.Dir, limited.Env = s.dir, s.env
	output, _ := limited.CombinedOutput()
	if limited.ProcessState.ExitCode() != 1 || !bytes.Contains(output, []byte("free space")) {
		t.Fatalf("%s, want exit 1 and the remedy\n%s", limited.ProcessState, output)
	}
	s.run(0, "export")
	s.wantTruth(sandbox.Contacts)
}

func TestSecretsReachNoOutput(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandbox.Options{Contacts: 10, Conversations: 3, Calls: 3})
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !strings.HasSuffix(r.URL.Path, "/calls") {
			next.ServeHTTP(w, r)
			return
		}
		echo := r.Header.Get("Authorization")
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprintf(w, `{"error":{"code":%[1]q,"message":"\u001b[2J \u009b no calls:read for %[2]s","requestId":%[1]q}}`, echo, echo)
	})
	var output string
	for _, format := range []string{"text", "json"} {
		output += s.run(3, "export", "--log-format", format, "--summary-file", "summary", "--metrics-file", "metrics.prom",
			"--to", "jsonl:export", "--to", "postgres://user:MARKER@"+strings.TrimPrefix(s.url, "http://")+"/db?connect_timeout=1").output()
	}
	output += s.run(0, "status").output() + s.run(2, "export", "postgres://user:MARKER@localhost/db").output()
	if strings.Contains(output, "MARKER") || strings.ContainsAny(output, "\x1b\u009b\r") || !strings.Contains(output, "no calls:read") {
		t.Errorf("want Ody's message, without secrets and control characters:\n%q", output)
	}
	err := filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte("MARKER")) {
			t.Errorf("%s holds a secret", path)
		}
		info, _ := os.Stat(path)
		if private := strings.Contains(path, "export") || strings.Contains(entry.Name(), "odysync.db"); private && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to others: %s", path, info.Mode())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
