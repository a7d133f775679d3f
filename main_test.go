package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"odysync/api/sandbox"
)

const odyKey = "ody_live_MARKER0123456789"

// binary is the real program, built once for all tests in this package.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "odysync-test")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "odysync")
	if output, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	m.Run()
}

// site is a user's folder and variables, with a sandbox on loopback for both vendors.
type site struct {
	*sandbox.Server
	t   *testing.T
	dir string
	url string
	env []string
}

func newSite(t *testing.T, options sandbox.Options) *site {
	t.Helper()
	s := &site{Server: sandbox.New(options), t: t, dir: t.TempDir()}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	s.env = []string{"ODY_API_KEY=" + odyKey, "ODYSYNC_ODY_URL=" + s.url, "ODYSYNC_TODEN_URL=" + s.url}
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

// process is the binary at work. Read its output only after wait.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func (s *site) start(args ...string) *process {
	s.t.Helper()
	p := &process{Cmd: exec.CommandContext(s.t.Context(), binary, args...)}
	p.Dir, p.Env, p.Stdout, p.Stderr = s.dir, slices.Clone(s.env), &p.stdout, &p.stderr
	if err := p.Start(); err != nil {
		s.t.Fatal(err)
	}
	return p
}

// wait returns the exit code, which is -1 after a kill.
func (p *process) wait() int {
	_ = p.Wait()
	return p.ProcessState.ExitCode()
}

func (p *process) output() string { return p.stdout.String() + p.stderr.String() }

// run runs the binary to its end, which must be the given exit code.
func (s *site) run(wantExit int, args ...string) *process {
	s.t.Helper()
	p := s.start(args...)
	if exit := p.wait(); exit != wantExit {
		s.t.Fatalf("odysync %s: exit %d, want %d\n%s", strings.Join(args, " "), exit, wantExit, p.output())
	}
	return p
}

// exported reads the JSONL export by its manifest, checking each file's count
// and checksum. It returns each stream's JSON by id, or nil if there is no manifest.
func (s *site) exported() map[string]map[string]string {
	s.t.Helper()
	text, err := os.ReadFile(s.path("export/manifest.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var manifest struct {
		Streams map[string]struct {
			File, SHA256 string
			Records      int
		}
	}
	if err := errors.Join(err, json.Unmarshal(text, &manifest)); err != nil {
		s.t.Fatal(err)
	}
	streams := map[string]map[string]string{}
	for name, stream := range manifest.Streams {
		if stream.File == "" {
			continue
		}
		data, err := os.ReadFile(s.path("export/" + stream.File))
		if sum := fmt.Sprintf("%x", sha256.Sum256(data)); err != nil || sum != stream.SHA256 {
			s.t.Fatalf("the manifest points at a partial %s: %v", stream.File, err)
		}
		streams[name] = map[string]string{}
		for line := range strings.Lines(string(data)) {
			var record struct {
				ID     string
				Thread json.RawMessage
			}
			if err := json.Unmarshal([]byte(line), &record); err != nil {
				s.t.Fatal(err)
			}
			streams[name][record.ID] = strings.TrimSuffix(line, "\n")
			if name == sandbox.Threads {
				streams[name][record.ID] = string(record.Thread)
			}
		}
		if lines := bytes.Count(data, []byte("\n")); lines != stream.Records || len(streams[name]) != lines {
			s.t.Fatalf("%s has %d lines with %d ids; the manifest says %d", stream.File, lines, len(streams[name]), stream.Records)
		}
	}
	return streams
}

// wantTruth fails unless the export holds exactly what the sandbox does.
func (s *site) wantTruth(streams ...string) {
	s.t.Helper()
	exported := s.exported()
	for _, stream := range streams {
		truth := s.Truth(stream)
		if len(exported[stream]) != len(truth) {
			s.t.Fatalf("%s: exported %d records, want %d", stream, len(exported[stream]), len(truth))
		}
		for id, want := range truth {
			if got := exported[stream][id]; got != want {
				s.t.Fatalf("%s %s:\n got %s\nwant %s", stream, id, got, want)
			}
		}
	}
}
