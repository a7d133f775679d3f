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
	"time"

	"odysync/api/sandbox"
)

// options are the flags that say how to measure.
type options struct {
	runs, shrink        int
	budget              time.Duration
	shape, binary, peer string
}

func main() {
	log.SetFlags(0)
	var o options
	flag.IntVar(&o.runs, "runs", 5, "the most times to run each workload and its reference")
	flag.DurationVar(&o.budget, "budget", 12*time.Second, "run a workload again only if that will fit in this time; 0 means always")
	flag.IntVar(&o.shrink, "shrink", 1, "divide every size by `N`, to check the workloads rather than time them")
	flag.StringVar(&o.shape, "shape", "", fmt.Sprint("serve every workspace in one record `shape`, of ", sandbox.Shapes))
	flag.StringVar(&o.binary, "binary", "", "time this odysync `file` in place of a fresh build")
	flag.StringVar(&o.peer, "baseline", "", "run this Node `file` as the peer; it is given an origin and a folder")
	var (
		all   = flag.Bool("all", false, "add the workloads that have no target of their own")
		short = flag.Bool("short", false, "leave out the workloads at ten times the size")
		list  = flag.Bool("list", false, "name the chosen workloads and stop")
	)
	flag.Usage = func() {
		log.Print("usage: scripts/bench [flags] [workload or pattern ...]")
		flag.PrintDefaults()
	}
	flag.Parse()

	chosen, err := choose(flag.Args(), *all, *short)
	switch {
	case err != nil:
	case o.runs < 1, o.shrink < 1:
		err = errors.New("-runs and -shrink must be at least 1")
	case o.shape != "" && !slices.Contains(sandbox.Shapes, sandbox.Shape(o.shape)):
		err = fmt.Errorf("-shape must be one of %s", sandbox.Shapes)
	case *list:
		for _, w := range chosen {
			fmt.Printf("%-16s %s\n", w.name, w.about)
		}
	default:
		err = measureAll(chosen, o)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// choose returns the workloads that the patterns name, or the usual ones if there are none.
func choose(patterns []string, extras, short bool) ([]workload, error) {
	all := slices.DeleteFunc(workloads(), func(w workload) bool { return short && w.size > 1 })
	if len(patterns) == 0 {
		return slices.DeleteFunc(all, func(w workload) bool { return w.extra && !extras }), nil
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
			return nil, fmt.Errorf("no workload is named %q: -all -list names them, and flags go first", pattern)
		}
	}
	return chosen, nil
}

// measureAll goes on past a workload that fails, since a full run is long.
func measureAll(chosen []workload, o options) error {
	dir, err := os.MkdirTemp("", "odysync-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b, err := newBench(dir, o)
	if err != nil {
		return err
	}
	fmt.Print(heading(o))
	var failures []error
	for _, w := range chosen {
		own, reference, err := b.measure(w)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", w.name, err))
			fmt.Println(failedRow(w))
			continue
		}
		fmt.Println(row(w, own, reference))
	}
	return errors.Join(failures...)
}
