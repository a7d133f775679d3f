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
	good := sample{wall: 10 * time.Second, cpu: time.Second, memory: 30e6, tallies: []tally{{"refusals", 0, 0}}}
	bad := sample{wall: 12 * time.Second, cpu: time.Second, memory: 65e6, tallies: []tally{{"refusals", 2, 0}}}
	for _, c := range []struct {
		name string
		own  []sample
		want string
	}{
		{"one good run", []sample{good}, "| C | limited | 1 | 10.000 s | 1.000 s | floor | 10.000 s | 1.00 | 1.05 | 30 MB (at most 64) | 0 refusals (at most 0) | met |"},
		{"one bad run of three", []sample{good, bad, good}, "| 1.00 | 1.05 | 65 MB (at most 64) | 2 refusals (at most 0) | **missed: memory, refusals** |"},
		{"two bad runs of three", []sample{bad, good, bad}, "| 1.20 | 1.05 | 65 MB (at most 64) | 2 refusals (at most 0) | **missed: time, memory, refusals** |"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := row(w, c.own, floor); !strings.HasSuffix(got, c.want) {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
	if got := row(workload{within: 11 * time.Second}, []sample{bad}, nil); !strings.Contains(got, "missed: time") {
		t.Errorf("12 s against a target of 11 s: %s", got)
	}
}

func TestWorkloadsAreChosenByNameOrPattern(t *testing.T) {
	for _, c := range []struct {
		name  string
		short bool
		want  []string
	}{
		{"every size", false, []string{"S", "A", "A10", "A2", "A2-deletes"}},
		{"short", true, []string{"S", "A", "A2", "A2-deletes"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			chosen, err := choose([]string{"S", "A*"}, false, c.short)
			var names []string
			for _, w := range chosen {
				names = append(names, w.name)
			}
			if err != nil || !slices.Equal(names, c.want) {
				t.Errorf("got %v, %v; want %v", names, err, c.want)
			}
		})
	}
	if _, err := choose([]string{"A", "Z"}, false, false); err == nil {
		t.Error("an unknown workload was passed over")
	}
}

func TestTheFloorOfEachLimit(t *testing.T) {
	for _, c := range []struct {
		name string
		want time.Duration
	}{{"C", 10 * time.Second}, {"L1", 29750 * time.Millisecond}, {"L2-fixed", 27 * time.Second}, {"L2-sliding", 27 * time.Second}, {"L3", 12 * time.Second}} {
		t.Run(c.name, func(t *testing.T) {
			chosen, err := choose([]string{c.name}, false, false)
			if err != nil {
				t.Fatal(err)
			}
			if floor, err := chosen[0].against.job(&turn{bench: &bench{options: options{shrink: 1}}, size: 1}); floor.wall != c.want {
				t.Errorf("got %v, %v; want %v", floor.wall, err, c.want)
			}
		})
	}
}

func TestARunIsMeasuredAloneAndMustDoItsWork(t *testing.T) {
	b, err := newBench(t.TempDir(), options{binary: "unused", shrink: 1})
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
	for _, test := range []struct{ name, script, want string }{
		{"lost records", losesRecords, "holds 1 contacts, not 1000"},
		{"another exit code", "#!/bin/sh\nexit 4\n", "exit status 4"},
	} {
		t.Run(test.name, func(t *testing.T) {
			b.odysync = b.dir + "/odysync"
			if err := os.WriteFile(b.odysync, []byte(test.script), 0o700); err != nil {
				t.Fatal(err)
			}
			if _, err := b.take(export(small, lists[:1]), 1); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want an error with %q", err, test.want)
			}
		})
	}
}
