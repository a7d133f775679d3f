package sandbox

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"strconv"
	"sync"
	"time"
)

// The kinds of generated file, by their extensions.
const (
	photo      = ".jpg"
	portrait   = ".png"
	audio      = ".wav"
	transcript = ".txt"
)

// fileKinds gives each kind's type, the bytes that open it, and how it is made from a seed.
var fileKinds = map[string]struct {
	mediaType, magic string
	generate         func(*dice) []byte
}{
	photo:      {"image/jpeg", "\xff\xd8\xff\xe0\x00\x10JFIF\x00", drawPhoto},
	portrait:   {"image/png", "\x89PNG\r\n\x1a\n", drawPortrait},
	audio:      {"audio/wav", "RIFF\xff\xff\xff\x7fWAVEfmt ", playTune},
	transcript: {"text/plain; charset=utf-8", "Transcript ", writeTranscript},
}

// fileHost is the second origin.
type fileHost struct {
	origin        string
	epoch, issued uint32
	broken        map[string]Fault
	requests      []FileRequest
}

// FileRequest is a request that the second origin saw.
type FileRequest struct {
	Name          string
	Authorization string // the header, which should never come
	Expired       bool   // the link was too old, or not as it was issued
}

// FileRequests returns what the second origin has seen since ResetCounters, in order.
func (s *Server) FileRequests() []FileRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.files.requests)
}

// BreakFile spoils every download of a file until MendFile. For faults that
// pass, give the route Files to FailNext; SetFaults covers it too.
func (s *Server) BreakFile(name string, fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files.broken[name] = fault
}

// MendFile undoes BreakFile.
func (s *Server) MendFile(name string) { s.BreakFile(name, noFault) }

// fileName returns a new name, or none in a workspace without links. Its first
// half only tells names apart, and its second half seeds the content.
func (s *Server) fileName(d *dice, kind string) string {
	name := fmt.Sprintf("%08x%08x%s", d.roll(1<<30), d.roll(1<<30), kind)
	return either(s.opts.Media.Links == NoLinks, "", name)
}

// flyerName returns a new name for the one picture that the business sends to many.
func (s *Server) flyerName(d *dice) string {
	name := s.fileName(d, photo)
	if name == "" {
		return ""
	}
	return name[:8] + "00000000" + photo
}

func typeOf(name string) string {
	return cmp.Or(fileKinds[path.Ext(name)].mediaType, "application/octet-stream")
}

// Open returns a file's content, or nil if no file can have that name.
func (s *Server) Open(name string) *io.SectionReader {
	s.mu.Lock()
	content, added := s.added.files[name]
	s.mu.Unlock()
	if !added {
		kind, known := fileKinds[path.Ext(name)]
		if !known {
			return nil
		}
		var distinct, seed uint32
		_, _ = fmt.Sscanf(name, "%8x%8x", &distinct, &seed) // any other name gets the flyer's seed
		if size := s.opts.Media.FileBytes; size > 0 {
			return io.NewSectionReader(filler(fmt.Sprintf("%s%08x", kind.magic, seed)), 0, size)
		}
		d := dice(seed)
		content = kind.generate(&d)
	}
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

// SHA256 returns a file's checksum in hexadecimal.
func (s *Server) SHA256(name string) string {
	sum := sha256.New()
	_, _ = io.Copy(sum, s.Open(name)) // neither side can fail
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// filler is an endless file: its own opening, and then noise that repeats.
type filler string

// noise has a prime length, so that a block out of place changes a file's checksum.
var noise = sync.OnceValue(func() []byte {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789 \n"
	random, block := rand.New(rand.NewPCG(0, 0)), make([]byte, 65_537)
	for i := range block {
		block[i] = letters[random.IntN(len(letters))]
	}
	return block
})

func (f filler) ReadAt(p []byte, offset int64) (int, error) {
	block := noise()
	for n := 0; n < len(p); {
		if at := offset + int64(n); at < int64(len(f)) {
			n += copy(p[n:], f[at:])
		} else {
			n += copy(p[n:], block[at%int64(len(block)):])
		}
	}
	return len(p), nil
}

// serveFile answers as an object store does: with no key and no rate limit.
func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	name, now := r.PathValue("name"), time.Now()
	fault := s.noteFileRequest(r, name, now)
	x := &exchange{request: r, status: http.StatusOK, header: w.Header()}
	content := s.Open(name)
	if content == nil {
		fault = NotFound
	}
	// A store never passes part of a file off as the whole, so these break off instead.
	if fault == HalfJSON || fault == NoBody || fault == EmptyObject {
		fault = HalfBody
	}
	fault.spoil(x, &vendor{refuse: refuseAsStore})
	if x.body == nil {
		x.header.Set("Content-Type", typeOf(name))
	} else {
		content = x.content()
	}
	x.header.Set("Content-Length", strconv.FormatInt(content.Size(), 10))
	if !sleep(r.Context(), time.Until(now.Add(s.opts.Latency))) {
		panic(http.ErrAbortHandler)
	}
	fault.deliver(w, x, content)
}

// noteFileRequest returns the fault that is to spoil the reply, if any.
func (s *Server) noteFileRequest(r *http.Request, name string, now time.Time) Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	expired := name != Decoy && !s.linkHolds(r.URL.RequestURI(), now)
	s.files.requests = append(s.files.requests, FileRequest{Name: name, Authorization: r.Header.Get("Authorization"), Expired: expired})
	if expired {
		return Forbidden
	}
	return cmp.Or(s.files.broken[name], s.faults.draw(Files))
}

func refuseAsStore(x *exchange, status int, message string) {
	x.header.Set("Content-Type", "application/xml")
	x.status, x.body = status, fmt.Appendf(nil, "<Error><Message>%s</Message></Error>", message)
}

func writeTranscript(d *dice) []byte {
	calls := exchanges["call"][0]
	return fmt.Appendf(nil, "Call %d\n\n%s\n", d.roll(1<<30), calls[d.roll(len(calls))].text)
}
