// Command benchmark times whole odysync processes against the sandbox, in turns
// with a reference, and prints their medians as a Markdown table. Only the ratios
// within one run mean anything. A run whose output lacks a record is an error,
// never a time. scripts/bench starts it from the module's root, with the servers
// that it needs.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path"
	"slices"
)

func main() {
	log.SetFlags(0)
	var (
		runs     = flag.Int("runs", 5, "times to run each workload and its reference")
		short    = flag.Bool("short", false, "leave out the workloads at ten times the size")
		list     = flag.Bool("list", false, "name the chosen workloads and stop")
		binary   = flag.String("binary", "", "time this odysync `file` in place of a fresh build")
		baseline = flag.String("baseline", "", "run this Node `file` as the peer; it is given an origin and a folder")
	)
	flag.Usage = func() {
		log.Print("usage: scripts/bench [flags] [workload or pattern ...]")
		flag.PrintDefaults()
	}
	flag.Parse()

	chosen, err := choose(flag.Args(), *short)
	switch {
	case err != nil:
	case *runs < 1:
		err = errors.New("-runs must be at least 1")
	case *list:
		for _, w := range chosen {
			fmt.Printf("%-16s %s\n", w.name, w.about)
		}
	default:
		err = measureAll(chosen, *runs, *binary, *baseline)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// choose returns the workloads that the patterns name, or all if there are none.
func choose(patterns []string, short bool) ([]workload, error) {
	all := slices.DeleteFunc(workloads(), func(w workload) bool { return short && w.size > 1 })
	if len(patterns) == 0 {
		return all, nil
	}
	var chosen []workload
	for _, pattern := range patterns {
		before := len(chosen)
		for _, w := range all {
			if named, _ := path.Match(pattern, w.name); named {
				chosen = append(chosen, w)
			}
		}
		if len(chosen) == before {
			return nil, fmt.Errorf("no workload is named %q: -list names them, and flags go first", pattern)
		}
	}
	return chosen, nil
}

// measureAll goes on past a workload that fails, since a full run is long.
func measureAll(chosen []workload, runs int, binary, baseline string) error {
	dir, err := os.MkdirTemp("", "odysync-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b, err := newBench(dir, binary, baseline)
	if err != nil {
		return err
	}
	fmt.Print(heading(runs))
	var failures []error
	for _, w := range chosen {
		own, reference, err := b.measure(w, runs)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", w.name, err))
			fmt.Println(failedRow(w))
			continue
		}
		fmt.Println(row(w, own, reference))
	}
	return errors.Join(failures...)
}
