package checkpoint

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"odysync/record"

	"github.com/google/go-cmp/cmp"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(err error) { must(0, err) }

func newState(t *testing.T) *State {
	state := must(Open(t.Context(), filepath.Join(t.TempDir(), "a ?#%.db")))
	t.Cleanup(func() { check(state.Close()) })
	return state
}

// The mirror behaves as a map does, and the changes since any version lead from the map then to the map now.
func TestMirrorAgreesWithAMap(t *testing.T) {
	for seed := range uint64(4) {
		ctx, state, random := t.Context(), newState(t), rand.New(rand.NewPCG(seed, 0))
		model, history := map[string]string{}, map[Version]map[string]string{0: {}}
		someID := func() string { return fmt.Sprint(random.IntN(300)) }
		for range 12 {
			mirror, seen := must(state.Mirror(ctx, record.Contacts)), map[string]bool{}
			for page := range random.IntN(8) {
				commit := Commit{Delete: []string{someID(), someID()}, Progress: &Progress{Sweep: &Sweep{Number: 1, Pages: page + 1}}}
				maps.DeleteFunc(model, func(id, _ string) bool { return id == commit.Delete[0] || id == commit.Delete[1] })
				for range random.IntN(400) {
					id := someID()
					model[id], seen[id] = strings.Repeat(id, 1+random.IntN(3)*int(seed)*500), true
					commit.Records = append(commit.Records, record.Record{ID: id, JSON: []byte(model[id])})
				}
				check(mirror.Store(ctx, commit))
				history[must(state.Version(ctx))] = maps.Clone(model)
			}
			check(mirror.Store(ctx, Commit{Delete: must(must(mirror.Seen(ctx)).Missed())}))
			maps.DeleteFunc(model, func(id, _ string) bool { return !seen[id] })
			if mirror.Len() != len(model) {
				t.Fatalf("seed %d: the mirror counts %d records, want %d", seed, mirror.Len(), len(model))
			}
			check(state.SaveProgress(ctx, record.Contacts, Progress{}))
			check(state.Compact(ctx, record.Contacts))
		}
		for since, then := range history {
			if diff := cmp.Diff(model, replay(t, state, since, then)); diff != "" {
				t.Fatalf("seed %d, since version %d (-want +got):\n%s", seed, since, diff)
			}
		}
	}
}

func replay(t *testing.T, state *State, since Version, records map[string]string) map[string]string {
	snapshot := must(state.Snapshot(t.Context()))
	defer func() { check(snapshot.Close()) }()
	ops := map[Op]int{}
	check(snapshot.Changes(t.Context(), record.Contacts, since, func(c Change) error {
		if _, had := records[c.ID]; had != (c.Op == Changed || c.Op == Deleted) {
			t.Errorf("%s is %s since version %d, but being there then was %t", c.ID, c.Op, since, had)
		}
		if records[c.ID] = string(c.JSON); !c.DeletedAt.IsZero() {
			delete(records, c.ID)
		}
		ops[c.Op]++
		return nil
	}))
	if got, want := must(snapshot.Count(t.Context(), record.Contacts, since)), (Counts{Added: ops[Added], Changed: ops[Changed], Deleted: ops[Deleted]}); got != want {
		t.Errorf("counted %+v, want %+v", got, want)
	}
	return records
}

func TestTheFileDoesNotGrowWhenTheWorkspaceDoesNot(t *testing.T) {
	ctx, state, random := t.Context(), newState(t), rand.New(rand.NewPCG(1, 0))
	const records, size = 2000, 400
	for night := range 40 {
		var commit Commit
		for id := range records {
			if noise := make([]byte, size); night == 0 || random.IntN(10) == 0 {
				must(rand.NewChaCha8([32]byte{byte(night), byte(id), byte(id >> 8)}).Read(noise))
				commit.Records = append(commit.Records, record.Record{ID: fmt.Sprint(id), JSON: noise})
			}
		}
		mirror := must(state.Mirror(ctx, record.Contacts))
		check(mirror.Store(ctx, commit))
		check(state.Compact(ctx, record.Contacts))
	}
	check(state.db.Exec(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`))
	if got := must(os.Stat(state.Path())).Size(); got > 5*records*size/2 {
		t.Errorf("%d bytes of records that do not compress take %d", records*size, got)
	}
}

func TestASnapshotStandsStill(t *testing.T) {
	ctx, state := t.Context(), newState(t)
	mirror := must(state.Mirror(ctx, record.Contacts))
	check(mirror.Store(ctx, Commit{Records: []record.Record{{ID: "1", JSON: []byte("old")}}}))
	snapshot := must(state.Snapshot(ctx))
	defer func() { check(snapshot.Close()) }()
	check(mirror.Store(ctx, Commit{Records: []record.Record{{ID: "1", JSON: []byte("new")}, {ID: "2", JSON: []byte("new")}}}))
	var got string
	check(snapshot.Records(ctx, record.Contacts, func(r record.Record) error { got += string(r.JSON); return nil }))
	if got != "old" {
		t.Errorf("the snapshot holds %q", got)
	}
}

func TestAHugeRecord(t *testing.T) {
	mirror := must(newState(t).Mirror(t.Context(), record.Threads))
	huge := strings.Repeat("0123456789", 2<<20)
	check(mirror.Store(t.Context(), Commit{Records: []record.Record{{ID: "small", JSON: []byte("{}")}, {ID: "huge", JSON: []byte(huge)}}}))
	if got := must(mirror.Last("huge")); string(got) != huge {
		t.Errorf("%d bytes came back as %d", len(huge), len(got))
	}
}

func TestAMirrorIsSpentAfterAFailedWrite(t *testing.T) {
	ctx, state := t.Context(), newState(t)
	mirror := must(state.Mirror(ctx, record.Calls))
	commit := Commit{Records: []record.Record{{ID: "1", JSON: []byte("{}")}}}
	check(state.db.Exec(ctx, `CREATE TRIGGER refuse BEFORE INSERT ON bodies BEGIN SELECT RAISE(ABORT, 'no room'); END`))
	first := mirror.Store(ctx, commit)
	check(state.db.Exec(ctx, `DROP TRIGGER refuse`))
	if second := mirror.Store(ctx, commit); first == nil || second == nil || mirror.Has("1") {
		t.Errorf("the writes returned %v and %v; the mirror claims the record: %t", first, second, mirror.Has("1"))
	}
}
