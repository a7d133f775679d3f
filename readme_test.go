package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"odysync/api/sandbox"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// The commands run in order, in one shell and in a copy of the source, as a reader would type them.
func TestEveryCommandInTheREADMERuns(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandbox.Options{Contacts: 300, Conversations: 20, Calls: 20})
	script := `git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents --target-directory "$0"; cd "$0"` + "\n"
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(read(t, "README.md"), -1) {
		script += strings.Replace(block[1], "scripts/test ", "test -x scripts/test ", 1) // it is running now
	}
	shell := exec.CommandContext(t.Context(), "bash", "-exc", script, s.dir)
	shell.Env = append(os.Environ(), "GOBIN="+s.path("bin"), "XDG_CONFIG_HOME="+s.path("config"), "PATH="+s.path("bin")+":"+os.Getenv("PATH"), "ODYSYNC_ODY_URL="+s.url, "ODYSYNC_TODEN_URL="+s.url)
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	s.wantTruth(fetched...)
	if shown := regexp.MustCompile(`(?s)\n    STREAM.*?\n\n`).FindString(read(t, "README.md")); !strings.Contains(string(output), strings.ReplaceAll(shown, "\n    ", "\n")[1:]) {
		t.Errorf("the demo does not print the README's table:\n%s", output)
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
