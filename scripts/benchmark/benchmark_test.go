package main

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestARowNamesEachMissedTarget(t *testing.T) {
	w := workload{name: "C", about: "limited", against: reference{name: "floor"}, target: 1.05, megabytes: 64}
	floor := []sample{{wall: 9 * time.Second}, {wall: 11 * time.Second}}
	good := sample{wall: 10 * time.Second, cpu: time.Second, memory: 30e6, tally: tally{of: "refusals"}}
	bad := sample{wall: 12 * time.Second, cpu: time.Second, memory: 65e6, tally: tally{of: "refusals", count: 2}}
	for want, own := range map[string][]sample{
		"| C | limited | 10.000 s | 1.000 s | floor | 10.000 s | 1.00 | 1.05 | 30 MB (at most 64) | 0 refusals (at most 0) | met |": {good},
		"| 1.00 | 1.05 | 65 MB (at most 64) | 2 refusals (at most 0) | **missed: memory, requests** |":                              {good, bad, good},
		"| 1.20 | 1.05 | 65 MB (at most 64) | 2 refusals (at most 0) | **missed: time, memory, requests** |":                        {bad, good, bad},
	} {
		if got := row(w, own, floor); !strings.HasSuffix(got, want) {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestWorkloadsAreChosenByNameOrPattern(t *testing.T) {
	for short, want := range map[bool][]string{false: {"S", "A", "A10", "A2", "A2-deletes"}, true: {"S", "A", "A2", "A2-deletes"}} {
		chosen, err := choose([]string{"S", "A*"}, short)
		var names []string
		for _, w := range chosen {
			names = append(names, w.name)
		}
		if err != nil || !slices.Equal(names, want) {
			t.Errorf("short %t: got %v, %v; want %v", short, names, err, want)
		}
	}
	if _, err := choose([]string{"A", "Z"}, false); err == nil {
		t.Error("an unknown workload was passed over")
	}
}

func TestARunIsMeasuredAloneAndMustDoItsWork(t *testing.T) {
	b, err := newBench(t.TempDir(), "unused", "")
	if err != nil {
		t.Fatal(err)
	}
	ballast := slices.Repeat([]byte{1}, 100e6)
	took, err := b.take(func(t *turn) (sample, error) { return t.run("true") }, 1)
	runtime.KeepAlive(ballast)
	if err != nil || took.memory == 0 || took.memory > 50e6 {
		t.Errorf("a tiny program took %d bytes, %v", took.memory, err)
	}

	const losesRecords = `#!/bin/sh
mkdir export
echo '{"streams":{"contacts":{"file":"contacts.jsonl","records":1000}}}' >export/manifest.json
echo '{}' >export/contacts.jsonl
`
	for script, want := range map[string]string{losesRecords: "holds 1 contacts, not 1000", "#!/bin/sh\nexit 4\n": "exit status 4"} {
		b.odysync = b.dir + "/odysync"
		if err := os.WriteFile(b.odysync, []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
		if _, err := b.take(export(small, lists[:1]), 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
