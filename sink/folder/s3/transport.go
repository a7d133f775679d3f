package s3

import (
	"context"
	"io"
	"net/http"
	"time"
)

const (
	// requestTimeout ends a request whose body stalls. It is ample for one part on a slow line.
	requestTimeout = 10 * time.Minute
	// busyPause is added to the library's own wait between attempts, which is under a second.
	busyPause = 2 * time.Second
	attempts  = 8
)

// transport bounds each request, and waits after a reply that asks for that.
// The library has a setting for neither.
type transport struct{ next http.RoundTripper }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.ContentLength < 0 { // a whole file of any size
		return t.next.RoundTrip(request)
	}
	ctx, cancel := context.WithTimeout(request.Context(), requestTimeout)
	reply, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	reply.Body = cancellingBody{reply.Body, cancel}
	switch reply.StatusCode {
	case http.StatusServiceUnavailable, http.StatusTooManyRequests, http.StatusConflict:
		select {
		case <-time.After(busyPause):
		case <-ctx.Done():
		}
	}
	return reply, nil
}

type cancellingBody struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b cancellingBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}
