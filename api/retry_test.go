package api_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"odysync/api"
	"odysync/api/ody"
	"odysync/api/sandbox"
)

func TestAProxysTimeoutIsRetriedOnReadsAlone(t *testing.T) {
	for _, status := range []int{http.StatusRequestTimeout, 520, 522, 524} {
		inVirtualTime(t, fmt.Sprint(status), func(t *testing.T) {
			server := sandbox.New(sandbox.Options{})
			server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if server.Requests() == 2 {
					next.ServeHTTP(w, r)
				} else {
					w.WriteHeader(status)
				}
			})
			client := connect(server, 10)
			if _, err := burst(t.Context(), client, 1); err != nil {
				t.Errorf("the read failed: %v", err)
			}
			_, err := client.Send(t.Context(), "key", api.Request{Body: []byte("{}")})
			if api.StatusOf(err) != status || server.Requests() != 3 {
				t.Errorf("%d requests, want two for the read and one for the send: %v", server.Requests(), err)
			}
		})
	}
}

// firstGoesSilent is a listener whose first connection drops what it is to send, once told to.
type firstGoesSilent struct {
	net.Listener
	silent   atomic.Bool
	accepted atomic.Int32
}

func (l *firstGoesSilent) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil && l.accepted.Add(1) == 1 {
		conn = silentConn{conn, &l.silent}
	}
	return conn, err
}

type silentConn struct {
	net.Conn
	silent *atomic.Bool
}

func (c silentConn) Write(p []byte) (int, error) {
	if c.silent.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestASilentHTTP2ConnectionIsReplaced(t *testing.T) {
	server := httptest.NewUnstartedServer(sandbox.New(sandbox.Options{}))
	listener := &firstGoesSilent{Listener: server.Listener}
	server.Listener, server.EnableHTTP2 = listener, true
	server.StartTLS()
	defer server.Close()

	client := ody.New(api.Config{Origin: server.URL, Key: "ody_live_0123456789abcdef", Concurrency: 1, Timeout: time.Second, Retries: 3})
	client.Transport.(*http.Transport).TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig
	for _, silent := range []bool{false, true} {
		listener.silent.Store(silent)
		if _, err := burst(t.Context(), client, 1); err != nil {
			t.Fatal(err)
		}
	}
	if listener.accepted.Load() < 2 {
		t.Error("the first connection was never replaced")
	}
}
