package sandbox

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"
)

// Fault is one way for a request to go wrong.
type Fault int

const (
	noFault Fault = iota

	// These come before the request has any effect.

	Internal       // 500 in the vendor's envelope
	BadGateway     // 502 as a proxy's HTML page
	Unavailable    // 503, likewise
	GatewayTimeout // 504, likewise
	Dropped        // the connection closes with no reply

	// These come after it: a send is delivered, a check is charged.

	LateInternal   // 500 in the vendor's envelope
	LateBadGateway // 502 as a proxy's HTML page
	LateDropped    // the connection closes with no reply
	HalfBody       // the connection closes in the middle of the body
	HalfJSON       // the first half of the body, as if that were all
	NoBody         // an empty body
	HTMLPage       // a sign-in page for a body
	EmptyObject    // {} for a body

	// These take until the client gives up, so they come only when named.

	Stall   // headers, then silence
	Trickle // one byte a second

	// These too come only when named, and before any effect.

	Forbidden      // 403
	NotFound       // 404
	RequestTimeout // 408 as a proxy's HTML page, like those below
	OriginError    // 520, which Cloudflare uses for an origin's strange answer
	OriginSilent   // 522, for an origin that took no connection
	OriginTimeout  // 524, for an origin that took too long
)

type faultPlan struct {
	dice  *rand.Rand
	rate  float64
	kinds []Fault
	next  map[string][]Fault
}

// SetFaults spoils that share of the replies from now on, by a seeded draw among
// kinds: those before Stall if none is named. Refusals of the key or by
// the rate limit are never spoiled.
func (s *Server) SetFaults(rate float64, kinds ...Fault) {
	if len(kinds) == 0 {
		for kind := Internal; kind < Stall; kind++ {
			kinds = append(kinds, kind)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults.rate, s.faults.kinds = rate, slices.Clone(kinds)
}

// FailNext spoils the next replies of a route, one for each fault, in order.
func (s *Server) FailNext(route string, faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults.next[route] = append(s.faults.next[route], faults...)
}

func (p *faultPlan) draw(route string) Fault {
	if queued := p.next[route]; len(queued) > 0 {
		p.next[route] = queued[1:]
		return queued[0]
	}
	if p.dice.Float64() < p.rate {
		return p.kinds[p.dice.IntN(len(p.kinds))]
	}
	return noFault
}

func (f Fault) preventsEffect() bool { return Internal <= f && f <= Dropped || f >= Forbidden }

// spoil applies the faults that change what the reply says.
func (f Fault) spoil(x *exchange, v *vendor) {
	switch f {
	case Internal, LateInternal:
		v.refuse(x, http.StatusInternalServerError, "Something went wrong on our side.")
	case BadGateway, LateBadGateway:
		x.proxyPage(http.StatusBadGateway, "Bad Gateway")
	case Unavailable:
		x.proxyPage(http.StatusServiceUnavailable, "Service Unavailable")
	case GatewayTimeout:
		x.proxyPage(http.StatusGatewayTimeout, "Gateway Timeout")
	case Forbidden:
		v.refuse(x, http.StatusForbidden, "Access denied.")
	case NotFound:
		v.refuse(x, http.StatusNotFound, "Not found.")
	case RequestTimeout:
		x.proxyPage(http.StatusRequestTimeout, "Request Timeout")
	case OriginError:
		x.proxyPage(520, "Web server is returning an unknown error")
	case OriginSilent:
		x.proxyPage(522, "Connection timed out")
	case OriginTimeout:
		x.proxyPage(524, "A timeout occurred")
	case HTMLPage:
		x.proxyPage(x.status, "Sign in to this network")
	case HalfJSON:
		x.body = x.body[:len(x.body)/2]
	case NoBody:
		x.body = x.body[:0]
	case EmptyObject:
		x.reply(x.status, object{})
	default:
	}
}

// proxyPage answers as something in front of the vendor, which knows none of its headers.
func (x *exchange) proxyPage(status int, title string) {
	date := x.header.Get("Date")
	clear(x.header)
	x.header.Set("Date", date)
	x.header.Set("Content-Type", "text/html")
	x.status = status
	x.body = fmt.Appendf(x.body[:0], "<!DOCTYPE html>\n<html><body><h1>%s</h1></body></html>\n", title)
}

// deliver writes the reply, with the faults that change how it travels. A
// failed write means that the client has left, and nobody is there to tell.
func (f Fault) deliver(w http.ResponseWriter, x *exchange, body *io.SectionReader) {
	if f == Dropped || f == LateDropped {
		panic(http.ErrAbortHandler)
	}
	w.WriteHeader(x.status)
	ctx := x.request.Context()
	push := func(size int64) {
		_, _ = io.CopyN(w, body, size)
		_ = http.NewResponseController(w).Flush()
	}
	switch f {
	case HalfBody:
		push(body.Size() / 2)
		panic(http.ErrAbortHandler)
	case Stall:
		push(0)
		<-ctx.Done()
	case Trickle:
		for left := body.Size(); left > 0 && sleep(ctx, time.Second); left-- {
			push(1)
		}
	default:
		if len(x.body) > 0 {
			_, _ = w.Write(x.body) // in one piece
		} else {
			_, _ = io.Copy(w, body)
		}
	}
}
