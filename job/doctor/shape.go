package doctor

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"odysync/record"

	"github.com/tidwall/gjson"
)

const mostFields = 60

// isFieldName fails a name that may be data itself, as in an object keyed by phone number, address or id.
func isFieldName(name string) bool {
	matched, _ := regexp.MatchString(`^[a-z_][A-Za-z_]{0,39}\d{0,3}$`, name)
	return matched
}

func parse(records []record.Record) (objects []gjson.Result) {
	for _, r := range records {
		objects = append(objects, gjson.ParseBytes(r.JSON))
	}
	return objects
}

func describeFields(objects []gjson.Result) string {
	seen := map[string]bool{}
	for _, object := range objects {
		for name := range object.ForEach {
			if name.Type == gjson.String {
				seen[name.Str] = true
			}
		}
	}
	if len(seen) == 0 {
		return ""
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(seen)), func(name string) bool { return !isFieldName(name) })
	names = names[:min(len(names), mostFields)]
	if untold := len(seen) - len(names); untold > 0 {
		names = append(names, fmt.Sprintf("%d not shown", untold))
	}
	return " (" + strings.Join(names, ", ") + ")"
}

func describeThread(reply gjson.Result) string {
	if reply.IsArray() {
		return "; an array" + describeFields(reply.Array())
	}
	text := describeFields([]gjson.Result{reply})
	for name, value := range reply.ForEach {
		if value.IsArray() && isFieldName(name.Str) {
			text += fmt.Sprintf("; %d items under %q%s", len(value.Array()), name.Str, describeFields(value.Array()))
		}
	}
	return text
}

// order is a field of times by which a page is sorted. Its name is empty if there is none.
type order struct {
	field       string
	newestFirst bool
	span        time.Duration
}

func orderOf(records []record.Record) (found order) {
	if len(records) < 2 {
		return found
	}
	objects := parse(records)
	for name := range objects[0].ForEach {
		if !isFieldName(name.Str) {
			continue
		}
		times := timesOf(objects, name.Str)
		if times == nil || times[0].Equal(times[len(times)-1]) {
			continue
		}
		span := times[0].Sub(times[len(times)-1]).Abs()
		if slices.IsSortedFunc(times, func(a, b time.Time) int { return b.Compare(a) }) {
			return order{name.Str, true, span}
		}
		if slices.IsSortedFunc(times, time.Time.Compare) {
			found = order{name.Str, false, span}
		}
	}
	return found
}

// timesOf is nil unless the field is a time in every object.
func timesOf(objects []gjson.Result, field string) (times []time.Time) {
	for _, object := range objects {
		at, err := time.Parse(time.RFC3339, object.Get(field).Str)
		if err != nil {
			return nil
		}
		times = append(times, at)
	}
	return times
}
