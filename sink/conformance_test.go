package sink_test

import (
	"fmt"
	"path"
	"testing"

	"odysync/checkpoint"
	"odysync/record"
)

func TestTheSamePublishTwice(t *testing.T) {
	forEach(t, everyKind, func(w *world) {
		equal(w, "manifest of a new destination", w.manifest() == nil, true)
		w.put("contacts", `{"id":"a","firstName":"Zoë","n":1}`, `{"id":"b","firstName":"ليلى, \"Lily\"\nL."}`)
		want := []row{{"id": "a", "firstName": "Zoë", "n": "1"}, {"id": "b", "firstName": "ليلى, \"Lily\"\nL."}}
		first := w.publish().Manifest
		w.holds("contacts", want...)
		w.counts("contacts", 2, 0, 0)

		equal(w, "notes", w.publish().Notes, nil)
		w.holds("contacts", want...)
		w.counts("contacts", 0, 0, 0)
		equal(w, "previous run", w.manifest().Previous, first.Run)
		equal(w, "checksum", w.manifest().Streams["contacts"].SHA256, first.Streams["contacts"].SHA256)
	})
}

func TestAMissedNightIsCaughtUp(t *testing.T) {
	forEach(t, everyKind, func(w *world) {
		w.put("contacts", `{"id":"a","v":1}`, `{"id":"b","v":1}`, `{"id":"c","v":1}`)
		w.publish()

		w.put("contacts", `{"id":"a","v":2}`, `{"id":"brief","v":2}`)
		w.delete("contacts", "b")
		elsewhere := w.job
		elsewhere.To = []string{"jsonl:" + w.TempDir()}
		must(elsewhere.run(w.Context(), w.state))

		w.put("contacts", `{"id":"d","v":3}`)
		w.delete("contacts", "brief")
		w.publish()
		w.holds("contacts", row{"id": "a", "v": "2"}, row{"id": "c", "v": "1"}, row{"id": "d", "v": "3"})
		w.counts("contacts", 1, 1, 1)
	})
}

func TestADeleteAndAReturn(t *testing.T) {
	forEach(t, everyKind, func(w *world) {
		w.put("contacts", `{"id":"a"}`, `{"id":"b","v":1}`)
		w.publish()
		w.delete("contacts", "b")
		w.publish()
		w.holds("contacts", row{"id": "a"})
		w.counts("contacts", 0, 0, 1)
		if w.db != nil {
			w.selects(`SELECT id, v, _raw->>'v' AS raw FROM contacts WHERE _deleted_at > '2020-01-01'`, row{"id": "b", "v": "1", "raw": "1"})
		}
		w.put("contacts", `{"id":"b","v":1}`)
		w.publish()
		w.holds("contacts", row{"id": "a"}, row{"id": "b", "v": "1"})
		w.counts("contacts", 1, 0, 0)
	})
}

func TestEmptySkippedAndPartialStreams(t *testing.T) {
	forEach(t, everyKind, func(w *world) {
		w.refuses("nothing to publish")
		w.put("contacts")
		w.commit("calls", checkpoint.Commit{
			Records:  []record.Record{{ID: "k", JSON: []byte(`{"id":"k"}`)}},
			Progress: &checkpoint.Progress{Coverage: checkpoint.Partial, Reason: "capped"},
		})
		w.publish()
		w.holds("contacts")
		w.holds("calls", row{"id": "k"})
		streams := w.manifest().Streams
		equal(w, "coverage", fmt.Sprint(streams["contacts"].Coverage, streams["calls"].Coverage, streams["threads"].Coverage), "completepartialskipped")
		equal(w, "reason", streams["calls"].Reason, "capped")
		equal(w, "file of a skipped stream", streams["threads"].File, "")

		w.put("contacts", `{"id":"a","n":1}`)
		w.put("threads", `{"id":"t","thread":{}}`)
		w.publish()
		w.holds("contacts", row{"id": "a", "n": "1"})
		w.holds("threads", row{"id": "t", "thread": "{}"})
	})
}

func TestEveryDigitSurvives(t *testing.T) {
	forEach(t, everyKind, func(w *world) {
		const long, fine = "123456789012345678901234567890", "0.12345678901234567890123"
		w.put("contacts", `{"id":9007199254740992,"long":`+long+`,"big":9007199254740993,"mixed":0.5,"fine":`+fine+`}`,
			`{"id":9007199254740993,"long":1,"big":-1,"mixed":9007199254740993,"fine":1e99999}`)
		w.publish()
		w.holds("contacts", row{"id": "9007199254740992", "long": long, "big": "9007199254740993", "mixed": "0.5", "fine": fine},
			row{"id": "9007199254740993", "long": "1", "big": "-1", "mixed": "9007199254740993", "fine": "1e99999"})
	})
}

func TestAFieldThatChangesTypeLosesNothing(t *testing.T) {
	forEach(t, everyKind, func(w *world) {
		const when = "2027-01-02T03:04:05.120+01:00"
		w.put("contacts", `{"id":"a","v":7,"code":"007","at":"`+when+`","ok":true,"late":null,"x":1,"j":{"k":1}}`)
		w.publish()
		w.put("contacts", `{"id":"b","v":"7;8","at":"soon","ok":2,"late":5,"x":1.5,"j":"none"}`)
		notes := w.publish().Notes
		w.put("contacts", `{"id":"c","v":{"k":[7]}}`)
		w.publish()
		one := "1"
		if w.kind == "parquet" {
			one = "1.0" // as DuckDB prints it
		}
		w.holds("contacts", row{"id": "a", "v": "7", "code": "007", "at": when, "ok": "true", "x": one, "j": `{"k":1}`},
			row{"id": "b", "v": "7;8", "at": "soon", "ok": "2", "late": "5", "x": "1.5", "j": "none"}, row{"id": "c", "v": `{"k":[7]}`})
		if w.kind != "jsonl" {
			equal(w, "columns", w.columns("contacts"), []string{"id text", "v text", "code text", "at text", "ok text", "late integer", "x number", "j text"})
			equal(w, "first note", notes[0], `contacts: column "v" changed type from integer to text`)
		}
		if w.kind == "sqlite" {
			w.selects(`PRAGMA integrity_check`, row{"integrity_check": "ok"})
		}
	})
}

func TestALateKeyHasItsColumn(t *testing.T) {
	forEach(t, everyKind, func(w *world) {
		w.put("contacts", append(people(5000, "x"), `{"id":"z","late":"here"}`)...)
		w.publish()
		equal(w, "last row", w.live("contacts")[5000], row{"id": "z", "late": "here"})
	})
}

func TestAwkwardCharacters(t *testing.T) {
	forEach(t, everyKind, func(w *world) {
		const record = `{"id":"a","nul":"x\u0000y","k\u0000":"key","lone":"\ud83d","spelled":"\\u0000","pair":"\ud83d\ude00","in":["\u0000\udc00"]}`
		w.put("contacts", record)
		w.publish()
		want := row{"id": "a", "nul": "x\x00y", "k\uFFFD": "key", "lone": "\uFFFD", "spelled": `\u0000`, "pair": "😀", "in": `["\u0000\udc00"]`}
		switch w.kind {
		case "jsonl":
			entry := w.manifest().Streams["contacts"]
			equal(w, "line", string(w.content(entry.File, entry.SHA256)), record+"\n")
			return
		case "sqlite":
			w.selects(`SELECT _raw FROM contacts`, row{"_raw": record})
		case "postgres":
			want["nul"], want["in"] = "x\uFFFDy", "[\"\uFFFD\uFFFD\"]"
			w.selects(`SELECT _raw->>'nul' AS nul, _raw->>'spelled' AS spelled FROM contacts`, row{"nul": "x\uFFFDy", "spelled": `\u0000`})
		}
		w.holds("contacts", want)
	})
}

func TestAnUnknownMarkIsRefusedUntilTakeOver(t *testing.T) {
	forEach(t, everyKind, func(w *world) {
		w.put("contacts", `{"id":"a"}`, `{"id":"gone"}`)
		w.put("calls", `{"id":"old"}`)
		w.put("messages", `{"id":"old"}`)
		w.put("threads", `{"id":"t","thread":{"messages":[{"id":"old"}]}}`)
		theirs := w.publish().Manifest

		w.loseState()
		w.put("contacts", `{"id":"a"}`)
		w.put("calls", `{"id":"new"}`)
		w.put("threads", `{"id":"t","thread":{"messages":[{"id":"new"}]}}`)
		w.refuses("--take-over")

		w.TakeOver, w.Open.Keep = true, 1
		equal(w, "previous run", w.publish().Manifest.Previous, "")
		w.TakeOver = false
		w.publish()
		w.holds("contacts", row{"id": "a"})
		if w.db == nil {
			w.content(theirs.Streams["calls"].File, theirs.Streams["calls"].SHA256)
			return
		}
		w.holds("calls", row{"id": "new"}, row{"id": "old"})
		w.holds("thread_messages", row{"id": "new", "conversation_id": "t"}, row{"id": "old", "conversation_id": "t", "_listed": "false"})
		w.selects(`SELECT id FROM messages WHERE _deleted_at IS NULL`, row{"id": "old"})
	})
}

func TestARestoredStateDoesNotKnowLaterRuns(t *testing.T) {
	forEach(t, []string{"jsonl", "sqlite"}, func(w *world) {
		w.put("contacts", `{"id":"a"}`)
		w.publish()
		backup := path.Join(w.TempDir(), "backup.db")
		check(w.state.Backup(w.Context(), backup))
		w.publish()
		w.useState(backup)
		w.refuses("--take-over")
	})
}
