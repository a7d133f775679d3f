package sink_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"odysync/sink"
)

// throughProxy puts a handler before the test server. It passes on what that does not answer.
func throughProxy(t *testing.T, intercept func(w http.ResponseWriter, r *http.Request, server http.Handler) bool) {
	server := httputil.NewSingleHostReverseProxy(must(url.Parse(os.Getenv("TEST_S3_ENDPOINT"))))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r, server) {
			server.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	t.Setenv("AWS_ENDPOINT_URL", proxy.URL)
}

func isCommit(r *http.Request) bool {
	return r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/export/manifest.json")
}

func TestAnUploadThatFailsAtPartThreeLeavesNoStrays(t *testing.T) {
	w := newWorld(t, newTarget(t, "jsonl+s3"))
	w.put("calls", `{"id":"k"}`)
	first := w.publish().Manifest
	for i := range 20 {
		w.put("contacts", fmt.Sprintf(`{"id":"c%d","v":"%s"}`, i, strings.Repeat("x", 1<<20)))
	}
	var broken atomic.Bool
	throughProxy(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		// The clearing up fails as well, as it would in an outage.
		if !broken.Load() || r.URL.Query().Get("partNumber") != "3" && r.Method != http.MethodDelete {
			return false
		}
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(http.StatusForbidden)
		return true
	})
	broken.Store(true)
	_, err := w.try()
	wantError(t, err, "check the credentials")
	equal(t, "run", w.manifest().Run, first.Run)

	broken.Store(false)
	w.publish()
	equal(t, "contacts", len(w.live("contacts")), 20)
	w.noStrays()
	uploads := must(s3Client(t).ListMultipartUploads(t.Context(), w.bucket(), "", "", "", "", 1000))
	equal(t, "unfinished uploads", len(uploads.Uploads), 0)
}

func TestACommitWhoseReplyIsLostStillCounts(t *testing.T) {
	w := newWorld(t, newTarget(t, "jsonl+s3"))
	w.put("calls", `{"id":"k"}`)
	var lost atomic.Bool
	throughProxy(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) bool {
		if !isCommit(r) || lost.Swap(true) {
			return false
		}
		server.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	})
	w.publish()
	w.holds("calls", row{"id": "k"})
	w.noStrays()
}

func TestACommitThatLandsLateFindsItsFiles(t *testing.T) {
	w := newWorld(t, newTarget(t, "jsonl+s3"))
	w.put("calls", `{"id":"k"}`)
	var late atomic.Pointer[http.Request]
	throughProxy(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) bool {
		if !isCommit(r) {
			return false
		}
		if first := late.Load(); first != nil {
			server.ServeHTTP(httptest.NewRecorder(), first)
			return false
		}
		first := r.Clone(t.Context())
		first.Body = io.NopCloser(bytes.NewReader(must(io.ReadAll(r.Body))))
		late.Store(first)
		w.WriteHeader(http.StatusBadRequest)
		return true
	})
	_, err := w.try()
	wantError(t, err, "400")
	_, err = w.try()
	wantError(t, err, sink.ErrOvertaken.Error())
	w.holds("calls", row{"id": "k"})

	t.Setenv("AWS_ENDPOINT_URL", os.Getenv("TEST_S3_ENDPOINT"))
	w.publish()
	w.noStrays()
}

func TestTwoStatesCannotBothCommitToABucket(t *testing.T) {
	to := newTarget(t, "jsonl+s3")
	slow, quick := newWorld(t, to), newWorld(t, to)
	slow.put("calls", `{"id":"slow"}`)
	quick.put("calls", `{"id":"quick"}`)
	var raced atomic.Bool
	throughProxy(t, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		if isCommit(r) && !raced.Swap(true) {
			must(quick.try())
		}
		return false
	})
	_, err := slow.try()
	equal(t, fmt.Sprint(err, " is ErrOvertaken"), errors.Is(err, sink.ErrOvertaken), true)
	quick.holds("calls", row{"id": "quick"})
}

func withoutS3Credentials(t *testing.T) {
	for _, name := range []string{"ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "WEB_IDENTITY_TOKEN_FILE", "CONTAINER_CREDENTIALS_RELATIVE_URI", "CONTAINER_CREDENTIALS_FULL_URI", "PROFILE"} {
		t.Setenv("AWS_"+name, "")
	}
}

func TestS3Credentials(t *testing.T) {
	w := newWorld(t, newTarget(t, "jsonl+s3"))
	w.put("calls", `{"id":"k"}`)
	keys := fmt.Sprintf(`<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>`, os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"))
	tokenService := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("WebIdentityToken") != "token" || r.FormValue("RoleArn") != "role" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleWithWebIdentityResult>
			<Credentials>%s<Expiration>2100-01-01T00:00:00Z</Expiration></Credentials>
			</AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`, keys)
	}))
	defer tokenService.Close()
	withoutS3Credentials(t)
	w.refuses("no S3 credentials")

	token := filepath.Join(t.TempDir(), "token")
	check(os.WriteFile(token, []byte("token"), 0o600))
	t.Setenv("AWS_ENDPOINT_URL_STS", tokenService.URL)
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", token)
	t.Setenv("AWS_ROLE_ARN", "role")
	equal(t, "run", w.publish().Manifest.Run, w.manifest().Run)
}
