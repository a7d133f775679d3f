package main

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
)

// serveSandbox starts `odysync sandbox`, and returns it with its URL.
func (s *site) serveSandbox(t *testing.T, args ...string) (*process, string) {
	t.Helper()
	served := &process{Cmd: exec.CommandContext(t.Context(), binary, append([]string{"sandbox", "--addr", "127.0.0.1:0"}, args...)...)}
	served.Dir, served.Env, served.Stderr = s.dir, s.env, &served.stderr
	stdout, err := served.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := served.Start(); err != nil {
		t.Fatal(err)
	}
	url, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatalf("no URL: exit %d\n%s", served.wait(), served.output())
	}
	return served, strings.TrimSpace(url)
}

func TestSandboxSpeaksHTTP2OverTLS(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	served, url := s.serveSandbox(t, "--shape", "snake", "--play", "tls")
	t.Cleanup(func() { served.wait() })
	certificate, err := os.ReadFile(s.path("odysync-sandbox.pem"))
	trusted := x509.NewCertPool()
	if err != nil || !trusted.AppendCertsFromPEM(certificate) {
		t.Fatalf("no certificate: %v", err)
	}
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, ForceAttemptHTTP2: true}}
	get := func(url string) string {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		request.Header.Set("Authorization", "Bearer ody_test_x")
		response, err := client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err != nil || response.ProtoMajor != 2 {
			t.Fatalf("%s: %v", response.Proto, err)
		}
		return string(body)
	}
	if voicemail := get(gjson.Get(get(url+"/v1/api/calls"), "calls.0.voicemail").Str); !strings.HasPrefix(voicemail, "RIFF") {
		t.Errorf("the voicemail is %.100q", voicemail)
	}
}

func TestSandboxServesAWorkspaceUntilASignal(t *testing.T) {
	// The site's own sandbox is a twin of the command's, and is only asked for the truth.
	s := newSite(t, sandbox.Options{Seed: 7, Contacts: 450, Conversations: 20, Calls: 5, SequentialIDs: true})
	s.NextDay()
	s.Churn(0.01)
	served, url := s.serveSandbox(t, "--seed", "7", "--shape", "bulk",
		"--contacts", "450", "--conversations", "20", "--calls", "5", "--nights", "1", "--play", "sequential-ids,gzip")

	s.run(0, "export", "--ody-url", url)
	s.wantTruth(sandbox.Contacts, sandbox.Conversations, sandbox.Calls, sandbox.Threads)
	if s.Requests() > 0 {
		t.Error("the export read the twin")
	}

	if err := served.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if exit := served.wait(); exit != 0 || !strings.Contains(served.output(), "the sandbox stopped") {
		t.Errorf("exit %d\n%s", exit, served.output())
	}
}

func TestSandboxNamesAWrongSetting(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	for _, test := range []struct{ name, flag, want string }{
		// The port cannot be bound, so not even a broken check would open this machine to others.
		{"every address", "--addr=:99999", "only on loopback"},
		{"no port", "--addr=127.0.0.1", "such as 127.0.0.1:8700"},
		{"a port in use", "--addr=" + strings.TrimPrefix(s.url, "http://"), "choose another port"},
		{"an unknown way", "--play=gzipp", "did you mean gzip?"},
		{"an unknown shape", "--shape=round", "choose from flat"},
		{"over 100 percent", "--faults=101", "from 0 to 100"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if output := newSite(t, sandbox.Options{}).run(2, "sandbox", test.flag).output(); !strings.Contains(output, test.want) {
				t.Errorf("%s: want %q in:\n%s", test.flag, test.want, output)
			}
		})
	}
}
