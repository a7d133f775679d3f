package ody

import (
	"context"
	"net/url"
	"strconv"

	"odysync/api"
	"odysync/record"
)

// Query narrows a list. Every field is optional.
type Query struct {
	Cursor string
	Term   string // for a search
	Status string // for conversations
}

// Page is one whole, well-formed reply from a list.
type Page struct {
	Records      []record.Record
	Key          string // the field that held them
	Next         string // empty only if Ody sent null, or the list is not paged
	Capped       bool   // the list is not paged, and there may be more than it shows
	Unnamed      int    // how many records had no id
	LacksIDField bool   // some record had none, or had it under another name
	*api.Reply          // which the records are slices of
}

// Page reads one page of a stream that has a route.
func (c *Client) Page(ctx context.Context, stream record.Stream, query Query) (page Page, err error) {
	values := url.Values{"limit": {strconv.Itoa(stream.Route.Limit)}}
	for name, value := range map[string]string{"cursor": query.Cursor, "q": query.Term, "status": query.Status} {
		if value != "" {
			values.Set(name, value)
		}
	}
	_, err = c.Do(ctx, api.Request{Path: stream.Route.Path, Query: values, Accept: func(reply *api.Reply) (err error) {
		page, err = parsePage(stream, reply.Body)
		page.Reply = reply
		return err
	}})
	return page, err
}
