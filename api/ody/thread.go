package ody

import (
	"bytes"
	"context"
	"errors"
	"net/url"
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
	if failure := gjson.ParseBytes(e.others["error"]); len(e.arrays) == 0 && (len(e.others) == 0 || failure.IsObject() || failure.Str != "") {
		return Thread{}, errors.New("it holds no thread")
	}
	more := e.hintsAtMore()
	json, err := oneLine(bytes.TrimSpace(body))
	return Thread{JSON: json, More: more}, err
}

// Lost gathers the items that older replies held and this one lacks, in the
// shape of a reply, or returns nil if there are none. An item is an object in an
// array, known by its id or else by its JSON.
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

// lostItems pairs each current item with at most one older one: its exact
// form if there is one, since two items may share an id or have none.
func lostItems(current gjson.Result, older []gjson.Result) (lost []string) {
	forms, ids := map[string]int{}, map[string]int{}
	for _, item := range itemsOf(current) {
		forms[item.Raw]++
		ids[idOf(item.Get("id"))]++
	}
	var unpaired []gjson.Result
	for _, item := range itemsOf(older...) {
		if forms[item.Raw] == 0 {
			unpaired = append(unpaired, item)
			continue
		}
		forms[item.Raw]--
		ids[idOf(item.Get("id"))]--
	}
	for _, item := range unpaired {
		if id := idOf(item.Get("id")); id != "" && ids[id] > 0 {
			ids[id]-- // it was edited
		} else {
			lost = append(lost, item.Raw)
		}
	}
	return lost
}

func itemsOf(arrays ...gjson.Result) (items []gjson.Result) {
	for _, array := range arrays {
		for _, item := range array.ForEach {
			if array.IsArray() && item.IsObject() {
				items = append(items, item)
			}
		}
	}
	return items
}
