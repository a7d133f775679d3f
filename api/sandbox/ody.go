package sandbox

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
)

var odyErrorCodes = map[int]string{
	http.StatusBadRequest:          "invalid_argument",
	http.StatusUnauthorized:        "unauthenticated",
	http.StatusForbidden:           "permission_denied",
	http.StatusNotFound:            "not_found",
	http.StatusConflict:            "failed_precondition",
	http.StatusTooManyRequests:     "resource_exhausted",
	http.StatusInternalServerError: "internal",
}

func refuseAsOdy(x *exchange, status int, message string) {
	x.reply(status, object{"error": object{"code": odyErrorCodes[status], "message": message, "requestId": x.id}})
}

func (s *Server) routeOdy() {
	s.ody = vendor{
		keyShape: regexp.MustCompile(`^ody_(live|test)_\S+$`),
		key:      s.opts.Key,
		limit:    limiter{RateLimit: s.opts.RateLimit},
		refuse:   refuseAsOdy,
	}
	scoped := func(pattern, name, scope string, answer func(*exchange)) {
		if s.opts.Scopes != nil && !slices.Contains(s.opts.Scopes, scope) {
			answer = func(x *exchange) { refuseAsOdy(x, http.StatusForbidden, "This key lacks the scope "+scope+".") }
		}
		s.handle(pattern, route{name: name, vendor: &s.ody, answer: answer})
	}
	records := func(pattern, name, scope string, answer func(*exchange)) {
		scoped(pattern, name, scope, func(x *exchange) {
			answer(x)
			s.issueLinks(x)
			if s.opts.ShuffleKeys {
				x.body = shuffleKeys(x.body, &s.shuffle)
			}
		})
	}
	records("GET /v1/api/contacts", Contacts, "contacts:read", func(x *exchange) { s.listPage(x, Contacts, 200, "") })
	records("GET /v1/api/conversations", Conversations, "conversations:read", s.listConversations)
	records("GET /v1/api/conversations/{id}", Threads, "conversations:read", s.showThread)
	records("GET /v1/api/calls", Calls, "calls:read", s.listCalls)
	records("GET /v1/api/messages/search", Messages, "messages:read", s.search)
	scoped("POST /v1/api/messages", Send, "messages:send", s.send)
	s.handle("GET "+mediaPath+"{name}", route{name: Media, vendor: &s.ody, answer: s.redirectToFile})
	s.count("GET "+filesPath+"{name}", Files, s.serveFile)
	s.handle("/", route{vendor: &s.ody, answer: noSuchRoute})
}

func noSuchRoute(x *exchange) { refuseAsOdy(x, http.StatusNotFound, "There is no such route.") }

// askedLimit refuses a limit out of range where a server might clamp it, so
// that a client's wrong figure cannot go unnoticed.
func askedLimit(x *exchange, usual, largest int) (int, bool) {
	asked := x.request.URL.Query().Get("limit")
	if asked == "" {
		return usual, true
	}
	limit, err := strconv.Atoi(asked)
	if err != nil || limit < 1 || limit > largest {
		refuseAsOdy(x, http.StatusBadRequest, fmt.Sprintf("limit must be a whole number from 1 to %d.", largest))
		return 0, false
	}
	return limit, true
}

func refuseCursor(x *exchange) {
	refuseAsOdy(x, http.StatusBadRequest, "The cursor is not valid or has expired; start again without one.")
}

func (s *Server) listConversations(x *exchange) {
	if status, ok := s.askedStatus(x); ok {
		s.listPage(x, Conversations, 100, status)
	}
}

// listPage shows only the records with a status, if one is given. A cursor holds for that status alone.
func (s *Server) listPage(x *exchange, stream string, largest int, status string) {
	limit, ok := askedLimit(x, 50, largest)
	if !ok {
		return
	}
	l := s.lists[stream]
	below := len(l.slots)
	if query := x.request.URL.Query(); query.Has("cursor") {
		if below, ok = s.readCursor(stream+status, query.Get("cursor"), x.now); !ok || below > len(l.slots) {
			refuseCursor(x)
			return
		}
	}
	x.body, below = l.appendPage(fmt.Appendf(x.body, "{%q:", stream), below, min(limit, cmp.Or(s.opts.PageSize, limit)), status)
	if below == 0 {
		x.body = append(x.body, `,"nextCursor":null}`...)
	} else {
		x.body = fmt.Appendf(x.body, `,"nextCursor":"%s"}`, s.issueCursor(stream+status, below, x.now))
	}
}

func (s *Server) listCalls(x *exchange) {
	if limit, ok := askedLimit(x, 50, 200); ok {
		l := s.lists[Calls]
		x.body, _ = l.appendPage(append(x.body, `{"calls":`...), len(l.slots), min(limit, cmp.Or(s.opts.CallsPerReply, limit)), "")
		x.body = append(x.body, '}')
	}
}

func (s *Server) search(x *exchange) {
	limit, ok := askedLimit(x, 25, 100)
	if !ok {
		return
	}
	term := x.request.URL.Query().Get("q")
	if term == "" && s.opts.SearchWithoutQuery == SearchRefused {
		refuseAsOdy(x, http.StatusBadRequest, "q is required.")
		return
	}
	var hits []raw
	if term != "" || s.opts.SearchWithoutQuery == SearchAll {
		for message := range s.matches(term) {
			if hits = append(hits, message); len(hits) == limit {
				break
			}
		}
	}
	x.body = fmt.Appendf(x.body, "{%s:%s}", toJSON(cmp.Or(s.opts.SearchKey, "messages")), jsonArray(hits))
}
