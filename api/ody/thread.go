package ody

import (
	"bytes"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"odysync/api"
)

// Thread is one conversation's messages, in whatever shape Ody sent them.
type Thread struct {
	JSON []byte // on one line
	More bool   // the reply hints at another page
}

// Thread reads a conversation's thread. It yields the rate limit to the lists.
func (c *Client) Thread(ctx context.Context, id string) (thread Thread, err error) {
	path := Conversations.Path + "/" + url.PathEscape(id)
	_, err = c.Do(ctx, api.Request{Path: path, Background: true, Accept: func(reply *api.Reply) (err error) {
		thread, err = parseThread(reply.Body)
		return err
	}})
	return thread, err
}

func parseThread(body []byte) (Thread, error) {
	e, err := split(body, 0)
	if err != nil {
		return Thread{}, syntaxError(err)
	}
	if fields := e.fields(); len(fields) == 0 || slices.Equal(fields, []string{"error"}) {
		return Thread{}, errors.New("it holds no thread")
	}
	more := e.hintsAtMore()
	json, err := oneLine(bytes.TrimSpace(body))
	return Thread{JSON: json, More: more}, err
}

// Lost gathers the items that older replies held and this one lacks, in the
// shape of a reply, or returns nil if there are none. An item is an object in an
// array, known by its id or else by its JSON. Of two forms, the first given wins.
func (t Thread) Lost(older ...gjson.Result) []byte {
	return lost(gjson.ParseBytes(t.JSON), older, 0)
}

// maxLostDepth bounds the search for arrays, each level of which scans the reply again.
const maxLostDepth = 8

func lost(current gjson.Result, older []gjson.Result, depth int) []byte {
	if items := lostItems(current, older); len(items) > 0 {
		return []byte("[" + strings.Join(items, ",") + "]")
	}
	if depth == maxLostDepth {
		return nil
	}
	var names []gjson.Result
	values := map[string][]gjson.Result{}
	for _, reply := range older {
		for name, value := range reply.ForEach {
			if name.Type != gjson.String || value.Type != gjson.JSON {
				continue
			}
			if values[name.Str] == nil {
				names = append(names, name)
			}
			values[name.Str] = append(values[name.Str], value)
		}
	}
	var fields []string
	now := current.Map()
	for _, name := range names {
		if items := lost(now[name.Str], values[name.Str], depth+1); items != nil {
			fields = append(fields, name.Raw+":"+string(items))
		}
	}
	if fields == nil {
		return nil
	}
	return []byte("{" + strings.Join(fields, ",") + "}")
}

func lostItems(current gjson.Result, older []gjson.Result) (items []string) {
	held := map[string]bool{}
	for i, array := range append([]gjson.Result{current}, older...) {
		if !array.IsArray() {
			continue
		}
		for _, item := range array.ForEach {
			identity := idOf(item.Get("id"))
			if identity == "" {
				identity = item.Raw
			}
			if i > 0 && item.IsObject() && !held[identity] {
				items = append(items, item.Raw)
			}
			held[identity] = true
		}
	}
	return items
}
