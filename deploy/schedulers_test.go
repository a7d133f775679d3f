//go:build linux

package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"odysync/internal/testtool"
)

// host is a folder that stands for a server's root, set up as the manual says.
type host struct {
	root   string
	manual string // with its paths moved under root
}

func newHost(t *testing.T) host {
	h := host{root: t.TempDir()}
	h.manual = regexp.MustCompile(`/usr/local/bin|/etc/odysync|/var/lib/`).ReplaceAllString(readFile(t, "../docs/operations.md"), h.root+"$0")
	output(t, in(h.root, "mkdir", "-p", "usr/local/bin", "etc/odysync", "var/lib/odysync"))
	output(t, exec.Command("go", "build", "-o", h.root+"/usr/local/bin/odysync", "odysync"))
	return h
}

// file returns the manual's block whose first line is a comment that ends in name.
func (h host) file(t *testing.T, name string) string {
	t.Helper()
	block := regexp.MustCompile("(?s)```\\w*\n# [^\n]*" + regexp.QuoteMeta(name) + "\n(.*?)```").FindStringSubmatch(h.manual)
	if block == nil {
		t.Fatalf("the manual has no %s", name)
	}
	return block[1]
}

func TestTheManualsSchedules(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	ody, url := serveOdy(t, 300)
	for _, key := range []string{"key", "acme.key"} {
		writeFile(t, h.root, "etc/odysync/"+key, odyKey+"\n")
	}
	writeFile(t, h.root, "etc/odysync/acme.yaml", h.file(t, "acme.yaml"))

	t.Run("cron", func(t *testing.T) {
		env := []string{"PATH=/usr/bin:/bin", "ODYSYNC_ODY_URL=" + url} // cron's own PATH
		for line := range strings.Lines(h.file(t, "crontab -e")) {
			fields := strings.Fields(line)
			if len(fields) == 1 {
				env = append(env, fields[0])
				continue
			}
			job := in(h.root, "/bin/sh", "-c", strings.Join(fields[5:], " "))
			job.Env = env
			if mail, err := job.CombinedOutput(); err != nil || len(mail) > 0 {
				t.Errorf("%s%v, and cron would mail: %s", line, err, mail)
			}
		}
		wantContacts(t, h.root+"/var/lib/odysync/export", ody)
	})
	for _, unit := range []string{"odysync", "odysync@"} {
		t.Run(unit+".service", func(t *testing.T) {
			testtool.Need(t, "systemd-analyze")
			service, dir := h.file(t, unit+".service"), t.TempDir()
			writeFile(t, dir, unit+".service", service)
			writeFile(t, dir, unit+".timer", h.file(t, unit+".timer"))
			instance := "./" + strings.Replace(unit, "@", "@acme", 1)
			// It only warns of a setting that it does not know.
			if findings, err := in(dir, "systemd-analyze", "verify", instance+".service", instance+".timer").CombinedOutput(); err != nil || strings.Contains(string(findings), "odysync") {
				t.Errorf("systemd-analyze: %v\n%s", err, findings)
			}
			wantContacts(t, startService(t, service, "ODYSYNC_ODY_URL="+url)+"/export", ody)
		})
	}
}

// startService does with a unit what systemd 249 would, less its isolation, and returns the working folder.
func startService(t *testing.T, unit string, env ...string) (dir string) {
	unit = strings.ReplaceAll(unit, "%i", "acme")
	if strings.Contains(unit, "%") {
		t.Fatal("the unit has a specifier that systemd 249 may lack, such as the one for credentials")
	}
	credentials := t.TempDir()
	var command []string
	for line := range strings.Lines(strings.ReplaceAll(unit, "\\\n", " ")) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key {
		case "LoadCredential":
			name, source, _ := strings.Cut(value, ":")
			writeFile(t, credentials, name, readFile(t, source))
		case "WorkingDirectory":
			dir = filepath.Clean(value)
		case "ExecStart":
			command = strings.Fields(strings.ReplaceAll(value, "${CREDENTIALS_DIRECTORY}", credentials))
		}
	}
	if err := os.RemoveAll(dir); err != nil { // what cron's run left
		t.Fatal(err)
	}
	output(t, exec.Command("mkdir", dir))
	service := in(dir, command[0], command[1:]...)
	service.Env = env
	output(t, service)
	return dir
}
