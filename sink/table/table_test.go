package table

import (
	"strings"
	"testing"
)

func TestAColumnsType(t *testing.T) {
	for _, c := range []struct {
		name, values string
		want         Type
	}{
		{"only null", `null`, Empty},
		{"null, then an integer", `null 1`, Integer},
		{"the least integer", `-9223372036854775808`, Integer},
		{"past 64 bits", `9223372036854775808`, Text},
		{"an integer and a fraction", `1 0.5`, Number},
		{"more digits than a double keeps", `0.0 1e3 37.774929999999998e0`, Text},
		{"long, but exact", `0.1234567890123456 1.500000000000000000`, Number},
		{"too large for a double", `1e400`, Text},
		{"too small for a double", `1e-400`, Text},
		{"a long integer, then a fraction", `9007199254740993 0.5`, Text},
		{"a fraction, then a long integer", `0.5 9007199254740993`, Text},
		{"booleans", `true false`, Boolean},
		{"a boolean and a number", `true 1`, Text},
		{"digits in quotes", `"007"`, Text},
		{"an object and an array", `{} []`, JSON},
		{"an object and a number", `{} 1`, Text},
		{"times", `"2027-01-02T03:04:05Z" "2027-01-02T03:04:05.123456-05:00"`, Timestamp},
		{"nanoseconds", `"2027-01-02T03:04:05.123456789Z"`, Text},
		{"no zone", `"2027-01-02T03:04:05.000"`, Text},
		{"no such day", `"2027-02-30T03:04:05Z"`, Text},
	} {
		t.Run(c.name, func(t *testing.T) {
			layout := NewLayout("calls")
			for value := range strings.FieldsSeq(c.values) {
				layout.Observe(nil, []byte(`{"v":`+value+`}`))
			}
			if got := layout[0].Columns[0].Type; got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestLabels(t *testing.T) {
	for _, c := range []struct {
		name, fields string
		want         bool
	}{
		{"ids", "contactId contact_id userID", true},
		{"phone numbers", "phone phone2 workPhone telephone phone_number phonenumber fromNumber phoneE164 to from", true},
		{"lookalikes", "paid valid phoneCount duration validTo total", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			for field := range strings.FieldsSeq(c.fields) {
				if isLabel(field) != c.want {
					t.Errorf("isLabel(%q) is not %v", field, c.want)
				}
			}
		})
	}
}

func TestWhatIsNoObjectOrNoIDIsKept(t *testing.T) {
	for _, c := range []struct{ name, record, want string }{
		{"a bare text", `"text"`, `_more ["text"]`},
		{"an id that is an object", `{"id":{"a":1}}`, `id_2 {"a":1}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			layout := NewLayout("calls")
			layout.Observe(nil, []byte(c.record))
			cell := layout[0].Cutter().Cut(Row{JSON: []byte(c.record)})[0]
			if got := layout[0].Columns[0].Name + " " + string(cell); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
