//go:build linux

package deploy_test

import (
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
	"odysync/internal/testtool"
)

const version = "9.8.7-test"

// release builds one of scripts/release's targets, checks its sum, and returns the folder that it is in.
func release(t *testing.T, target string) (dist string) {
	dist = t.TempDir()
	script := exec.Command("../scripts/release", version)
	script.Env = append(os.Environ(), "DIST="+dist, "TARGETS="+target)
	output(t, script)
	if checked := output(t, in(dist, "sha256sum", "--check", "SHA256SUMS")); strings.Count(checked, ": OK") != 1 {
		t.Errorf("want one sum, got %s", checked)
	}
	return dist
}

func TestRelease(t *testing.T) {
	t.Parallel()
	name := "odysync_" + version + "_linux_" + runtime.GOARCH

	t.Run("the archive runs the demo", func(t *testing.T) {
		testtool.Need(t, "helm")
		dist := release(t, "linux_"+runtime.GOARCH)
		output(t, in(dist, "tar", "--extract", "--file", name+".tar.gz"))
		binary := filepath.Join(dist, name, "odysync")
		if got := output(t, exec.Command(binary, "version")); !strings.Contains(got, version) {
			t.Errorf("version prints %q", got)
		}
		if chart := output(t, in(dist, "helm", "template", name+"/deploy/chart")); !strings.Contains(chart, "odysync:"+version) {
			t.Error("the archive's chart names another image")
		}
		runDemo(t, binary)
	})
	t.Run("the image stops and resumes", func(t *testing.T) {
		testtool.Need(t, "buildah", "helm")
		if os.Geteuid() != 0 {
			testtool.Missing(t, "root, to run the image as another user,")
		}
		testImage(t, filepath.Join(release(t, "image_"+runtime.GOARCH), name+"_image.tar"))
	})
}

func TestGoInstallFromAClone(t *testing.T) {
	t.Parallel()
	root, _ := filepath.Abs("..")
	if _, err := os.Stat(filepath.Join(root, ".git")); err != nil {
		t.Skip("this is not a git checkout")
	}
	clone, bin := t.TempDir(), t.TempDir()
	output(t, exec.Command("git", "clone", "--quiet", "file://"+root, clone))
	install := in(clone, "go", "install", ".")
	install.Env = append(os.Environ(), "GOBIN="+bin)
	output(t, install)
	runDemo(t, filepath.Join(bin, "odysync"))
}

func runDemo(t *testing.T, binary string) {
	dir := t.TempDir()
	output(t, in(dir, binary, "export", "--demo"))
	if contacts := readFile(t, dir, "demo/export/latest/contacts.jsonl"); !gjson.Get(contacts, "id").Exists() {
		t.Errorf("the demo exported %.100q", contacts)
	}
}

// pod runs the chart's containers in the image's root, as the image's user. It does so without
// `buildah run`, which would cover /dev/termination-log with this machine's /dev.
type pod struct {
	root   string
	config gjson.Result
	user   syscall.Credential
	secret []string
}

func newPod(t *testing.T, image string, secret ...string) pod {
	dir := t.TempDir()
	buildah := func(args ...string) string {
		return output(t, in(dir, "buildah", append([]string{"--root", dir + "/storage", "--runroot", dir + "/run", "--storage-driver", "vfs"}, args...)...))
	}
	container := buildah("from", "--quiet", "docker-archive:"+image)
	p := pod{root: buildah("mount", container), config: gjson.Get(buildah("inspect", container), "OCIv1.config"), secret: secret}
	if _, err := fmt.Sscanf(p.config.Get("User").Str, "%d:%d", &p.user.Uid, &p.user.Gid); err != nil {
		t.Fatalf("the image's user: %v", err)
	}
	output(t, in(p.root, "install", "-D", "--mode=666", os.DevNull, "dev/termination-log"))
	return p
}

func (p pod) command(t *testing.T, container gjson.Result) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), p.config.Get("Entrypoint.0").Str, argsOf(container)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: p.root, Credential: &p.user}
	cmd.Dir, cmd.Env = p.config.Get("WorkingDir").Str, slices.Clone(p.secret)
	for _, variable := range container.Get("env").Array() {
		if value := variable.Get("value"); value.Exists() {
			cmd.Env = append(cmd.Env, variable.Get("name").Str+"="+value.Str)
		}
	}
	return cmd
}

func testImage(t *testing.T, image string) {
	const contacts, pagesBeforeStop = 4000, 12
	ody, url := serveOdy(t, contacts)
	objects := render(t, fmt.Sprintf("defaults: {callsEveryMinutes: 5, env: {ODYSYNC_ODY_URL: %q}}", url))
	export := objects["CronJob/ody-example-export"].Get(containerPath)
	p := newPod(t, image, "ODY_API_KEY="+odyKey+"\n") // as kubectl's --from-file leaves it

	certificates := readFile(t, p.root, "etc/ssl/certs/ca-certificates.crt")
	if block, _ := pem.Decode([]byte(certificates)); block == nil {
		t.Error("the image has no CA certificates")
	}
	output(t, p.command(t, objects["Pod/ody-example-doctor"].Get("spec.containers.0")))

	first := p.command(t, export)
	ended := startUntil(t, first, holdPage(ody, pagesBeforeStop))
	if err := first.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	select {
	case <-ended:
	case <-time.After(5 * time.Second):
		t.Fatal("it still runs 5 seconds after SIGTERM")
	}
	if code := first.ProcessState.ExitCode(); code != 75 {
		t.Fatalf("exit %d after SIGTERM, want 75\n%s", code, first.Stderr)
	}

	ody.ResetCounters()
	output(t, p.command(t, export))
	if asked := ody.Requests(sandbox.Contacts); asked >= contacts/200 {
		t.Errorf("the second run asked for %d pages, so it did not resume", asked)
	}
	wantContacts(t, p.root+"/data/export", ody)
	if summary := readFile(t, p.root, "dev/termination-log"); !strings.Contains(summary, "complete") {
		t.Errorf("the termination message is %q", summary)
	}
	if owner := output(t, in(p.root, "stat", "--format=%u %a", "data/odysync.db")); owner != "65532 600" {
		t.Errorf("the state's owner and mode are %s", owner)
	}
	output(t, p.command(t, objects["CronJob/ody-example-calls"].Get(containerPath)))
}
