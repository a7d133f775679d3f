package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"odysync/record"
)

// storeCalls makes a state of two blocks, and returns its path.
func storeCalls(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "odysync.db")
	state := must(Open(t.Context(), path))
	mirror := must(state.Mirror(t.Context(), record.Calls))
	for block := range 2 {
		commit := Commit{Progress: &Progress{Coverage: Complete}}
		for i := range 3 {
			commit.Records = append(commit.Records, record.Record{ID: fmt.Sprint(block, i), JSON: []byte("{}")})
		}
		check(mirror.Store(t.Context(), commit))
	}
	check(state.Close())
	return path
}

func readCalls(t *testing.T, path string) (ids string, err error) {
	state, err := OpenReadOnly(t.Context(), path)
	if err != nil {
		return "", err
	}
	defer state.Close()
	snapshot, err := state.Snapshot(t.Context())
	if err != nil {
		return "", err
	}
	err = snapshot.Changes(t.Context(), record.Calls, 0, func(c Change) error {
		ids += fmt.Sprintln(c.ID, c.Op)
		return nil
	})
	return fmt.Sprint(ids, must(snapshot.Count(t.Context(), record.Calls, 0))), errors.Join(err, snapshot.Close())
}

func TestAFlippedBitAmongTheBlocksNeverHidesARecord(t *testing.T) {
	path := storeCalls(t)
	want, sound := must(readCalls(t, path)), must(os.ReadFile(path))
	state := must(OpenReadOnly(t.Context(), path))
	var pages []int
	check(state.db.List(t.Context(), &pages, `SELECT rootpage FROM sqlite_schema WHERE name IN ('blocks', 'blocks_by_stream')`))
	check(state.Close())

	const pageSize = 16384
	var refused int
	for _, page := range pages {
		for at := (page - 1) * pageSize; at < page*pageSize; at++ {
			if sound[at] == 0 { // nearly all of these are free space
				continue
			}
			damaged := bytes.Clone(sound)
			damaged[at] ^= 1 << (at % 3)
			check(os.WriteFile(path, damaged, 0o600))
			if got, err := readCalls(t, path); err != nil {
				refused++
			} else if got != want {
				t.Fatalf("with byte %d of page %d changed, the state holds\n%s", at%pageSize, page, got)
			}
		}
	}
	if refused < 100 {
		t.Errorf("only %d flips were refused, so the test has missed its pages", refused)
	}
}
