package deploy_test

import (
	"bytes"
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
	t.Run("the image stops and resumes", func(t *testing.T) { testImage(t, filepath.Join(dist, name+"_image.tar")) })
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
	p := newPod(t, image, "ODY_API_KEY=ody_live_image\n") // as kubectl's --from-file leaves it

	certificates := readFile(t, p.root, "etc/ssl/certs/ca-certificates.crt")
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
	if err := first.Process.Signal(syscall.SIGTERM); err != nil {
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
	got := strings.Split(strings.TrimSpace(readFile(t, p.root, "data/export/latest/contacts.jsonl")), "\n")
	if want := slices.Sorted(maps.Values(ody.Truth(sandbox.Contacts))); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		t.Errorf("the %d contacts exported are not the workspace's %d", len(got), len(want))
	}
	if summary := readFile(t, p.root, "dev/termination-log"); !strings.Contains(summary, "complete") {
		t.Errorf("the termination message is %q", summary)
	}
	if owner := output(t, in(p.root, "stat", "--format=%u %a", "data/odysync.db")); owner != "65532 600" {
		t.Errorf("the state's owner and mode are %s", owner)
	}
	output(t, p.command(t, objects["CronJob/ody-example-calls"].Get(containerPath)))
}
