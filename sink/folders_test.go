package sink_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestChangeFeedsReplayToTheSnapshot(t *testing.T) {
	forEach(t, []string{"jsonl+gzip", "csv", "jsonl+s3"}, func(w *world) {
		w.Open.Changes, w.Open.Keep = true, 1
		random, replica := rand.New(rand.NewPCG(3, 4)), map[string]row{}
		for night := range 12 {
			for range 6 {
				if id := fmt.Sprint("c", random.IntN(8)); random.IntN(3) == 0 {
					w.delete("contacts", id)
				} else {
					w.put("contacts", fmt.Sprintf(`{"id":%q,"v":%d,"x":"y"}`, id, random.IntN(3)))
				}
			}
			if night == 8 {
				w.Drop = []string{"contacts.x"}
				w.put("contacts", `{"id":"new","x":"y"}`)
			}
			if night%4 == 2 {
				continue
			}
			entry, seen := w.publish().Manifest.Streams["contacts"], map[string]bool{}
			for line := range bytes.Lines(w.content(entry.Changes, entry.ChangesSHA256)) {
				var change struct {
					Op, ID string
					Record json.RawMessage
				}
				check(json.Unmarshal(line, &change))
				equal(w, "the feed already had the record of "+string(line), seen[change.ID], false)
				seen[change.ID] = true
				equal(w, "the replica lacks the record of "+string(line), replica[change.ID] == nil, change.Op == "added")
				if replica[change.ID] = rowOf(change.Record); change.Op == "deleted" {
					delete(replica, change.ID)
				}
			}
			snapshot := map[string]row{}
			for _, r := range w.live("contacts") {
				snapshot[r["id"]] = r
			}
			equal(w, "replica", replica, snapshot)
		}
	})
}

func TestKeepPrunesOnlyOlderRuns(t *testing.T) {
	forEach(t, []string{"jsonl", "jsonl+s3"}, func(w *world) {
		w.put("contacts", `{"id":"a"}`)
		want := []string{"manifest.json"}
		if w.dir != "" {
			for _, name := range []string{"notes/manifest.json", "20200101T000000Z-0000/mine.txt"} {
				check(os.MkdirAll(filepath.Join(w.dir, filepath.Dir(name)), 0o700))
				check(os.WriteFile(filepath.Join(w.dir, name), nil, 0o600))
				want = append(want, name)
			}
		}
		w.publish()
		w.publish()
		w.Open.Keep = 2
		for range 2 {
			run := w.publish().Manifest.Run
			want = append(want, run+"/contacts.jsonl", run+"/manifest.json")
		}
		var got []string
		for name := range w.files() {
			got = append(got, name)
		}
		equal(w, "files", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	})
}

func TestOutputIsForItsOwnerOnly(t *testing.T) {
	forEach(t, []string{"csv"}, func(w *world) {
		w.put("contacts", `{"id":"a"}`)
		w.To = append(w.To, "sqlite:"+filepath.Join(w.dir, "db", "ody.sqlite"))
		w.publish()
		equal(w, "latest", w.publish().Manifest.Run, must(os.Readlink(filepath.Join(w.dir, "latest"))))
		check(filepath.Walk(w.dir, func(path string, info fs.FileInfo, err error) error {
			if err == nil && info.Name() != "latest" {
				equal(w, "others' rights to "+path, info.Mode().Perm()&0o077, 0)
			}
			return err
		}))
	})
}

func TestAFolderWithSomeoneElsesFilesIsRefused(t *testing.T) {
	for _, c := range []struct{ name, file, content, saying string }{
		{"another program's manifest", "manifest.json", `{"name":"my app"}`, "not odysync's"},
		{"a newer release's manifest", "manifest.json", `{"format":2,"state":"s","streams":[]}`, "newer release"},
		{"a file named latest", "latest", "mine", "not the link"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, newTarget(t, "jsonl"))
			w.put("contacts", `{"id":"a"}`)
			check(os.Mkdir(w.dir, 0o700))
			check(os.WriteFile(filepath.Join(w.dir, c.file), []byte(c.content), 0o600))
			w.TakeOver = true
			w.refuses(c.saying)
			equal(t, "files", w.files(), map[string][]byte{c.file: []byte(c.content)})
		})
	}
}

func TestOneFailingDestinationStopsNoOther(t *testing.T) {
	forEach(t, []string{"jsonl"}, func(w *world) {
		w.put("contacts", `{"id":"a"}`)
		obstacle := filepath.Join(w.TempDir(), "file")
		check(os.WriteFile(obstacle, nil, 0o600))
		w.To = []string{w.spec, "csv:" + obstacle + "/csv", "sqlite:" + obstacle + "/db"}
		results, err := w.try()
		wantError(w, err, "csv:"+obstacle)
		equal(w, "failures", strings.Count(err.Error(), "not a directory"), 2)
		equal(w, "published", []bool{results[0].Manifest != nil, results[1].Manifest != nil, results[2].Manifest != nil}, []bool{true, false, false})
		w.holds("contacts", row{"id": "a"})

		check(os.Remove(obstacle))
		for _, result := range must(w.try())[1:] {
			equal(w, "added", result.Manifest.Streams["contacts"].Added, 1)
		}
	})
}

func TestAFolderKeepsItsFormatUntilTakeOver(t *testing.T) {
	forEach(t, []string{"jsonl"}, func(w *world) {
		w.put("contacts", `{"id":"a"}`)
		w.publish()
		w.Open.Compress = "gzip"
		w.publish()
		w.To[0] = strings.Replace(w.To[0], "jsonl:", "csv:", 1)
		w.refuses("another format than .csv")
		w.TakeOver = true
		equal(w, "file", path.Base(w.publish().Manifest.Streams["contacts"].File), "contacts.csv.gz")
	})
}
