package main

import (
	"bufio"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"odysync/api/sandbox"
)

func TestSandboxServesAWorkspaceUntilASignal(t *testing.T) {
	// The site's own sandbox is a twin of the command's, and is only asked for the truth.
	s := newSite(t, sandbox.Options{Seed: 7, Contacts: 450, Conversations: 20, Calls: 5, ThreadCap: 3, SequentialIDs: true})
	s.Churn(0.01)
	served := &process{Cmd: exec.CommandContext(t.Context(), binary, "sandbox", "--addr", "127.0.0.1:0", "--seed", "7",
		"--contacts", "450", "--conversations", "20", "--calls", "5", "--nights", "1", "--play", "cut-threads,sequential-ids,gzip")}
	served.Dir, served.Env, served.Stderr = s.dir, s.env, &served.stderr
	stdout, err := served.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := served.Start(); err != nil {
		t.Fatal(err)
	}
	url, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatalf("no URL: exit %d\n%s", served.wait(), served.output())
	}

	s.run(0, "export", "--ody-url", strings.TrimSpace(url))
	s.wantTruth(sandbox.Contacts, sandbox.Conversations, sandbox.Calls, sandbox.Threads)
	if s.Requests() > 0 {
		t.Error("the export read the twin")
	}

	if err := served.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if exit := served.wait(); exit != 0 || !strings.Contains(served.output(), "the sandbox stopped") {
		t.Errorf("exit %d\n%s", exit, served.output())
	}
}

func TestSandboxNamesAWrongSetting(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	for flag, want := range map[string]string{
		// The port cannot be bound, so not even a broken check would open this machine to others.
		"--addr=:99999":    "only on loopback",
		"--addr=127.0.0.1": "such as 127.0.0.1:8700",
		"--addr=" + strings.TrimPrefix(s.url, "http://"): "choose another port",
		"--play=gzipp": "choose from capped-threads",
		"--faults=101": "from 0 to 100",
	} {
		if output := s.run(2, "sandbox", flag).output(); !strings.Contains(output, want) {
			t.Errorf("%s: want %q in:\n%s", flag, want, output)
		}
	}
}
