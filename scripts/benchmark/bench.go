package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"odysync/api/sandbox"
)

//go:embed loop.mjs
var loopSource []byte

const apiKey = "ody_live_benchmark"

// bench holds the programs, and the inputs that are made once for all turns.
type bench struct {
	options
	dir                          string
	odysync, stopwatch, baseline string
	preparing                    time.Duration // spent making inputs
}

// job prepares one run, times it and checks its output.
type job func(*turn) (sample, error)

// sample is what one run took.
type sample struct {
	wall, cpu time.Duration
	memory    int64
	tallies   []tally
}

// tally is a count of requests for which a workload has a target.
type tally struct {
	of            string
	count, atMost int
}

// turn is one run of a job, in an empty folder that is also the programs' working directory.
type turn struct {
	*bench
	work     string
	size     int
	cleanups []func() error
}

func newBench(dir string, o options) (*bench, error) {
	b := &bench{options: o, dir: dir, odysync: filepath.Join(dir, "odysync"), stopwatch: filepath.Join(dir, "stopwatch"), baseline: filepath.Join(dir, "loop.mjs")}
	var odysyncErr, baselineErr error
	if o.binary == "" {
		odysyncErr = build(".", b.odysync)
	} else {
		b.odysync, odysyncErr = filepath.Abs(o.binary)
	}
	if o.peer == "" {
		baselineErr = os.WriteFile(b.baseline, loopSource, 0o600)
	} else {
		b.baseline, baselineErr = filepath.Abs(o.peer)
	}
	return b, errors.Join(odysyncErr, baselineErr, build("odysync/scripts/benchmark/stopwatch", b.stopwatch))
}

func build(pkg, program string) error {
	if output, err := exec.Command("go", "build", "-o", program, pkg).CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", pkg, err, output)
	}
	return nil
}

// measure runs a workload and its reference in turns, so that a busy spell of the machine hits both.
func (b *bench) measure(w workload) (own, reference []sample, err error) {
	began, prepared := time.Now(), b.preparing
	for done := range b.runs {
		if spent := time.Since(began) - (b.preparing - prepared); done > 0 && b.budget > 0 && spent+spent/time.Duration(done) > b.budget {
			break
		}
		s, err := b.take(w.job, w.size)
		if err != nil {
			return nil, nil, err
		}
		own = append(own, s)
		if w.against.job == nil {
			continue
		}
		if s, err = b.take(w.against.job, 1); err != nil {
			return nil, nil, fmt.Errorf("its reference, %s: %w", w.against.name, err)
		}
		reference = append(reference, s)
	}
	return own, reference, nil
}

func (b *bench) take(j job, size int) (sample, error) {
	work, err := os.MkdirTemp(b.dir, "turn")
	if err != nil {
		return sample{}, err
	}
	t := &turn{bench: b, work: work, size: size}
	s, err := j(t)
	for _, cleanup := range slices.Backward(t.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return s, errors.Join(err, os.RemoveAll(work))
}

// input returns the path of a file that create makes the first time its name is asked for.
func (b *bench) input(name string, create func(path string) error) (string, error) {
	path := filepath.Join(b.dir, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	began, prepared := time.Now(), b.preparing
	err := create(path)
	b.preparing = prepared + time.Since(began) // create may ask for other inputs
	if err != nil {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return path, err
}

// site is a sandbox that this process serves on loopback.
type site struct {
	*sandbox.Server
	origin string
}

// sized returns a count at the turn's size.
func (t *turn) sized(n int) int { return (n*t.size + t.shrink - 1) / t.shrink }

// scale returns a workspace at the turn's size, and in the chosen shape.
func (t *turn) scale(workspace sandbox.Options) sandbox.Options {
	if workspace.Contacts == 1 { // its one file is what has a size
		workspace.Media.FileBytes = int64(t.sized(int(workspace.Media.FileBytes)))
	}
	workspace.Contacts, workspace.Conversations = t.sized(workspace.Contacts), t.sized(workspace.Conversations)
	workspace.Shape = cmp.Or(sandbox.Shape(t.shape), workspace.Shape)
	return workspace
}

func (t *turn) serve(workspace sandbox.Options) site {
	workspace = t.scale(workspace)
	workspace.Prerender = true
	server := sandbox.New(workspace)
	listener := httptest.NewServer(server)
	t.cleanups = append(t.cleanups, func() error {
		listener.Close()
		return nil
	})
	return site{server, listener.URL}
}

func (t *turn) path(name string) string { return filepath.Join(t.work, name) }

// run times a program, which must exit 0. Its standard output goes to the file "stdout".
func (t *turn) run(program string, args ...string) (s sample, err error) {
	stdout, err := os.Create(t.path("stdout"))
	if err != nil {
		return s, err
	}
	defer stdout.Close()
	var stderr bytes.Buffer
	command := exec.Command(t.stopwatch, slices.Concat([]string{t.path("took"), program}, args)...)
	command.Dir, command.Env, command.Stdout, command.Stderr = t.work, append(environment(), "XDG_CONFIG_HOME="+t.work), stdout, &stderr

	// Neither this process's garbage nor the preparation's writes may be paid for on the clock.
	debug.FreeOSMemory()
	if err := exec.Command("sync").Run(); err != nil {
		return s, err
	}
	if err := command.Run(); err != nil {
		return s, fmt.Errorf("%s %s: %s", filepath.Base(program), strings.Join(args, " "), cmp.Or(stderr.String(), err.Error()))
	}
	took, err := os.ReadFile(t.path("took"))
	if err == nil {
		_, err = fmt.Sscan(string(took), &s.wall, &s.cpu, &s.memory)
	}
	return s, err
}

// environment leaves out the caller's own settings, which could aim a run at real data.
func environment() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "ODY") || strings.HasPrefix(variable, "AWS_ENDPOINT_URL")
	})
	return append(inherited, "ODY_API_KEY="+apiKey, "ODYSYNC_HASH_KEY="+strings.Repeat("benchmark", 4),
		"AWS_ENDPOINT_URL="+os.Getenv("TEST_S3_ENDPOINT"))
}
