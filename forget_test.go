package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"odysync/api/sandbox"
)

// filesWith lists the site's files that hold a text.
func (s *site) filesWith(text string) (paths []string) {
	s.t.Helper()
	err := filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte(text)) {
			paths = append(paths, strings.TrimPrefix(path, s.dir))
		}
		return err
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return paths
}

func TestAKilledForgetIsFinishedByTheNextCommand(t *testing.T) {
	t.Parallel()
	const customers = 24
	random, now := rand.New(rand.NewPCG(1, 0)), make(chan struct{})
	close(now)
	s := newSite(t, sandbox.Options{Shape: sandbox.Flat, Contacts: 10, Conversations: 10})
	numberOf := func(i int) string { return fmt.Sprintf("+1415555%04d", 700+i) }
	marks := make([]string, customers) // random, so that compression leaves each whole
	for i := range marks {
		marks[i] = fmt.Sprintf("%x", random.Uint64())
		picture := s.AddFile(".jpg", []byte("\xff\xd8\xff\xe0"+marks[i]))
		s.AddConversation(sandbox.Conversation{Numbers: []string{numberOf(i)}, Messages: []sandbox.Message{{From: numberOf(i), Text: marks[i], Files: []string{picture}}}})
	}
	publish := []string{"publish", "--to", "jsonl:export", "--to", "sqlite:ody.sqlite", "--keep", "1"}
	s.run(0, "fetch")
	s.run(0, publish...)
	timed := func(args ...string) int64 {
		began := time.Now()
		s.run(0, args...)
		return int64(time.Since(began))
	}
	wholeForget, wholePublish := timed("forget", "--person", numberOf(0), "--yes"), timed(publish...)

	kills := 0
	for i := 1; i < customers; i++ {
		forget := []string{"forget", "--person", numberOf(i), "--yes"}
		if s.start(forget...).signalAt(now, time.Duration(random.Int64N(wholeForget)), syscall.SIGKILL) == -1 {
			kills++
		}
		if erasures := strings.Count(s.run(0, "status", "--json").stdout.String(), `"receipt"`); erasures == i { // the kill came before the commit
			s.run(0, forget...)
		}
		for _, path := range s.filesWith(marks[i]) {
			if strings.Contains(path, "odysync.db") {
				t.Fatalf("after a kill and the next command, customer %d is still in %s", i, path)
			}
		}
		s.start(publish...).signalAt(now, time.Duration(random.Int64N(wholePublish)), syscall.SIGKILL)
		s.run(0, publish...)
		if paths := s.filesWith(marks[i]); len(paths) > 0 {
			t.Fatalf("customer %d is still in %v", i, paths)
		}
		if threads := len(s.exported()[sandbox.Threads]); threads != s.Count(sandbox.Conversations)-i-1 {
			t.Fatalf("%d threads are left after %d erasures", threads, i+1)
		}
	}
	if kills < 3 {
		t.Errorf("only %d kills landed", kills)
	}
}
