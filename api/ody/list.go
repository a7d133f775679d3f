package ody

import (
	"context"
	"net/url"
	"strconv"

	"odysync/api"
	"odysync/record"
)

// List is a route that answers with an array of records.
type List struct {
	Path  string
	Limit int    // the largest that Ody allows
	Key   string // the reply's field that holds the records; empty where Ody does not say
	Paged bool   // by nextCursor; the others stop at Limit
}

// Ody's lists.
var (
	Contacts      = List{Path: "/v1/api/contacts", Limit: 200, Key: "contacts", Paged: true}
	Conversations = List{Path: "/v1/api/conversations", Limit: 100, Key: "conversations", Paged: true}
	Calls         = List{Path: "/v1/api/calls", Limit: 200, Key: "calls"}
	Search        = List{Path: "/v1/api/messages/search", Limit: 100}
)

// Query narrows a list. Both fields are optional.
type Query struct {
	Cursor string
	Term   string // for Search
}

// Page is one whole, well-formed reply from a list.
type Page struct {
	Records    []record.Record
	Key        string // the field that held them
	Next       string // empty only if Ody sent null, or the list is not paged
	Capped     bool   // the list is not paged, and there may be more than it shows
	Unnamed    int    // how many records had no id
	*api.Reply        // which the records are slices of
}

// Page reads one page of a list.
func (c *Client) Page(ctx context.Context, list List, query Query) (page Page, err error) {
	values := url.Values{"limit": {strconv.Itoa(list.Limit)}}
	if query.Cursor != "" {
		values.Set("cursor", query.Cursor)
	}
	if query.Term != "" {
		values.Set("q", query.Term)
	}
	_, err = c.Do(ctx, api.Request{Path: list.Path, Query: values, Accept: func(reply *api.Reply) (err error) {
		page, err = list.parse(reply.Body)
		page.Reply = reply
		return err
	}})
	return page, err
}
