package sink_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"odysync/checkpoint/files"
	"odysync/record"
)

// attach saves a file, and enters it in the index as a contact's photo.
func (w *world) attach(contact, content string) record.File {
	writer := must(w.state.Files().NewWriter(func() uint64 { return 0 }))
	saved := must(must(writer.Receive(strings.NewReader(content), ".png")).Keep())
	file := record.File{
		ID: "of-" + contact, Stream: "contacts", Record: contact, Field: "photo.url", URL: "https://files.example/" + contact,
		Type: "image/png", Bytes: saved.Bytes, SHA256: files.SHA256Of(saved.Name), Path: "media/" + saved.Name,
	}
	w.put("contacts", fmt.Sprintf(`{"id":%q,"email":"x","photo":{"url":%q}}`, contact, file.URL))
	w.put("media", string(file.JSON()))
	return file
}

// indexRow is a saved file's row, as a destination that takes files shows it.
func (w *world) indexRow(file record.File) row {
	r := rowOf(file.JSON())
	if w.db != nil {
		delete(r, "path")
	}
	return r
}

// holdsFiles checks the contents of media/, where the destination has one.
func (w *world) holdsFiles(want ...string) {
	w.Helper()
	if w.db != nil {
		return
	}
	var got []string
	for name, content := range w.files() {
		if path.Base(path.Dir(name)) == "media" && files.IsName(path.Base(name)) {
			got = append(got, string(content))
		}
	}
	slices.Sort(got)
	equal(w, "files", got, want)
}

func TestFilesAreSharedByTheRuns(t *testing.T) {
	forEach(t, everyKind, func(w *world) {
		w.Open.Keep = 2
		a, b, same := w.attach("a", "first"), w.attach("b", "second"), w.attach("c", "first")
		lost := record.File{ID: "of-d", Stream: "contacts", Record: "d", Field: "photo.url", Problem: "gone (404)"}
		w.put("media", string(lost.JSON()))
		w.publish()
		w.holds("media", w.indexRow(a), w.indexRow(b), w.indexRow(same), w.indexRow(lost))
		w.holdsFiles("first", "second")

		// With the state's copies gone, only those at the destination can serve.
		check(w.state.Files().Prune(func(string) bool { return false }))
		w.delete("media", b.ID, same.ID, lost.ID)
		equal(w, "what needs attention", w.publish().Attention, nil)
		w.holds("media", w.indexRow(a))
		w.holdsFiles("first", "second")
		w.publish()
		w.holdsFiles("first")
	})
}

func TestAnIndexWithNoRowsHasItsColumns(t *testing.T) {
	forEach(t, tabular, func(w *world) {
		w.put("media")
		w.publish()
		columns := strings.Join(w.columns("media"), ", ")
		if !strings.HasPrefix(columns, "id text, stream text, record text, item text, field text, url text, type text, bytes integer, sha256 text, path text, problem text") {
			w.Errorf("the columns are %s", columns)
		}
	})
}

func TestFilesUnderRules(t *testing.T) {
	forEach(t, everyKind, func(w *world) {
		w.Open.Keep, w.Open.Changes = 1, true
		file := w.attach("a", "picture")
		w.publish()

		w.Drop = []string{"contacts.email"}
		if result := w.publish(); w.db == nil {
			w.notesSay(result, "--allow-media")
			equal(w, "path", w.live("media")[0]["path"], "")
		}
		w.holdsFiles()

		w.AllowMedia = true
		w.publish()
		w.holds("media", w.indexRow(file))
		w.holdsFiles("picture")

		w.Drop = append(w.Drop, "contacts.photo")
		w.publish()
		w.holdsFiles()
		if all := w.everything(); strings.Contains(all, file.URL) || strings.Contains(all, file.SHA256) {
			w.Error("the dropped link, or its file's checksum, is still there")
		}
	})
}
