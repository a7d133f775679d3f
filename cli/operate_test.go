package cli

import (
	"archive/zip"
	"bytes"
	"os"
	"testing"

	"odysync/api/sandbox"
)

func TestLookingAtAnOldStateLeavesItAsItIs(t *testing.T) {
	archive, err := zip.OpenReader("testdata/release-0.1.0.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	inWorld(t, sandbox.Options{PageSize: 2}, func(w *world) {
		if err := os.CopyFS(".", archive); err != nil {
			t.Fatal(err)
		}
		w.storedWorkspace()
		before, _ := os.ReadFile("odysync.db")
		w.run(0, "status")
		w.wantSaid("after page 1", "sqlite:ody.sqlite", "may")
		w.run(0, "doctor", "--to", "jsonl:export", "--to", "sqlite:ody.sqlite")
		w.run(2, "export", "--to", "xml:out", "--metrics-file", "odysync.prom")
		if after, err := os.ReadFile("odysync.db"); err != nil || !bytes.Equal(before, after) {
			t.Errorf("the state has changed (%v)", err)
		}
	})
}
