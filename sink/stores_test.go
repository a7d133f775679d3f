package sink_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func refuse(w http.ResponseWriter, r *http.Request, status int, code string) bool {
	_, _ = io.Copy(io.Discard, r.Body)
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
	return true
}

func isUpload(r *http.Request) bool { return r.Method == http.MethodPut }

func TestAStoresQuirksFailNoPublish(t *testing.T) {
	for _, c := range []struct {
		name    string
		refuses func(r *http.Request) bool
		times   int64 // 0 for every time
		status  int
		code    string
	}{
		{"no quoted If-Match", func(r *http.Request) bool { return strings.HasPrefix(r.Header.Get("If-Match"), `"`) }, 0, 412, "PreconditionFailed"},
		{"no conditions", func(r *http.Request) bool { return r.Header.Get("If-Match")+r.Header.Get("If-None-Match") != "" }, 0, 501, "NotImplemented"},
		{"a conflict", isCommit, 1, 409, "ConditionalRequestConflict"},
		{"slow down", isCommit, 3, 503, "SlowDown"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, newTarget(t, "jsonl+s3"))
			var refused atomic.Int64
			throughProxy(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
				if !c.refuses(r) || c.times > 0 && refused.Load() == c.times {
					return false
				}
				refused.Add(1)
				return refuse(w, r, c.status, c.code)
			})
			for _, night := range []string{"1", "2"} {
				w.put("calls", `{"id":"k","v":`+night+`}`)
				equal(t, "notes", w.publish().Notes, nil)
				w.holds("calls", row{"id": "k", "v": night})
			}
			w.noStrays()
			equal(t, "the quirk was met", refused.Load() >= max(c.times, 1), true)
		})
	}
}

func TestEveryUploadHasTheChecksumThatObjectLockWants(t *testing.T) {
	w := newWorld(t, newTarget(t, "jsonl+s3"))
	var parts atomic.Int64
	throughProxy(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		if r.URL.Query().Has("partNumber") {
			parts.Add(1)
		}
		return isUpload(r) && r.Header.Get("Content-MD5") == "" && refuse(w, r, http.StatusBadRequest, "InvalidRequest")
	})
	w.put("contacts")
	w.put("calls", `{"id":"k","v":"`+strings.Repeat("x", 9<<20)+`"}`)
	w.publish()
	equal(t, "calls", len(w.live("calls")), 1)
	w.holds("contacts")
	equal(t, "parts", parts.Load(), 2)
}

func TestKeepSaysWhenVersioningKeepsWhatItRemoved(t *testing.T) {
	w := newWorld(t, newTarget(t, "jsonl+s3"))
	check(s3Client(t).EnableVersioning(t.Context(), w.bucket()))
	w.put("calls", `{"id":"k"}`)
	w.Open.Keep = 1
	equal(t, "notes while nothing was removed", w.publish().Notes, nil)
	w.notesSay(w.publish(), "NoncurrentVersionExpiration")

	throughProxy(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		return r.URL.Query().Has("versioning") && refuse(w, r, http.StatusForbidden, "AccessDenied")
	})
	w.notesSay(w.publish(), "NoncurrentVersionExpiration")
}

func TestEachParquetTableHasAPrefixOfItsOwnInABucket(t *testing.T) {
	forEach(t, []string{"parquet", "parquet+s3"}, func(w *world) {
		w.put("calls", `{"id":"k"}`)
		w.Open.Changes = true
		m := w.publish().Manifest
		want := m.Run + "/calls/calls.parquet"
		if w.dir != "" {
			want = m.Run + "/calls.parquet"
		}
		equal(w, "file", m.Streams["calls"].File, want)
		equal(w, "change feed", m.Streams["calls"].Changes, m.Run+"/calls.changes.jsonl")
	})
}

func TestAnAWSProfileIsFollowedOrRefusedByName(t *testing.T) {
	key, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
	tokenService := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("RoleArn") != "the-role" || !strings.Contains(r.Header.Get("Authorization"), "Credential=source-key/") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, `<AssumeRoleResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleResult><Credentials>
			<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><Expiration>2100-01-01T00:00:00Z</Expiration>
			</Credentials></AssumeRoleResult></AssumeRoleResponse>`, key, secret)
	}))
	defer tokenService.Close()
	keys := "aws_access_key_id = " + key + "\naws_secret_access_key = " + secret + "\n"
	const role = "role_arn = the-role\nsource_profile = source\n"

	for _, c := range []struct{ name, settings, refusal string }{
		{"keys", keys, ""},
		{"a role", role, ""},
		{"no keys", "", `"mine" has no keys`},
		{"a role with a second factor", role + "mfa_serial = device\n", "role_arn with mfa_serial"},
		{"a role with no source", "role_arn = the-role\n", "without a source_profile"},
		{"a section of services", keys + "services = elsewhere\n", "cannot follow services"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, newTarget(t, "jsonl+s3"))
			w.put("calls", `{"id":"k"}`)
			var guessedRegion atomic.Bool
			throughProxy(t, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) bool {
				if r.URL.Query().Has("location") {
					guessedRegion.Store(true)
				}
				return false
			})
			place := "[profile mine]\nregion = " + os.Getenv("AWS_REGION") + "\nendpoint_url = " + os.Getenv("AWS_ENDPOINT_URL") + "\n"
			for variable, content := range map[string]string{
				"AWS_CONFIG_FILE":             place + c.settings,
				"AWS_SHARED_CREDENTIALS_FILE": "[source]\naws_access_key_id = source-key\naws_secret_access_key = source-secret\n",
			} {
				path := filepath.Join(t.TempDir(), "settings")
				check(os.WriteFile(path, []byte(content), 0o600))
				t.Setenv(variable, path)
			}
			withoutS3Credentials(t)
			for _, name := range []string{"AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL"} {
				t.Setenv(name, "")
			}
			t.Setenv("AWS_PROFILE", "mine")
			t.Setenv("AWS_ENDPOINT_URL_STS", tokenService.URL)

			if c.refusal != "" {
				w.refuses(c.refusal)
				return
			}
			equal(t, "run", w.publish().Manifest.Run, w.manifest().Run)
			equal(t, "the region was asked for", guessedRegion.Load(), false)
		})
	}
}
