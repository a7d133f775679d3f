//go:build linux

package deploy_test

import (
	"archive/zip"
	"database/sql"
	"encoding/csv"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"odysync/api/sandbox"
	"odysync/internal/osfile"
	"odysync/internal/testtool"
)

func TestWindowsUnderWine(t *testing.T) {
	t.Parallel()
	testtool.Need(t, "x86_64-w64-mingw32-gcc", "zip", "wine")
	dist, name := release(t, "windows_amd64"), "odysync_"+version+"_windows_amd64"
	archive, err := zip.OpenReader(filepath.Join(dist, name+".zip"))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(os.CopyFS(dist, archive), archive.Close()); err != nil {
		t.Fatal(err)
	}
	env := startWine(t)
	platform{"wine", filepath.Join(dist, name, "odysync.exe"), env}.test(t)

	t.Run("file operations", func(t *testing.T) {
		test := exec.Command("go", "test", "-count=1", "-exec=wine", "odysync/internal/osfile")
		test.Env = slices.Concat(os.Environ(), env, []string{"GOOS=windows", "CGO_ENABLED=0"})
		output(t, test)
	})
}

func TestArmUnderQemu(t *testing.T) {
	t.Parallel()
	testtool.Need(t, "aarch64-linux-gnu-gcc", "qemu-aarch64")
	dist, name := release(t, "linux_arm64"), "odysync_"+version+"_linux_arm64"
	output(t, in(dist, "tar", "--extract", "--file", name+".tar.gz"))
	platform{"qemu-aarch64", filepath.Join(dist, name, "odysync"), nil}.test(t)
}

// startWine sets up a Windows of the test's own, and returns the variables that select it.
func startWine(t *testing.T) []string {
	prefix := t.TempDir()
	env := []string{"WINEPREFIX=" + prefix, "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe="}
	// With no pipes, which Wine's services would inherit and hold open.
	run := func(program string, args ...string) {
		cmd := exec.Command(program, args...)
		cmd.Env = append(os.Environ(), env...)
		if err := cmd.Run(); err != nil {
			t.Fatalf("%s: %v", cmd, err)
		}
	}
	run("wineserver", "--persistent")
	t.Cleanup(func() { run("wineserver", "--kill") })
	run("wine", "wineboot", "--init")
	output(t, exec.Command("x86_64-w64-mingw32-gcc", "-shared", "-o", prefix+"/drive_c/windows/system32/bcryptprimitives.dll", "testdata/bcryptprimitives.c"))
	return env
}

// platform runs a released binary of another system.
type platform struct {
	emulator, binary string
	env              []string
}

func (p platform) test(t *testing.T) {
	t.Run("the demo", p.testDemo)
	t.Run("a second run, a kill and a resume", p.testKill)
	t.Run("a backup and a restore", p.testBackup)
}

// workDir has a name that a path in a URL must escape.
func workDir(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "50% #1 folder")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	return dir
}

func (p platform) command(t *testing.T, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), p.emulator, append([]string{p.binary}, args...)...)
	cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "ODY_API_KEY=" + odyKey}, p.env...)
	return cmd
}

func (p platform) testDemo(t *testing.T) {
	dir := workDir(t)
	to := []string{"--demo", "--to", "jsonl:lines", "--to", "csv:sheets", "--to", "sqlite:ody.sqlite", "--to", "html:archive", "--keep", "1"}
	output(t, p.command(t, dir, append([]string{"export"}, to...)...))
	output(t, p.command(t, dir, append([]string{"publish"}, to...)...)) // replaces files, and removes a run

	lines := strings.Count(published(t, dir+"/lines", sandbox.Contacts), "\n")
	sheet, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(published(t, dir+"/sheets", sandbox.Contacts), "\ufeff"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	db, err := sql.Open("sqlite3", osfile.URL(dir+"/ody.sqlite")+"?mode=ro")
	if err != nil {
		t.Fatal(err)
	}
	var rows int
	if err := errors.Join(db.QueryRow(`SELECT count(*) FROM contacts`).Scan(&rows), db.Close()); err != nil {
		t.Fatal(err)
	}
	if lines == 0 || len(sheet)-1 != lines || rows != lines {
		t.Errorf("JSONL has %d contacts, CSV %d and SQLite %d", lines, len(sheet)-1, rows)
	}
	if runs, _ := filepath.Glob(dir + "/lines/2*"); len(runs) != 1 {
		t.Errorf("--keep 1 left %q", runs)
	}
	if page := readFile(t, dir, "archive/index.html"); strings.Contains(page, `\`) || strings.Contains(page, "%5c") {
		t.Error("the archive's first page has a backslash, which no link may have")
	}

	output(t, p.command(t, dir, "backup", "--demo", "backup.db"))
	saved, _ := filepath.Glob(dir + "/lines/media/*")
	backedUp, _ := filepath.Glob(dir + "/backup.db.media/*")
	if len(saved) == 0 || len(backedUp) != len(saved) {
		t.Errorf("%d media files were published, and %d backed up", len(saved), len(backedUp))
	}
}

func (p platform) testKill(t *testing.T) {
	const pages = 30
	ody, url := serveOdy(t, pages*200)
	dir, export := workDir(t), []string{"export", "--ody-url", url, "--timeout", "10m"}
	first := p.command(t, dir, export...)
	ended := startUntil(t, first, holdPage(ody, pages-5))

	second := p.command(t, dir, export...)
	if log, _ := second.CombinedOutput(); second.ProcessState.ExitCode() != 75 || !strings.Contains(string(log), "in use") {
		t.Errorf("a second run exited %d, want 75\n%s", second.ProcessState.ExitCode(), log)
	}
	if err := first.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	<-ended

	ody.ResetCounters()
	output(t, p.command(t, dir, append(export, "--lock-wait", "1m")...)) // Wine frees a dead process's locks a moment later
	if asked := ody.Requests(sandbox.Contacts); asked >= pages {
		t.Errorf("the next run asked for %d pages, so it did not resume", asked)
	}
	wantContacts(t, dir+"/export", ody)
}

func (p platform) testBackup(t *testing.T) {
	ody, url := serveOdy(t, 500)
	dir := workDir(t)
	run := func(args ...string) { output(t, p.command(t, dir, args...)) }
	run("doctor", "--ody-url", url)
	run("fetch", "--ody-url", url)
	run("backup", "backup.db")
	run("backup", "backup.db") // replaces the first
	run("restore", "backup.db", "--replace")
	run("restore", "backup.db", "--state", "new/odysync.db")
	writeFile(t, dir, "odysync.db", strings.Repeat("damaged", 1000))
	run("restore", "backup.db")
	for _, state := range []string{"odysync.db", "new/odysync.db"} {
		run("publish", "--state", state, "--to", "jsonl:"+state+"-export")
		wantContacts(t, filepath.Join(dir, state+"-export"), ody)
	}
}
