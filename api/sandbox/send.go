package sandbox

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

const (
	idempotencyLifetime   = 24 * time.Hour
	longestIdempotencyKey = 200
)

var e164 = regexp.MustCompile(`^\+[1-9]\d{6,14}$`)

// Delivery is a text that Ody took.
type Delivery struct {
	ID, To, Body   string
	IdempotencyKey string
}

// sends holds live and test idempotency keys together: nothing says that Ody
// keeps them apart, and a client must be right if it does not.
type sends struct {
	deliveries []Delivery
	successes  map[string]success
}

type success struct {
	at               time.Time
	payload, replied []byte
}

// Deliveries returns every text that Ody took, in order. A replay adds none.
func (s *Server) Deliveries() []Delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sends.deliveries)
}

func (s *Server) send(x *exchange) {
	key := x.request.Header.Get("Idempotency-Key")
	if first, known := s.sends.successes[key]; known && x.now.Sub(first.at) < idempotencyLifetime {
		s.replay(x, first)
		return
	}
	var message struct {
		To   string `json:"to"`
		Body string `json:"body"`
	}
	switch {
	case utf8.RuneCountInString(key) > longestIdempotencyKey:
		refuseAsOdy(x, http.StatusBadRequest, "Idempotency-Key may have at most 200 characters.")
	case !x.decode(&message):
		refuseAsOdy(x, http.StatusBadRequest, "The body must be a JSON object, sent as application/json.")
	case !e164.MatchString(message.To):
		refuseAsOdy(x, http.StatusBadRequest, "to must be a phone number in E.164 form.")
	case strings.TrimSpace(message.Body) == "":
		refuseAsOdy(x, http.StatusBadRequest, "body must not be empty.")
	case s.opts.NoSendingNumber:
		refuseAsOdy(x, http.StatusConflict, "This workspace has no active number to send from.")
	case slices.Contains(s.opts.Undeliverable, message.To):
		refuseAsOdy(x, http.StatusBadRequest, message.To+" cannot receive texts.")
	default:
		s.takeText(x, Delivery{
			ID: fmt.Sprintf("msg_%08d", len(s.sends.deliveries)+1), To: message.To, Body: message.Body,
			IdempotencyKey: key,
		})
	}
}

func (s *Server) sendStatus() int { return cmp.Or(s.opts.SendStatus, http.StatusCreated) }

func (s *Server) replay(x *exchange, first success) {
	if s.opts.RefuseReusedKey && !bytes.Equal(x.payload, first.payload) {
		refuseAsOdy(x, http.StatusBadRequest, "This Idempotency-Key was used with another body.")
		return
	}
	x.header.Set("Idempotency-Replayed", "true")
	x.status, x.body = s.sendStatus(), append(x.body, first.replied...)
}

func (s *Server) takeText(x *exchange, d Delivery) {
	s.sends.deliveries = append(s.sends.deliveries, d)
	message := object{"id": d.ID, "to": d.To, "body": d.Body, "status": "queued"}
	switch x.status = s.sendStatus(); {
	case s.opts.SendReply == SendEmpty || x.status == http.StatusNoContent:
	case s.opts.SendReply == SendFlat:
		x.reply(x.status, message)
	default:
		x.reply(x.status, object{"message": message})
	}
	if d.IdempotencyKey != "" {
		s.sends.successes[d.IdempotencyKey] = success{at: x.now, payload: x.payload, replied: slices.Clone(x.body)}
	}
}

func (x *exchange) decode(into any) bool {
	return strings.HasPrefix(x.request.Header.Get("Content-Type"), "application/json") && json.Unmarshal(x.payload, into) == nil
}
