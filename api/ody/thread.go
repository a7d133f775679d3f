package ody

import (
	"bytes"
	"context"
	"errors"
	"net/url"

	"odysync/api"
	"odysync/record"
	"odysync/record/rawjson"
)

// Thread reads a page of a conversation's thread, and returns it on one line, in
// whatever shape Ody sent it. The first page has no cursor. Threads yield the rate limit to the lists.
func (c *Client) Thread(ctx context.Context, id, cursor string) (thread []byte, err error) {
	conversations, _ := record.StreamNamed(record.Conversations)
	request := api.Request{Path: conversations.Route.Path + "/" + url.PathEscape(id), Background: true}
	if cursor != "" {
		request.Query = url.Values{"cursor": {cursor}}
	}
	request.Accept = func(reply *api.Reply) (err error) {
		thread, err = parseThread(reply.Body)
		return err
	}
	_, err = c.Do(ctx, request)
	return thread, err
}

func parseThread(body []byte) ([]byte, error) {
	e, err := split(body, 0)
	if err != nil {
		return nil, syntaxError(err)
	}
	failure := e.others["error"]
	reportsError := rawjson.Kind(failure) == '{' || isText(failure)
	if len(e.arrays) == 0 && (len(e.others) == 0 || reportsError) {
		return nil, errors.New("it holds no thread")
	}
	return oneLine(bytes.TrimSpace(body))
}
