package main

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"odysync/api/sandbox"
	"odysync/internal/testtool"
)

// checksumsIn fails if a file that has its final name is not whole.
func (s *site) checksumsIn(folder string) (sums map[string]bool, others int) {
	s.t.Helper()
	entries, _ := os.ReadDir(s.path(folder)) // an early kill leaves no folder
	sums = map[string]bool{}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			others++
			continue
		}
		sum := fmt.Sprintf("%x", sha256.Sum256([]byte(read(s.t, s.path(filepath.Join(folder, entry.Name()))))))
		if !strings.HasPrefix(entry.Name(), sum) {
			s.t.Fatalf("%s/%s is not whole", folder, entry.Name())
		}
		sums[sum] = true
	}
	return sums, others
}

func TestKillsDuringDownloadsLoseNoFile(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 0))
	s := newSite(t, sandbox.Options{
		Seed: 1, Shape: sandbox.Snake, Contacts: 40, Conversations: 20, Calls: 20, ThreadLength: 3,
		Media: sandbox.MediaOptions{Links: sandbox.RedirectLinks, Everywhere: true, FileBytes: 100_000},
	})
	kills := 0
	for exit := -1; exit == -1; kills -= exit {
		moment := time.Duration(random.IntN(3000)) * time.Microsecond
		if exit = s.start("export", "--concurrency", "4").signalAt(s.at(20+random.IntN(30), ""), moment, syscall.SIGKILL); exit > 0 {
			t.Fatalf("exit %d", exit)
		}
		s.checksumsIn("odysync.db.media")
	}
	if kills < 4 {
		t.Errorf("only %d kills landed", kills)
	}
	for _, folder := range []string{"odysync.db.media", "export/media"} {
		sums, others := s.checksumsIn(folder)
		for _, file := range s.Files() {
			if !sums[s.SHA256(file.Name)] {
				t.Fatalf("%s lacks %s", folder, file.Name)
			}
		}
		if others > 0 {
			t.Errorf("the kills left %d partial files in %s", others, folder)
		}
	}
}

// The disk is a small one in memory, mounted where only this test's shell can see it.
func TestALowDiskStopsDownloadsButNotTheRecords(t *testing.T) {
	t.Parallel()
	if exec.Command("unshare", "--map-root-user", "--mount", "true").Run() != nil {
		testtool.Missing(t, "the right to make a mount namespace")
	}
	s := newSite(t, sandbox.Options{
		Seed: 1, Shape: sandbox.Flat, Contacts: 20, Conversations: 5, Calls: 5, ThreadLength: 2,
		Media: sandbox.MediaOptions{Links: sandbox.SignedLinks, Everywhere: true, FileBytes: 500_000},
	})
	shell := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", "sh", "-ec", `
		mkdir disk; mount -t tmpfs -o size=156m tmpfs disk
		head -c 50M /dev/zero >disk/clutter
		"$0" export --state disk/odysync.db || echo "first exit $?"
		cp -RL export/latest first
		rm disk/clutter
		"$0" export --state disk/odysync.db`, binary)
	shell.Dir, shell.Env = s.dir, append(s.env, "PATH="+os.Getenv("PATH"))
	output, err := shell.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "first exit 4") || !strings.Contains(string(output), "the disk is nearly full") {
		t.Fatalf("%v\n%s", err, output)
	}
	if contacts := strings.Count(read(t, s.path("first/contacts.jsonl")), "\n"); contacts != 20 {
		t.Errorf("the first run exported %d of 20 contacts", contacts)
	}
	sums, _ := s.checksumsIn("export/media")
	for _, file := range s.Files() {
		if !sums[s.SHA256(file.Name)] {
			t.Errorf("with room made, the export still lacks %s", file.Name)
		}
	}
}
