package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"odysync/api/sandbox"
)

const (
	idMarker      = "7391582" // starts every ID number
	webhookSecret = "whsec_MARKER0123456789"
)

var (
	sendArgs = []string{"send", "texts.csv", "--batch", "may", "--yes", "--report", "report.csv",
		"--template", "Text {{n}}", "--exclude", "exclude.txt", "--hours", hoursAround(time.Now())}
	verifyArgs = []string{"verify", "checks.csv", "--batch", "may", "--yes", "--report", "report.csv"}
)

// hoursAround is a part of the day in Austin, where area code 512 is, that lasts beyond any test.
func hoursAround(now time.Time) string {
	austin := now.In(time.FixedZone("CST", -6*60*60))
	return austin.Add(-3*time.Hour).Format("15:04") + "-" + austin.Add(6*time.Hour).Format("15:04")
}

// newListSite has a list of n texts, with two more to people who have opted out, one of n checks, and no rate limit.
func newListSite(t *testing.T, n int, options sandbox.Options) *site {
	t.Helper()
	options.Toden.RateLimit.Requests = -1
	s := newSite(t, options)
	s.env = append(s.env, "TODEN_API_KEY=sk_live_MARKER0123456789", "TODEN_WEBHOOK_SECRET="+webhookSecret, "XDG_CONFIG_HOME="+s.path("config"))
	texts, checks := "Mobile,n,SMS opt-out\n+15125559998,1,yes\n+15125559999,2,\n", "country,idType,idNumber,externalUserId,metadata.note\n"
	for i := range n {
		texts += fmt.Sprintf("+1512555%04d,%[1]d,\n", i)
		checks += fmt.Sprintf("NG,bvn,%s%04d,user-%[2]d,%s\n", idMarker, i, strings.Repeat("x", i*37%3000))
	}
	for name, list := range map[string]string{"texts.csv": texts, "checks.csv": checks, "exclude.txt": "+1 512 555 9999"} {
		if err := os.WriteFile(s.path(name), []byte(list), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

// holdingIDs names the files, besides the list itself, in whose bytes an ID number stands.
func (s *site) holdingIDs() (names []string) {
	paths, _ := filepath.Glob(s.path("*"))
	for _, path := range paths {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(idMarker)) && filepath.Base(path) != "checks.csv" {
			names = append(names, filepath.Base(path))
		}
	}
	return names
}

func (s *site) wantInReport(text string, times int) {
	s.t.Helper()
	if report, err := os.ReadFile(s.path("report.csv")); strings.Count(string(report), text) != times {
		s.t.Fatalf("want %q %d times in the report (%v):\n%s", text, times, err, report)
	}
}

func TestKillsAndFaultsSubmitEachRowOnce(t *testing.T) {
	const rows = 400
	for seed := range uint64(3) {
		for _, args := range [][]string{sendArgs, verifyArgs} {
			t.Run(fmt.Sprint(args[0], " seed ", seed), func(t *testing.T) {
				t.Parallel()
				random := rand.New(rand.NewPCG(seed, 0))
				s := newListSite(t, rows, sandbox.Options{Seed: seed, FaultRate: 0.1, Latency: 2 * time.Millisecond, RefuseReusedKey: true})
				effects := func() (subjects []string) {
					for _, text := range s.Deliveries() {
						subjects = append(subjects, text.To)
					}
					for _, check := range s.Charges() {
						subjects = append(subjects, check.ExternalUserID)
					}
					return slices.Sorted(slices.Values(subjects))
				}
				kills := 0
				for ; len(effects()) < rows-60; kills++ {
					p := s.start(append(args, "--concurrency", "8")...)
					if exit := p.signalAt(s.at(1+random.IntN(40), ""), time.Duration(random.IntN(4000))*time.Microsecond, syscall.SIGKILL); exit != -1 {
						break
					}
				}
				s.SetFaults(0)
				s.run(0, args...)
				s.wantInReport(",done,", rows)
				if all := effects(); len(all) != rows || len(slices.Compact(all)) != rows || kills < 5 {
					t.Errorf("%d effects for %d rows after %d kills", len(all), rows, kills)
				}
				if files := s.holdingIDs(); files != nil {
					t.Errorf("ID numbers remain in %v", files)
				}
			})
		}
	}
}

func TestAKillBeforeTheAnswerLeavesTheRowUnknown(t *testing.T) {
	t.Parallel()
	s := newListSite(t, 1, sandbox.Options{})
	taken := make(chan struct{})
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(w, r) // the reply stays in the server's buffer
		close(taken)
		<-r.Context().Done()
	})
	s.start(sendArgs...).signalAt(taken, 0, syscall.SIGKILL)
	s.Intercept(nil)
	s.run(0, append(sendArgs, "--dry-run")...)
	s.wantInReport(",unknown,", 1)
	s.run(0, sendArgs...)
	if len(s.Deliveries()) != 1 {
		t.Errorf("%d deliveries", len(s.Deliveries()))
	}
}

func TestTextsThatFoundNoServerStayPending(t *testing.T) {
	t.Parallel()
	s := newListSite(t, 5, sandbox.Options{})
	// A connection's own port is taken, and nothing listens on it.
	held, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = held.Close() }()
	s.run(75, append(sendArgs, "--retries", "0", "--ody-url", "http://"+held.LocalAddr().String())...)
	s.wantInReport(",pending,", 5)
}

// listen starts `odysync listen` and returns its URL.
func (s *site) listen() (*exec.Cmd, string) {
	s.t.Helper()
	listener := exec.CommandContext(s.t.Context(), binary, "listen", "--addr", "127.0.0.1:0")
	log, logErr := os.Create(s.path("listen.log"))
	listener.Dir, listener.Env, listener.Stderr = s.dir, s.env, log
	out, err := listener.StdoutPipe()
	if err := cmp.Or(logErr, err, listener.Start(), log.Close()); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = listener.Wait() })
	url, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		s.t.Fatal(err)
	}
	return listener, strings.TrimSpace(url)
}

// post delivers a webhook, after change has had its way with the request.
func (s *site) post(url string, hook sandbox.Webhook, secret string, want int, change func(*http.Request)) {
	s.t.Helper()
	request, err := hook.Request(s.t.Context(), url, secret)
	if err != nil {
		s.t.Error(err)
		return
	}
	if change != nil {
		change(request)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Error(err)
		return
	}
	if _ = response.Body.Close(); response.StatusCode != want {
		s.t.Errorf("%s got %d, want %d", hook.Delivery, response.StatusCode, want)
	}
}

func TestIDNumbersLeaveNoTrace(t *testing.T) {
	t.Parallel()
	s := newListSite(t, 300, sandbox.Options{})
	s.listen() // with the state held open, its log is not removed when verify ends
	output := s.run(0, append(verifyArgs, "--dry-run")...).output()

	s.SetFaults(0.2, sandbox.Internal)
	output += s.run(4, verifyArgs...).output()
	if !slices.Contains(s.holdingIDs(), "odysync.db") {
		t.Fatal("the bytes of unknown rows are not in the state")
	}
	s.SetFaults(0)
	s.run(0, verifyArgs...)
	if files := s.holdingIDs(); files != nil {
		t.Errorf("accepted ID numbers remain in %v", files)
	}

	for _, test := range []struct{ status, exit int }{
		{400, 4},
		{503, 75},
	} {
		s.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			body, _ := io.ReadAll(r.Body)
			w.WriteHeader(test.status)
			_, _ = fmt.Fprintf(w, `{"error":"bad","message":%q}`, body)
		})
		state := fmt.Sprint(test.status, ".db")
		output += s.run(test.exit, append(verifyArgs, "--state", state, "--allow-repeats", "--retries", "1")...).output()
		if files := slices.DeleteFunc(s.holdingIDs(), func(name string) bool { return name == "503.db" }); len(files) > 0 {
			t.Errorf("after a %d that echoes them, ID numbers stand in %v", test.status, files)
		}
	}
	if strings.Contains(output, idMarker) || !strings.Contains(output, "[hidden]") {
		t.Errorf("an ID number was shown, or none was echoed:\n%.3000s", output)
	}
}

func TestListenKeepsTheNewestEventWhateverTheOrder(t *testing.T) {
	t.Parallel()
	const rows = 12
	s := newListSite(t, rows, sandbox.Options{Toden: sandbox.TodenOptions{CheckTime: time.Hour}})
	listener, url := s.listen()
	s.run(0, verifyArgs...)
	for _, check := range s.Charges() {
		s.Review(check.VerificationID, "approved", "")
		s.Review(check.VerificationID, "in_review", "")
		s.Review(check.VerificationID, "declined", "document_blurry")
	}
	hooks := slices.Repeat(s.Webhooks(), 2)
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(hooks), func(i, j int) { hooks[i], hooks[j] = hooks[j], hooks[i] })
	for i, hook := range hooks {
		s.post(url, hook, webhookSecret, http.StatusOK, func(r *http.Request) {
			r.Header.Del([]string{"X-Myaza-Signature", "X-Myaza-Signature-V2"}[i%2])
		})
	}
	repeat := hooks[0]
	repeat.Body = fmt.Appendf(nil, `{"event":"verification.completed","createdAt":"2999-01-01T00:00:00Z","data":{"verificationId":%q,"status":"approved"}}`, repeat.VerificationID)
	s.post(url, repeat, webhookSecret, http.StatusOK, nil)
	repeat.Delivery = "another"
	s.post(url, repeat, "wrong", http.StatusUnauthorized, nil)
	s.post(url, repeat, webhookSecret, http.StatusUnauthorized, func(r *http.Request) { clear(r.Header) })
	s.post(url, repeat, webhookSecret, http.StatusMethodNotAllowed, func(r *http.Request) { r.Method = http.MethodPut })
	s.post(url, sandbox.Webhook{Body: make([]byte, 1<<20+1)}, webhookSecret, http.StatusRequestEntityTooLarge, nil)
	s.post(url, sandbox.Webhook{Body: []byte(`{"event":"credits.low","data":{}}`)}, webhookSecret, http.StatusOK, nil)
	_ = listener.Process.Kill() // what was acknowledged is on disk
	if files := s.holdingIDs(); files != nil {
		t.Errorf("ID numbers stand in %v", files)
	}

	s.run(0, verifyArgs...)
	s.wantInReport(",declined,document_blurry,", rows)
	if polls := s.Requests(sandbox.Status); polls > 0 {
		t.Errorf("%d polls for checks that had ended", polls)
	}
}

func TestAWebhookMayOvertakeItsSubmissionsAnswer(t *testing.T) {
	t.Parallel()
	s := newListSite(t, 1, sandbox.Options{})
	listener, url := s.listen()
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(w, r)
		s.Review(s.Charges()[0].VerificationID, "approved", "")
		for _, hook := range s.Webhooks() {
			s.post(url, hook, webhookSecret, http.StatusOK, nil)
		}
	})
	s.run(0, verifyArgs...)
	s.wantInReport(",approved,", 1)
	if err := cmp.Or(listener.Process.Signal(syscall.SIGTERM), listener.Wait()); err != nil {
		t.Errorf("a signal is listen's proper end: %v", err)
	}
}

func TestListenNeedsTheSecret(t *testing.T) {
	t.Parallel()
	if output := newSite(t, sandbox.Options{}).run(2, "listen", "--addr", "127.0.0.1:0").output(); !strings.Contains(output, "TODEN_WEBHOOK_SECRET") {
		t.Error(output)
	}
}
