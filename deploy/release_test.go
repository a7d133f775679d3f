package deploy_test

import (
	"bytes"
	"context"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
)

const version = "9.8.7-test"

func TestRelease(t *testing.T) {
	t.Parallel()
	need(t, "buildah", "helm")
	dist := t.TempDir()
	release := exec.Command("../scripts/release", version)
	release.Env = append(os.Environ(), "DIST="+dist)
	output(t, release)
	if checked := output(t, in(dist, "sha256sum", "--check", "SHA256SUMS")); strings.Count(checked, ": OK") != 2 {
		t.Errorf("want sums for the archive and the image, got %s", checked)
	}
	name := "odysync_" + version + "_linux_" + runtime.GOARCH

	t.Run("the archive runs the demo", func(t *testing.T) {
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
	t.Run("the image exports, stops and resumes", func(t *testing.T) { testImage(t, filepath.Join(dist, name+"_image.tar")) })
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

// pod runs the image as a kubelet would run the chart's containers.
type pod struct {
	dir, container string
	secret         map[string]string
}

func (p pod) buildah(ctx context.Context, args ...string) *exec.Cmd {
	storage := []string{"--root", p.dir + "/storage", "--runroot", p.dir + "/run", "--storage-driver", "vfs"}
	return exec.CommandContext(ctx, "buildah", append(storage, args...)...)
}

func newPod(t *testing.T, image string, secret map[string]string) pod {
	p := pod{dir: t.TempDir(), secret: secret}
	p.container = output(t, p.buildah(t.Context(), "from", "--quiet", "docker-archive:"+image))
	t.Cleanup(func() { output(t, p.buildah(context.Background(), "rm", p.container)) })
	for _, volume := range []string{"state", "tmp", "dev"} {
		path := filepath.Join(p.dir, volume)
		if err := os.Mkdir(path, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	writeFile(t, p.dir, "dev/termination-log", "")
	output(t, in(p.dir, "chown", "65532:65532", "state", "tmp", "dev/termination-log"))
	output(t, in(p.dir, "chmod", "755", "dev"))
	return p
}

func (p pod) command(t *testing.T, container gjson.Result) *exec.Cmd {
	args := []string{"run", "--isolation=chroot", "--cap-drop=all", "--volume=" + p.dir + "/dev:/dev"}
	for _, mount := range container.Get("volumeMounts").Array() {
		args = append(args, fmt.Sprintf("--volume=%s/%s:%s", p.dir, mount.Get("name"), mount.Get("mountPath")))
	}
	for name, value := range p.secret {
		args = append(args, "--env="+name+"="+value)
	}
	for _, variable := range container.Get("env.#(value)#").Array() {
		args = append(args, fmt.Sprintf("--env=%s=%s", variable.Get("name"), variable.Get("value")))
	}
	return p.buildah(t.Context(), slices.Concat(args, []string{p.container, "--", p.config(t).Get("Entrypoint.0").Str}, argsOf(container))...)
}

func (p pod) config(t *testing.T) gjson.Result {
	return gjson.Get(output(t, p.buildah(t.Context(), "inspect", p.container)), "OCIv1.config")
}

// innermost follows a process's children down to the one that does the work.
func innermost(pid int) int {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		if _, err := fmt.Sscan(string(children), &pid); err == nil {
			return innermost(pid)
		}
	}
	return pid
}

func testImage(t *testing.T, image string) {
	if os.Geteuid() != 0 {
		t.Skip("only root can run the image as another user")
	}
	const contacts, pagesBeforeStop = 4000, 12
	ody := sandbox.New(sandbox.Options{Contacts: contacts, Conversations: 30, Calls: 20, Key: "ody_live_image"})
	server := httptest.NewServer(ody)
	t.Cleanup(server.Close)
	var pages atomic.Int32
	held := make(chan struct{})
	ody.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/contacts") && pages.Add(1) == pagesBeforeStop {
			close(held)
			<-r.Context().Done()
		}
		next.ServeHTTP(w, r)
	})
	objects := render(t, fmt.Sprintf("defaults: {callsEveryMinutes: 5, env: {ODYSYNC_ODY_URL: %q}}", server.URL))
	export := objects["CronJob/ody-example-export"].Get(containerPath)
	p := newPod(t, image, map[string]string{"ODY_API_KEY": "ody_live_image\n"}) // as kubectl's --from-file leaves it

	certificates := readFile(t, output(t, p.buildah(t.Context(), "mount", p.container)), "etc/ssl/certs/ca-certificates.crt")
	if block, _ := pem.Decode([]byte(certificates)); block == nil {
		t.Error("the image has no CA certificates")
	}
	output(t, p.command(t, objects["Pod/ody-example-doctor"].Get("spec.containers.0")))
	pages.Store(0)

	var log bytes.Buffer
	first := p.command(t, export)
	first.Stdout, first.Stderr = &log, &log
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- first.Wait() }()
	select {
	case <-held:
	case err := <-ended:
		t.Fatalf("the export ended early: %v\n%s", err, &log)
	}
	if err := syscall.Kill(innermost(first.Process.Pid), syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	select {
	case <-ended:
	case <-time.After(5 * time.Second):
		t.Fatal("it still runs 5 seconds after SIGTERM")
	}
	if code := first.ProcessState.ExitCode(); code != 75 {
		t.Fatalf("exit %d after SIGTERM, want 75\n%s", code, &log)
	}

	ody.ResetCounters()
	output(t, p.command(t, export))
	if asked := ody.Requests(sandbox.Contacts); asked >= contacts/200 {
		t.Errorf("the second run asked for %d pages, so it did not resume", asked)
	}
	got := strings.Split(strings.TrimSpace(readFile(t, p.dir, "state/export/latest/contacts.jsonl")), "\n")
	if want := slices.Sorted(maps.Values(ody.Truth(sandbox.Contacts))); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		t.Errorf("the %d contacts exported are not the workspace's %d", len(got), len(want))
	}
	if summary := readFile(t, p.dir, "dev/termination-log"); !strings.Contains(summary, "complete") {
		t.Errorf("the termination message is %q", summary)
	}
	if owner := output(t, in(p.dir, "stat", "--format=%u %a", "state/odysync.db")); owner != "65532 600" {
		t.Errorf("the state's owner and mode are %s", owner)
	}
	output(t, p.command(t, objects["CronJob/ody-example-calls"].Get(containerPath)))
}
