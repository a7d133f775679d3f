package record

import (
	"slices"

	"odysync/record/rawjson"
)

// Hits finds the array of hits in a valid search reply. It finds none only where there
// can be none, and ok is false if that or the choice between two arrays is not plain.
func Hits(reply []byte) (path string, hits [][]byte, ok bool) {
	var filled, empty facts
	var anyFilled bool
	withoutOverrides.walk(ofReply, reply, func(l leaf) {
		if firstObjectIn(l.value) == nil {
			empty = empty.add(l)
		} else {
			filled, anyFilled = filled.add(l), true
		}
	})
	array := filled.best(roleHits)
	if !anyFilled {
		array = empty.best(roleHits)
	}
	hasRival := slices.ContainsFunc(filled, func(f fact) bool { return f.rank == array.rank && f.field != array.field })
	if !array.found() || hasRival {
		return "", nil, false
	}
	return array.path, slices.Collect(rawjson.Elements(array.value)), true
}

// OtherID is what identifies a listed record that has no field named id, or empty.
// Ids are stored, so no setting bears on it.
func OtherID(stream string, json []byte) string {
	role := roleOtherID
	if stream == Messages {
		role = RoleID
	}
	return withoutOverrides.readOnly(subjectOf(stream), json, role).best(role).text()
}
