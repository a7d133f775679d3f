package table

import (
	"strings"
	"testing"
)

func TestAColumnsType(t *testing.T) {
	for values, want := range map[string]Type{
		`null`: Empty, `null 1`: Integer, `-9223372036854775808`: Integer, `9223372036854775808`: Text,
		`1 0.5`: Number, `0.0 1e3 37.774929999999998e0`: Text, `0.1234567890123456 1.500000000000000000`: Number,
		`1e400`: Text, `1e-400`: Text, `9007199254740993 0.5`: Text, `0.5 9007199254740993`: Text,
		`true false`: Boolean, `true 1`: Text, `"007"`: Text, `{} []`: JSON, `{} 1`: Text,
		`"2027-01-02T03:04:05Z" "2027-01-02T03:04:05.123456-05:00"`: Timestamp,
		`"2027-01-02T03:04:05.123456789Z"`:                          Text,
		`"2027-01-02T03:04:05.000"`:                                 Text,
		`"2027-02-30T03:04:05Z"`:                                    Text,
	} {
		layout := NewLayout("calls")
		for value := range strings.FieldsSeq(values) {
			layout.Observe([]byte(`{"v":` + value + `}`))
		}
		if got := layout[0].Columns[0].Type; got != want {
			t.Errorf("%s: got %q, want %q", values, got, want)
		}
	}
}

func TestLabels(t *testing.T) {
	for fields, want := range map[string]bool{
		"contactId contact_id userID phone phone2 workPhone telephone phone_number phonenumber fromNumber phoneE164 to from": true,
		"paid valid phoneCount duration validTo total": false,
	} {
		for field := range strings.FieldsSeq(fields) {
			if isLabel(field) != want {
				t.Errorf("isLabel(%q) is not %v", field, want)
			}
		}
	}
}

func TestWhatIsNoObjectOrNoIDIsKept(t *testing.T) {
	for record, want := range map[string]string{`"text"`: `_more ["text"]`, `{"id":{"a":1}}`: `id_2 {"a":1}`} {
		layout := NewLayout("calls")
		layout.Observe([]byte(record))
		if got := layout[0].Columns[0].Name + " " + string(layout[0].Cutter().Cut(Row{JSON: []byte(record)})[0]); got != want {
			t.Errorf("%s: got %s, want %s", record, got, want)
		}
	}
}
