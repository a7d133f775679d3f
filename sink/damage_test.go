package sink_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"odysync/checkpoint"
	"odysync/record"
)

// damage carries on with a copy of the state in which a text has a wrong byte.
func (w *world) damage(text string) {
	path := filepath.Join(w.TempDir(), "damaged.db")
	check(w.state.Backup(w.Context(), path))
	sound := must(os.ReadFile(path))
	equal(w, "the state has "+text, bytes.Contains(sound, []byte(text)), true)
	check(os.WriteFile(path, bytes.ReplaceAll(sound, []byte(text), []byte("#"+text[1:])), 0o600))
	w.useState(path)
}

func TestADamagedStreamStopsNoOther(t *testing.T) {
	forEach(t, []string{"jsonl", "csv", "sqlite", "postgres"}, func(w *world) {
		w.Drop, w.Open.Keep = []string{"contacts.ssn"}, 1
		w.put("contacts", `{"id":"a","note":"thimble","ssn":1}`, `{"id":"b"}`)
		w.put("calls", `{"id":"k"}`)
		first := w.publish().Manifest

		w.put("calls", `{"id":"l"}`)
		w.damage("thimble")
		_, err := w.try()
		if _, damaged := errors.AsType[*checkpoint.DamageError](err); !damaged {
			w.Fatalf("got %v, want the damage", err)
		}
		w.holds("calls", row{"id": "k"}, row{"id": "l"})
		equal(w, "coverage", w.manifest().Streams["contacts"].Coverage, checkpoint.Skipped)
		equal(w, "contacts that are still there", len(w.read(w, "contacts", first.Streams["contacts"])), 2)

		contacts, _ := record.StreamNamed("contacts")
		check(w.state.Mend(w.Context(), contacts))
		w.put("contacts", `{"id":"a","note":"new","ssn":1}`)
		equal(w, "previous run", w.publish().Manifest.Previous, "")
		w.holds("contacts", row{"id": "a", "note": "new"})
		equal(w, "the next run follows", w.publish().Manifest.Previous != "", true)
	})
}
