package sink_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestLookalikeKeysKeepTheirOwnColumns(t *testing.T) {
	forEach(t, tabular, func(w *world) {
		long := strings.Repeat("é", 34)
		w.put("contacts", `{"id":"b","email":"2","e-mail":"3","e mail":"4","`+long+`_2":"6","_raw":"7","xmin":"8","ID":"9","":"10"}`)
		w.publish()
		w.put("contacts", `{"id":"a","Email":"1","`+long+`_1":"5","email_2":"11","x\"); DROP TABLE contacts; --":"12","$1 ? %s":"13"}`)
		equal(w, "first note", w.publish().Notes[0], `contacts: new column "Email_2" (text)`)
		want := []row{
			{"id": "a", "Email_2": "1", long[:60] + "_2": "5", "email_2_2": "11", `x"); DROP TABLE contacts; --`: "12", "$1 ? %s": "13"},
			{"id": "b", "email": "2", "e-mail": "3", "e mail": "4", long[:62]: "6", "_raw_2": "7", "xmin_2": "8", "ID_2": "9", "_": "10"},
		}
		w.holds("contacts", want...)

		before := w.columns("contacts")
		w.delete("contacts", "b")
		w.publish()
		w.holds("contacts", want[0])
		equal(w, "columns", w.columns("contacts"), before)
	})
}

func TestColumnsAreTyped(t *testing.T) {
	forEach(t, tabular, func(w *world) {
		w.put("calls", `{"id":1,"n":-5,"x":0.25,"ok":false,"at":"2027-01-02T03:04:05.123456+01:00","tags":["a"],"contactId":12,"phone":14155550100,"to":15,"none":null}`)
		w.publish()
		equal(w, "columns", w.columns("calls"),
			[]string{"id text", "n integer", "x number", "ok boolean", "at timestamp", "tags json", "contactId text", "phone text", "to text", "none text"})
		entry := w.manifest().Streams["calls"]
		switch w.kind {
		case "sqlite":
			w.selects(`SELECT concat_ws(' ', typeof(id), typeof(n), typeof(x), ok, datetime(at), tags->>0, typeof(phone)) AS got FROM calls`,
				row{"got": "text integer real 0 2027-01-02 02:04:05 a text"})
		case "postgres":
			w.selects(`SELECT concat_ws(' ', pg_typeof(id), pg_typeof(n), x * 2, ok, at, tags->>0, pg_typeof(phone)) AS got FROM calls`,
				row{"got": "text bigint 0.5 f 2027-01-02 02:04:05.123456+00 a text"})
		default:
			equal(w, "what DuckDB reads", duckDB(w, w.content(entry.File, entry.SHA256),
				`SELECT concat_ws(' ', id, typeof(n), n, typeof(x), x, typeof(ok), ok, epoch_us("at"), tags, phone) AS got FROM read_`+w.kind+`(%s)`),
				[]row{{"got": `1 BIGINT -5 DOUBLE 0.25 BOOLEAN false 1798855445123456 ["a"] 14155550100`}})
		}
	})
}

func TestThreadItemsBecomeRows(t *testing.T) {
	forEach(t, tabular, func(w *world) {
		w.put("threads",
			`{"id":"t1","thread":{"subject":"s","tags":["x"],"messages":[{"id":"m2","body":"new"},{"id":"m2","body":"new"}],"../people":[{"id":"p"}]},`+
				`"earlier":{"messages":[{"id":"m1","body":"lost"},{"id":"m2","body":"old"},{"id":"m2","body":"new"}]}}`,
			`{"id":"t2","thread":{"messages":[{"id":"m1","body":"one"},{"id":"m1","body":"other"},{"body":"ok"},{"body":"ok"}],"../people":[{"id":"p"}]}}`,
			`{"id":"t3","thread":[{"id":7}]}`)
		w.publish()
		const digest = "sha256:01fce58ad93a3c725db5997d137b493759e29fbbb694f22d72619f636edfaa76"
		first := []row{
			{"id": "m1", "conversation_id": "t1", "body": "lost", "_listed": "false"},
			{"id": "m2", "conversation_id": "t1", "body": "new"},
			{"id": "m2#2", "conversation_id": "t1", "body": "old", "_listed": "false"},
		}
		bare := row{"id": "7", "conversation_id": "t3"}
		w.holds("thread_messages", append(first,
			row{"id": "m1", "conversation_id": "t2", "body": "one"}, row{"id": "m1#2", "conversation_id": "t2", "body": "other"},
			row{"id": digest, "conversation_id": "t2", "body": "ok"}, row{"id": digest + "#2", "conversation_id": "t2", "body": "ok"}, bare)...)
		w.holds("thread_people", row{"id": "p", "conversation_id": "t1"}, row{"id": "p", "conversation_id": "t2"})
		w.holds("thread_items", bare)
		equal(w, "table for an array of strings", w.manifest().Streams["thread_tags"] == nil, true)

		w.delete("threads", "t2")
		w.publish()
		w.holds("thread_messages", append(first, bare)...)
	})
}

func TestFieldsBeyondTheLastColumnAreKept(t *testing.T) {
	forEach(t, tabular, func(w *world) {
		record, want := `{"id":"a"`, row{"id": "a", "_more": `{"f1000":0,"f1001":1}`}
		for i := range 1002 {
			if record += fmt.Sprintf(`,"f%d":%d`, i, i%2); i < 1000 {
				want[fmt.Sprint("f", i)] = fmt.Sprint(i % 2)
			}
		}
		w.put("contacts", record+"}")
		notes := w.publish().Notes
		if w.kind != "postgres" {
			w.holds("contacts", want)
			return
		}
		equal(w, "notes", notes, []string{"contacts: rows too wide for PostgreSQL, whose last fields are only in _raw: 1"})
		w.selects(`SELECT f901, _raw->>'f1001' AS last FROM contacts`, row{"f901": "1", "last": "1"})
	})
}

func TestCSVRunsNoFormula(t *testing.T) {
	forEach(t, []string{"csv"}, func(w *world) {
		unchanged := []string{"+14155550100", "+1 (415) 555-0100", "+44 20 7946 0958 ext. 12", "-5", "-1.5e3", "a=b", "'x", "é", " x", "a;b"}
		inert := []string{"=1+1", "+1+1", "+1-1", "@name", "\t=1", "\r=1", "\n=1", " =1", "-1+1", "-", "＝1", "+14155550100+A1", `=A1&"x"`}
		var records []string
		var want []row
		for i, text := range append(unchanged, inert...) {
			records = append(records, fmt.Sprintf(`{"id":"%02d","=v":%q}`, i, text))
			if i >= len(unchanged) {
				text = "'" + text
			}
			want = append(want, row{"id": fmt.Sprintf("%02d", i), "'=v": text})
		}
		w.put("contacts", records...)
		w.publish()
		w.holds("contacts", want...)
		entry := w.manifest().Streams["contacts"]
		equal(w, "what DuckDB reads", duckDB(w, w.content(entry.File, entry.SHA256), "FROM read_csv(%s, all_varchar = true) ORDER BY id"), want)
	})
}

func TestCSVSaysWhichFileExcelWouldSpill(t *testing.T) {
	forEach(t, []string{"csv"}, func(w *world) {
		w.put("contacts", `{"id":"a","v":"`+strings.Repeat("é", 32767)+`"}`)
		w.put("calls", `{"id":"k","v":"`+strings.Repeat("😀", 16384)+`"}`) // Excel counts each as two
		equal(w, "notes", w.publish().Notes,
			[]string{"calls.csv: cells with over 32,767 characters, which Excel would spill into new rows: 1; for a spreadsheet, use --to xlsx:DIR"})
	})
}
