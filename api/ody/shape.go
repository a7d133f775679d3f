package ody

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// What Ody's documents leave open about a reply is read from its shape.

// hitsKey picks the array of hits in a search reply. It finds no hits only where there can be none.
func (e envelope) hitsKey() (string, error) {
	var filled, empty []string
	for _, key := range slices.Sorted(maps.Keys(e.arrays)) {
		switch items := e.arrays[key]; {
		case len(items) == 0:
			empty = append(empty, key)
		case items[0].JSON[0] == '{':
			filled = append(filled, key)
		}
	}
	nested := slices.ContainsFunc(slices.Collect(maps.Values(e.others)), holdsRecords)
	notHits := func(key string) bool { return key == "errors" || key == "warnings" }
	switch {
	case slices.Contains(filled, "messages"):
		return "messages", nil
	case slices.Contains(filled, "results"):
		return "results", nil
	case len(filled) == 1 && !notHits(filled[0]):
		return filled[0], nil
	case len(filled) == 0 && !nested:
		if empty = slices.DeleteFunc(empty, notHits); len(empty) > 0 {
			return empty[0], nil
		}
	}
	return "", fmt.Errorf("none of its fields %q is plainly the array of hits", e.fields())
}

// total is how many records a reply says there are in all, or 0.
func (e envelope) total() (most int) {
	for _, name := range []string{"total", "totalCount", "total_count"} {
		most = max(most, int(gjson.ParseBytes(e.others[name]).Num))
	}
	return most
}

// holdsRecords reports whether an object has an array of objects.
func holdsRecords(object []byte) bool {
	for _, value := range gjson.ParseBytes(object).ForEach {
		if value.IsArray() && value.Get("0").IsObject() {
			return true
		}
	}
	return false
}

func (e envelope) fields() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(e.arrays)), maps.Keys(e.others))))
}

var pagingFields = []string{"nextcursor", "nextpage", "nextpagetoken", "next", "cursor", "hasmore", "hasnextpage", "hasolder", "more", "truncated"}

// hintsAtMore looks for the usual signs of another page, at the top or in an object there.
func (e envelope) hintsAtMore() bool {
	for name, raw := range e.others {
		value := gjson.ParseBytes(raw)
		if signOfMore(name, value) {
			return true
		}
		for inner, value := range value.ForEach {
			if signOfMore(inner.Str, value) {
				return true
			}
		}
	}
	return false
}

func signOfMore(name string, value gjson.Result) bool {
	return (value.Type == gjson.True || value.Str != "" || value.Num > 0) &&
		slices.Contains(pagingFields, strings.ToLower(strings.ReplaceAll(name, "_", "")))
}
