package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
)

// Transport reaches the sandbox without a socket, whatever host a request
// names, so it works inside a testing/synctest bubble. As over a network, the
// request's context also ends the reading of the body, and a dropped connection
// or a body shorter than promised is an error.
func (s *Server) Transport() http.RoundTripper { return transport{s} }

type transport struct{ handler http.Handler }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, hangUp := context.WithCancel(r.Context())
	received, err := receive(ctx, r)
	if err != nil {
		hangUp()
		return nil, err
	}
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
	w := &wire{header: http.Header{}, body: writer, head: make(chan *http.Response, 1)}
	go w.serve(t.handler, received)

	select {
	case response := <-w.head:
		if response != nil && ctx.Err() == nil {
			response.Request, response.Body = r, replyBody{reader, hangUp}
			return response, nil
		}
	case <-ctx.Done():
	}
	defer hangUp()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, io.EOF
}

// receive returns the request as a server would see it.
func receive(ctx context.Context, r *http.Request) (*http.Request, error) {
	var payload []byte
	var err error
	if r.Body != nil {
		payload, err = io.ReadAll(r.Body)
		_ = r.Body.Close()
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	received := r.Clone(ctx)
	received.Body = io.NopCloser(bytes.NewReader(payload))
	return received, err
}

type replyBody struct {
	io.Reader
	hangUp func()
}

func (b replyBody) Close() error {
	b.hangUp()
	return nil
}

// wire is the server's end of one request.
type wire struct {
	header  http.Header
	head    chan *http.Response // closed with nothing in it if the connection drops first
	body    *io.PipeWriter
	started bool
	owed    int64 // bytes that Content-Length still promises
}

func (w *wire) serve(handler http.Handler, r *http.Request) {
	defer func() {
		cause := recover()
		if cause != nil && cause != any(http.ErrAbortHandler) {
			panic(cause)
		}
		close(w.head)
		ending := context.Cause(r.Context())
		if ending == nil && (cause != nil || w.owed > 0) {
			ending = io.ErrUnexpectedEOF
		}
		w.body.CloseWithError(ending)
	}()
	handler.ServeHTTP(w, r)
	w.Flush()
}

func (w *wire) Header() http.Header { return w.header }

func (w *wire) Flush() { w.WriteHeader(http.StatusOK) }

func (w *wire) WriteHeader(status int) {
	if w.started {
		return
	}
	length, err := strconv.ParseInt(w.header.Get("Content-Length"), 10, 64)
	if err != nil {
		length = -1
	}
	w.started, w.owed = true, length
	w.head <- &http.Response{
		Status: fmt.Sprintf("%d %s", status, http.StatusText(status)), StatusCode: status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: w.header.Clone(), ContentLength: length,
	}
}

func (w *wire) Write(p []byte) (int, error) {
	w.Flush()
	if len(p) == 0 {
		return 0, nil
	}
	n, err := w.body.Write(p)
	w.owed -= int64(n)
	return n, err
}
