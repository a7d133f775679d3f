package deploy_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"odysync/internal/testtool"

	"github.com/tidwall/gjson"
)

// cluster is a real Kubernetes control plane on loopback. It has no kubelet, so the tests end Pods themselves.
type cluster struct{ dir, kubeconfig string }

func startCluster(t *testing.T) cluster {
	testtool.Need(t, "etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "helm")
	c := cluster{dir: t.TempDir()}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	keyFile := writeFile(t, c.dir, "accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	etcd, peer, port, token := "http://127.0.0.1:"+freePort(t), "http://127.0.0.1:"+freePort(t), freePort(t), rand.Text()
	c.kubeconfig = writeFile(t, c.dir, "kubeconfig", fmt.Sprintf(`
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "https://127.0.0.1:%s", certificate-authority: apiserver.crt}}]
users: [{name: test, user: {token: %s}}]`, port, token))

	serve(t, c.dir, "etcd", "--data-dir=etcd", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	serve(t, c.dir, "kube-apiserver", "--etcd-servers="+etcd, "--cert-dir="+c.dir, "--secure-port="+port,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--token-auth-file="+writeFile(t, c.dir, "tokens", token+",test,test,system:masters"),
		"--service-account-issuer=https://127.0.0.1", "--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile)
	await(t, "the API server", func() bool { return c.command("kubectl", "get", "--raw=/readyz").Run() == nil })
	serve(t, c.dir, "kube-controller-manager", "--kubeconfig="+c.kubeconfig, "--secure-port=0", "--leader-elect=false", "--controllers=job,serviceaccount")
	return c
}

// command gives a client nothing of the user's environment, so it can reach no other cluster.
func (c cluster) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = []string{"HOME=" + c.dir, "KUBECONFIG=" + c.kubeconfig, "PATH=" + os.Getenv("PATH")}
	return cmd
}

// namespace both enforces the restricted level, for Pods, and warns of it, for CronJobs.
type namespace struct {
	cluster
	name string
}

func (c cluster) namespace(t *testing.T, name string) namespace {
	n := namespace{c, name}
	n.kubectl(t, "create", "namespace", name)
	n.kubectl(t, "label", "namespace", name, "pod-security.kubernetes.io/enforce=restricted", "pod-security.kubernetes.io/warn=restricted")
	await(t, "the service account", func() bool { return c.command("kubectl", "-n", name, "get", "serviceaccount", "default").Run() == nil })
	return n
}

func (n namespace) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return output(t, n.command("kubectl", append(args, "--namespace", n.name, "--warnings-as-errors")...))
}

func (n namespace) get(t *testing.T, args ...string) gjson.Result {
	t.Helper()
	return gjson.Parse(n.kubectl(t, append([]string{"get", "--output=json"}, args...)...))
}

// endPod waits for a Job's next Pod, and gives it the status that a kubelet would.
func (n namespace) endPod(t *testing.T, job string, exitCode int, conditions string) {
	t.Helper()
	var pod string
	await(t, "a Pod of "+job, func() bool {
		pod = n.get(t, "pods", "--selector=job-name="+job).Get(`items.#(status.phase=="Pending").metadata.name`).Str
		return pod != ""
	})
	phase := "Failed"
	if exitCode == 0 {
		phase = "Succeeded"
	}
	// It ended long ago, so the controller's back-off is over.
	n.kubectl(t, "patch", "pod", pod, "--subresource=status", "--patch", fmt.Sprintf(`{"status": {"phase": %q, "conditions": [%s], "containerStatuses": [
		{"name": "odysync", "image": "odysync", "state": {"terminated": {"exitCode": %d, "finishedAt": "2020-01-01T00:00:00Z"}}}]}}`, phase, conditions, exitCode))
}

func TestCluster(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	t.Run("accepts the chart without warnings", c.testAccepts)
	t.Run("runs again only what is worth it", c.testRetries)
	t.Run("takes the manual's values and commands", c.testManual)
	t.Run("installs with --wait where a volume waits for a Pod", c.testWait)
	t.Run("keeps the state on uninstall", c.testUninstall)
}

func (c cluster) testAccepts(t *testing.T) {
	n := c.namespace(t, "accepts")
	const everything = `
image: {pullSecrets: [registry]}
defaults: {callsEveryMinutes: 5, backupClaim: backups, pushgateway: "http://127.0.0.1:9091", timeZone: America/Chicago, startHour: 23,
  storageClass: fast, env: {ODYSYNC_RESERVE: "25"}, podLabels: {team: data}, podAnnotations: {a: b}, serviceAccountName: default,
  nodeSelector: {pool: batch}, tolerations: [{key: batch, operator: Exists}]}
`
	for _, test := range []struct {
		name, values string
		want         int
	}{
		{"the defaults", "", 1},
		{"every feature and fifty workspaces", everything + workspaces(1, 50), 150},
	} {
		t.Run(test.name, func(t *testing.T) {
			manifest := writeFile(t, t.TempDir(), "all.yaml", output(t, helmTemplate(t, test.values)))
			accepted := n.kubectl(t, "create", "--dry-run=server", "--validate=strict", "--filename", manifest)
			if got := strings.Count(accepted, "cronjob.batch/"); got != test.want {
				t.Errorf("%d CronJobs were accepted, want %d", got, test.want)
			}
		})
	}
}

func (c cluster) testRetries(t *testing.T) {
	n := c.namespace(t, "retries")
	output(t, c.command("helm", "install", "ody", "chart", "--namespace", n.name, "--set", "defaults.retries=1"))
	const evicted = `{"type": "DisruptionTarget", "status": "True"}`
	for _, test := range []struct {
		job        string
		exits      []int
		conditions string
		want       string
	}{
		{"resumed", []int{75, 0}, "", "CompletionsReached"},
		{"given-up", []int{1, 75}, "", "BackoffLimitExceeded"},
		{"evicted", []int{75, 137, 75, 0}, evicted, "CompletionsReached"},
		{"wrong", []int{2}, "", "PodFailurePolicy"},
		{"refused", []int{3}, "", "PodFailurePolicy"},
		{"attention", []int{4}, evicted, "PodFailurePolicy"},
	} {
		t.Run(test.job, func(t *testing.T) {
			t.Parallel()
			n.kubectl(t, "create", "job", test.job, "--from=cronjob/ody-example-export")
			for _, exitCode := range test.exits {
				n.endPod(t, test.job, exitCode, test.conditions)
			}
			var reason string
			await(t, "the Job's end", func() bool {
				reason = n.get(t, "job", test.job).Get("status.conditions.0.reason").Str
				return reason != ""
			})
			if pods := n.get(t, "pods", "--selector=job-name="+test.job).Get("items.#").Int(); reason != test.want || int(pods) != len(test.exits) {
				t.Errorf("the Job ended with %s after %d Pods, want %s after %d", reason, pods, test.want, len(test.exits))
			}
		})
	}
}

func (c cluster) testManual(t *testing.T) {
	n := c.namespace(t, "manual")
	manual := readFile(t, "../docs/operations.md")
	values := regexp.MustCompile("(?s)```yaml\n# values.yaml\n(.*?)```").FindStringSubmatch(manual)[1]
	output(t, c.command("helm", "install", "odysync", "chart", "--namespace", n.name, "--values", writeFile(t, c.dir, "values.yaml", values)))
	script := regexp.MustCompile(`(?s)kubectl create job status.*?create -f -`).FindString(manual)
	output(t, c.command("bash", "-o", "pipefail", "-c", strings.ReplaceAll(script, "kubectl", "kubectl --namespace "+n.name)))
	if args := argsOf(n.get(t, "job", "status").Get("spec.template.spec.containers.0")); len(args) != 1 || args[0] != "status" {
		t.Errorf("the Job runs %q", args)
	}
}

// testWait plays a WaitForFirstConsumer class, which binds a claim only once a Pod mounts it.
func (c cluster) testWait(t *testing.T) {
	n := c.namespace(t, "wait")
	helm := func(args ...string) *exec.Cmd {
		return c.command("helm", append(args, "ody", "chart", "--namespace", n.name, "--wait", "--timeout=3m")...)
	}
	var log strings.Builder
	install := helm("install")
	install.Stderr = &log
	if err := install.Start(); err != nil {
		t.Fatal(err)
	}
	var pod gjson.Result
	await(t, "a Pod that mounts the volume", func() bool {
		pod = n.get(t, "pods").Get(`items.#(spec.volumes.#(persistentVolumeClaim.claimName=="ody-example"))`)
		return pod.Exists()
	})
	if strings.Contains(pod.Get("spec.containers").Raw, "secret") {
		t.Error("that Pod needs the Secret, which may be created later")
	}
	n.kubectl(t, "patch", "pvc", "ody-example", "--subresource=status", "--patch", `{"status": {"phase": "Bound"}}`)
	if err := install.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	output(t, helm("upgrade", "--set", "image.tag=next"))
}

func (c cluster) testUninstall(t *testing.T) {
	n := c.namespace(t, "uninstall")
	for range 2 { // the second install takes the volume up again
		output(t, c.command("helm", "install", "ody", "chart", "--namespace", n.name))
		output(t, c.command("helm", "uninstall", "ody", "--namespace", n.name))
	}
	left := n.get(t, "cronjobs,persistentvolumeclaims").Get("items")
	if len(left.Array()) != 1 || left.Get("0.kind").Str != "PersistentVolumeClaim" || left.Get("0.metadata.deletionTimestamp").Exists() {
		t.Errorf("want only the volume left, got %s", left)
	}
}
