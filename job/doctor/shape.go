package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"odysync/record"
	"odysync/record/rawjson"
)

const mostFields = 60

// tellMeaning tells what package record makes of some records of a stream.
func (c *Checkup) tellMeaning(stream string, records [][]byte) {
	for _, finding := range c.Reader.Findings(stream, records) {
		switch {
		case len(finding.Fields) > 0:
			c.okf(stream, "%s: %s", finding.Question, strings.Join(finding.Fields, ", "))
		case finding.Needed:
			c.warnf(stream, "%s: not found; if a field holds it, name that with %s", finding.Question, finding.Remedy)
		default:
			c.okf(stream, "%s: not found, and not needed", finding.Question)
		}
	}

	files, otherLinks := map[string]bool{}, map[string]bool{}
	for _, json := range records {
		links, others := c.Reader.Links(stream, json)
		for _, link := range links {
			files[link.Field] = true
			c.links = append(c.links, link.URL)
		}
		for _, field := range others {
			otherLinks[field] = true
		}
	}
	if len(files) > 0 {
		c.okf(stream, "links to files: %s", listFields(files))
	}
	if len(otherLinks) > 0 {
		c.okf(stream, "other links, not downloaded unless named with --media: %s", listFields(otherLinks))
	}
}

func jsonOf(records []record.Record) [][]byte {
	objects := make([][]byte, len(records))
	for i, r := range records {
		objects[i] = r.JSON
	}
	return objects
}

// describeFields lists the objects' top fields, in brackets. It is empty if they have none.
func describeFields(objects ...[]byte) string {
	fields := map[string]bool{}
	for _, object := range objects {
		for key := range rawjson.Members(object) {
			fields[string(rawjson.Text(key))] = true
		}
	}
	if len(fields) == 0 {
		return ""
	}
	return " (" + listFields(fields) + ")"
}

// listFields only counts a name that may be data itself.
func listFields(fields map[string]bool) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(name string) bool { return !record.IsFieldName(name) })
	names = names[:min(len(names), mostFields)]
	if untold := len(fields) - len(names); untold > 0 {
		names = append(names, fmt.Sprintf("%d not shown", untold))
	}
	return strings.Join(names, ", ")
}

// order is a field of times by which a page is sorted. The field is empty if there is none.
type order struct {
	field       string
	newestFirst bool
	span        time.Duration
}

// orderOf prefers a field by which the records are newest first.
func orderOf(records []record.Record) order {
	times := map[string][]time.Time{}
	for _, r := range records {
		for key, value := range rawjson.Members(r.JSON) {
			if at, ok := record.TimeOf(value); ok {
				field := string(rawjson.Text(key))
				times[field] = append(times[field], at)
			}
		}
	}
	var found order
	for _, field := range slices.Sorted(maps.Keys(times)) {
		column := times[field]
		span := column[0].Sub(column[len(column)-1]).Abs()
		switch {
		case len(column) != len(records) || span == 0 || !record.IsFieldName(field):
		case slices.IsSortedFunc(column, func(a, b time.Time) int { return b.Compare(a) }):
			return order{field, true, span}
		case slices.IsSortedFunc(column, time.Time.Compare):
			found = order{field, false, span}
		}
	}
	return found
}
