//go:build linux

package deploy_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
)

const odyKey = "ody_live_deploy"

func serveOdy(t *testing.T, contacts int) (ody *sandbox.Server, url string) {
	ody = sandbox.New(sandbox.Options{Contacts: contacts, Conversations: 20, Calls: 20, Key: odyKey})
	server := httptest.NewServer(ody)
	t.Cleanup(server.Close)
	return ody, server.URL
}

// holdPage leaves the nth request for contacts unanswered until its client has gone, and closes held when it arrives.
func holdPage(ody *sandbox.Server, n int32) (held <-chan struct{}) {
	var pages atomic.Int32
	arrived := make(chan struct{})
	ody.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/contacts") && pages.Add(1) == n {
			close(arrived)
			<-r.Context().Done()
		}
		next.ServeHTTP(w, r)
	})
	return arrived
}

// startUntil starts a command and waits for an event, which must come before its end. It returns a channel for that end.
func startUntil(t *testing.T, cmd *exec.Cmd, event <-chan struct{}) (ended <-chan error) {
	t.Helper()
	var log strings.Builder
	cmd.Stdout, cmd.Stderr = &log, &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	result := make(chan error, 1)
	go func() { result <- cmd.Wait() }()
	select {
	case <-event:
	case err := <-result:
		t.Fatalf("%s ended early: %v\n%s", cmd, err, &log)
	}
	return result
}

// published reads a stream's file by the manifest, since Wine makes no link named latest.
func published(t *testing.T, destination, stream string) string {
	t.Helper()
	return readFile(t, destination, gjson.Get(readFile(t, destination, "manifest.json"), "streams."+stream+".file").Str)
}

func wantContacts(t *testing.T, destination string, ody *sandbox.Server) {
	t.Helper()
	got := strings.Split(strings.TrimSpace(published(t, destination, sandbox.Contacts)), "\n")
	if want := slices.Sorted(maps.Values(ody.Truth(sandbox.Contacts))); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		t.Errorf("the %d contacts exported are not the workspace's %d", len(got), len(want))
	}
}
