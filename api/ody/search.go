package ody

import (
	"fmt"
	"maps"
	"slices"

	"odysync/record/rawjson"
)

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

// holdsRecords reports whether an object has an array of objects.
func holdsRecords(object []byte) bool {
	for _, value := range rawjson.Members(object) {
		for element := range rawjson.Elements(value) {
			if rawjson.Kind(element) == '{' {
				return true
			}
		}
	}
	return false
}
