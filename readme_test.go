package main

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"odysync/api/sandbox"
	"odysync/internal/testtool"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// typeIn runs the commands of a page in order, in one shell, as a reader would type them after a preamble.
func (s *site) typeIn(page, preamble string) (output string) {
	s.t.Helper()
	script := preamble + "\n"
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(read(s.t, page), -1) {
		script += strings.Replace(block[1], "scripts/test ", "test -x scripts/test ", 1) // it is running now
	}
	shell := exec.CommandContext(s.t.Context(), "bash", "-o", "pipefail", "-exc", script, s.dir)
	shell.Env = slices.Concat(os.Environ(), s.env, []string{"GOBIN=" + s.path("bin"), "XDG_CONFIG_HOME=" + s.path("config"), "PATH=" + s.path("bin") + ":" + os.Getenv("PATH")})
	combined, err := shell.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%v\n%s", err, combined)
	}
	return string(combined)
}

func TestEveryCommandInTheREADMERuns(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandbox.Options{Contacts: 300, Conversations: 20, Calls: 20})
	output := s.typeIn("README.md", `git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents --target-directory "$0"; cd "$0"; unset ODY_API_KEY`)
	s.wantTruth(fetched...)
	if shown := regexp.MustCompile(`(?s)\n    STREAM.*?\n\n`).FindString(read(t, "README.md")); !strings.Contains(output, strings.ReplaceAll(shown, "\n    ", "\n")[1:]) {
		t.Errorf("the demo does not print the README's table:\n%s", output)
	}
}

func TestEveryCommandInTheMigrationGuideRuns(t *testing.T) {
	t.Parallel()
	testtool.Path(t, "jq")
	s := newSite(t, sandbox.Options{Shape: sandbox.Nested, Contacts: 30, Conversations: 20, Calls: 20, Media: sandbox.MediaOptions{Links: sandbox.SignedLinks}})
	fileHost := httptest.NewServer(s)
	defer fileHost.Close()
	s.SetFileOrigin(fileHost.URL)
	s.AddConversation(sandbox.Conversation{Numbers: []string{"+14155550111"}, Messages: []sandbox.Message{
		{Time: time.Date(2025, time.June, 2, 12, 0, 0, 0, time.UTC), From: "+14155550111", Text: "for the lawyer"},
	}})
	s.typeIn("docs/migration.md", `cd "$0"; PATH=`+filepath.Dir(binary)+`:$PATH`)
	for _, promised := range []string{"archive/index.html", "contacts/latest/contacts.vcf", "workbook/latest/ody.xlsx", "sheets/latest/thread_messages.csv", "ody-backup.db.media"} {
		if _, err := os.Stat(s.path(promised)); err != nil {
			t.Error(err)
		}
	}
	if !strings.Contains(read(t, s.path("case-42/records/threads.jsonl")), "for the lawyer") {
		t.Error("the extract from the restored backup lacks the message")
	}
}

func TestEveryFlagIsInTheManual(t *testing.T) {
	t.Parallel()
	s, manual := newSite(t, sandbox.Options{}), read(t, "docs/settings.md")
	commands := regexp.MustCompile(`(?m)^  ([a-z]+)  `).FindAllStringSubmatch(s.run(0, "--help").output(), -1)
	if len(commands) < 10 {
		t.Fatalf("found only the commands %q", commands)
	}
	for _, command := range commands {
		for _, flag := range regexp.MustCompile(`(?m)^      (--[a-z-]+)`).FindAllStringSubmatch(s.run(0, command[1], "--help").output(), -1) {
			if !regexp.MustCompile("`" + flag[1] + "[ `]").MatchString(manual) {
				t.Errorf("docs/settings.md lacks %s of %s", flag[1], command[1])
			}
		}
	}
}
