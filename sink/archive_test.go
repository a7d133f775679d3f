package sink_test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"odysync/sink"
)

var archives = []string{"html", "html+gzip", "html+s3"}

func (w *world) putHistory(text string) {
	w.put("contacts", `{"id":"a","firstName":"Zoë","phone":"+14155550111","email":"zoe@example.com"}`)
	w.put("threads", `{"id":"t","thread":{"messages":[{"id":"m","direction":"inbound","from":"+14155550111","createdAt":"2026-03-04T12:00:00Z","body":"`+text+`"}]}}`)
}

var pageLink = regexp.MustCompile(`(?:href|src)="([^"#]+)`)

// wholeArchive checks that the destination has one run and nothing else, that the manifest accounts
// for each of its files, and that every link leads to one. It returns the run.
func (w *world) wholeArchive() string {
	w.Helper()
	m, files := w.manifest(), w.files()
	want := []string{"index.html", "manifest.json", m.Run + "/manifest.json", m.Pages.List}
	for line := range strings.Lines(string(w.content(m.Pages.List, m.Pages.SHA256))) {
		checksum, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		w.content(name, checksum)
		want = append(want, name)
	}
	equal(w, "files", slices.Sorted(maps.Keys(files)), slices.Sorted(slices.Values(want)))
	equal(w, "files in the manifest", m.Pages.Files, len(want)-4)
	for name, page := range files {
		for _, link := range pageLink.FindAllSubmatch(page, -1) {
			if target := path.Join(path.Dir(name), string(link[1])); path.Ext(name) == ".html" && files[target] == nil {
				w.Errorf("%s links to %s, which is not there", name, target)
			}
		}
	}
	return m.Run
}

func (w *world) anyFileHas(text string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(w.files())), func(file []byte) bool { return bytes.Contains(file, []byte(text)) })
}

func TestAnArchiveOpensAtItsNewestRun(t *testing.T) {
	forEach(t, archives, func(w *world) {
		w.Open.Keep = 1
		w.putHistory("the first night")
		w.publish()
		w.putHistory("the second night")
		result := w.publish()
		run := w.wholeArchive()
		equal(w, "page to open", result.Written.Open, strings.TrimPrefix(w.spec, "html:")+"/index.html")
		equal(w, "the first page is new", bytes.Contains(w.files()["index.html"], []byte("the second night")), true)
		contacts := result.Manifest.Streams["contacts"]
		equal(w, "page of contacts", contacts.File, run+"/contacts.html")
		equal(w, "it has Zoë", bytes.Contains(w.content(contacts.File, contacts.SHA256), []byte("Zoë")), true)
		w.counts("threads", 0, 1, 0)
	})
}

func TestAnArchiveIsRedactedAndOmitsTheDeleted(t *testing.T) {
	forEach(t, []string{"html"}, func(w *world) {
		w.Open.Keep, w.Drop = 1, []string{"contacts.email", "thread_messages.body"}
		w.putHistory("a private word")
		w.put("contacts", `{"id":"b","firstName":"Gwen"}`)
		w.delete("contacts", "b")
		w.publish()
		for _, hidden := range []string{"zoe@example.com", "private", "Gwen"} {
			equal(w, "a file has "+hidden, w.anyFileHas(hidden), false)
		}
		equal(w, "the first page tells of the rules", bytes.Contains(w.files()["index.html"], []byte("contacts.email")), true)
		equal(w, "it tells how to name the text", bytes.Contains(w.files()["index.html"], []byte("--field text=thread_messages.FIELD")), true)
		w.IncludeDeleted = true
		w.publish()
		equal(w, "a file has Gwen", w.anyFileHas("Gwen"), true)
	})
}

func TestAnInterruptedArchiveLeavesTheLastOne(t *testing.T) {
	forEach(t, []string{"html", "html+s3"}, func(w *world) {
		w.Open.Keep = 1
		w.putHistory("the first night")
		w.publish()
		before := w.files()["index.html"]
		w.putHistory("the second night")
		// The fourth record is the thread, as its page is about to be written.
		broken := stoppedMidway{must(w.sinks())[0], 3, func() error { return context.Canceled }}
		_, err := w.runTo(w.Context(), w.state, []sink.Sink{broken})
		equal(w, "it was interrupted", errors.Is(err, context.Canceled), true)
		equal(w, "first page", w.files()["index.html"], before)
		w.publish()
		w.wholeArchive()
	})
}

func TestAnArchiveReplacesNoOtherSite(t *testing.T) {
	forEach(t, []string{"html"}, func(w *world) {
		w.putHistory("Hello")
		check(os.Mkdir(w.dir, 0o700))
		check(os.WriteFile(filepath.Join(w.dir, "index.html"), []byte("<h1>Our shop</h1>"), 0o600))
		w.TakeOver = true
		w.refuses("index.html is not odysync's")

		check(os.Remove(filepath.Join(w.dir, "index.html")))
		w.TakeOver = false
		w.publish()
		w.To[0] = "csv:" + w.dir
		w.refuses("another format than .csv")
		w.TakeOver = true
		w.publish()
		equal(w, "first page after a take-over", w.files()["index.html"], nil)
	})
}
