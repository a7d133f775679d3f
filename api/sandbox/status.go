package sandbox

import (
	"cmp"
	"net/http"
)

const open = "open"

// StatusFilter is what Ody makes of ?status= on its list of conversations.
type StatusFilter string

// The ways of a status filter.
const (
	FilterWorks   StatusFilter = ""        // lists those with that status; "all" lists every one
	FilterStrict  StatusFilter = "strict"  // likewise, but "all" and any status that is not in use get 400
	FilterIgnored StatusFilter = "ignored" // gives the plain list
	FilterRefused StatusFilter = "refused" // 400
)

// SetClosed closes or reopens a conversation, where it stands in the list.
func (s *Server) SetClosed(id string, closed bool) {
	s.change(Conversations, id, func(l *list, r record) { l.replace(r.with("status", s.status(closed))) })
}

func (s *Server) status(closed bool) string {
	return either(closed, cmp.Or(s.opts.ClosedStatus, "closed"), open)
}

func statusOf(conversation []byte) string { return cmp.Or(fieldText(conversation, "status"), open) }

// askedStatus returns the status that a page of conversations is to show, or none for all.
func (s *Server) askedStatus(x *exchange) (status string, ok bool) {
	asked, filter := x.request.URL.Query().Get("status"), s.opts.StatusFilter
	switch {
	case asked == "" || filter == FilterIgnored:
		return either(s.opts.HideClosed, open, ""), true
	case filter == FilterRefused, filter == FilterStrict && asked != open && asked != s.status(true):
		refuseAsOdy(x, http.StatusBadRequest, "status is not valid.")
		return "", false
	default:
		return either(asked == "all", "", asked), true
	}
}
