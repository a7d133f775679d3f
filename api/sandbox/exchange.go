package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
)

const largestRequest = 1 << 20

// vendor is what all routes of one API have in common.
type vendor struct {
	keyShape *regexp.Regexp
	key      string
	limit    limiter
	refuse   func(x *exchange, status int, message string)
}

// route is one endpoint. Its answer runs under the server's lock.
type route struct {
	name   string
	vendor *vendor
	answer func(x *exchange)
}

// exchange is a request and the reply being made for it.
type exchange struct {
	request *http.Request
	payload []byte
	key, id string
	now     time.Time

	admitted bool // by the rate limit, which counts it as in flight

	status int
	header http.Header
	body   []byte
}

var (
	requestIDShape = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

	bodies  = sync.Pool{New: func() any { return new([]byte) }}
	zippers = sync.Pool{New: func() any {
		zipper, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only on an unknown level
		return zipper
	}}
)

// serve makes the reply on arrival and holds it back for the latency, so that
// the sandbox's own work adds nothing to the wait, and a client that dies
// waiting has still had its effect.
func (s *Server) serve(w http.ResponseWriter, r *http.Request, rt route) {
	payload, err := io.ReadAll(http.MaxBytesReader(w, r.Body, largestRequest))
	if err != nil {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return
	}
	buffer := bodies.Get().(*[]byte)
	x := &exchange{
		request: r, payload: payload, id: r.Header.Get("X-Request-Id"), now: time.Now(),
		status: http.StatusOK, header: w.Header(), body: (*buffer)[:0],
	}
	defer func() {
		*buffer = x.body
		bodies.Put(buffer)
	}()
	if !requestIDShape.MatchString(x.id) {
		x.id = fmt.Sprintf("req_%016x", rand.Uint64())
	}
	x.header.Set("X-Request-Id", x.id)
	x.header.Set("Content-Type", "application/json; charset=utf-8")
	x.header.Set("Date", x.now.Add(s.opts.ClockSkew).UTC().Format(http.TimeFormat))

	fault := s.answer(x, rt)
	fault.spoil(x, rt.vendor)
	if s.opts.Gzip && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") && len(x.body) > 0 {
		x.compress()
	}
	x.header.Set("Content-Length", strconv.Itoa(len(x.body)))
	waited := sleep(r.Context(), time.Until(x.now.Add(s.opts.Latency)))
	if x.admitted {
		s.mu.Lock()
		rt.vendor.limit.release()
		s.mu.Unlock()
	}
	if !waited {
		panic(http.ErrAbortHandler)
	}
	fault.deliver(w, x, x.content())
}

// answer checks the key and the rate limit, runs the route, and returns the
// fault that is to spoil the reply, if any.
func (s *Server) answer(x *exchange, rt route) Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := rt.vendor
	key, bearer := strings.CutPrefix(x.request.Header.Get("Authorization"), "Bearer ")
	if !bearer || !v.keyShape.MatchString(key) || v.key != "" && key != v.key {
		v.refuse(x, http.StatusUnauthorized, "The API key is missing or not valid.")
		return noFault
	}
	x.key = key
	if !v.limit.admit(x, s.opts.ClockSkew) {
		s.traffic.throttled++
		v.refuse(x, http.StatusTooManyRequests, "Too many requests.")
		return noFault
	}
	x.admitted = true
	fault := s.faults.draw(rt.name)
	if !fault.preventsEffect() {
		rt.answer(x)
	}
	return fault
}

// object is a JSON object in a reply where speed does not matter.
type object = map[string]any

func (x *exchange) reply(status int, value any) {
	x.status, x.body = status, append(x.body[:0], toJSON(value)...)
}

func (x *exchange) compress() {
	zipper := zippers.Get().(*gzip.Writer)
	defer zippers.Put(zipper)
	var packed bytes.Buffer
	zipper.Reset(&packed)
	_, _ = zipper.Write(x.body) // a bytes.Buffer cannot fail
	_ = zipper.Close()
	x.body = append(x.body[:0], packed.Bytes()...)
	x.header.Set("Content-Encoding", "gzip")
}

func (x *exchange) content() *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(x.body), 0, int64(len(x.body)))
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
