package deploy_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"odysync/internal/testtool"

	"github.com/goccy/go-yaml"
	"github.com/tidwall/gjson"
)

const (
	jobPath       = "spec.jobTemplate.spec"
	podPath       = jobPath + ".template.spec"
	containerPath = podPath + ".containers.0"
)

func helmTemplate(t *testing.T, values string) *exec.Cmd {
	t.Helper()
	testtool.Need(t, "helm")
	return exec.Command("helm", "template", "ody", "chart", "--values", writeFile(t, t.TempDir(), "values.yaml", values))
}

// render returns the chart's objects by "Kind/name".
func render(t *testing.T, values string) map[string]gjson.Result {
	t.Helper()
	objects := map[string]gjson.Result{}
	for document := range strings.SplitSeq(output(t, helmTemplate(t, values)), "\n---\n") {
		json, err := yaml.YAMLToJSON([]byte(document))
		if err != nil {
			t.Fatal(err)
		}
		object := gjson.ParseBytes(json)
		objects[object.Get("kind").Str+"/"+object.Get("metadata.name").Str] = object
	}
	return objects
}

func workspaces(from, to int) string {
	values := "workspaces:\n"
	for i := from; i <= to; i++ {
		values += fmt.Sprintf("  - name: client-%d\n", i)
	}
	return values
}

func argsOf(container gjson.Result) (args []string) {
	for _, arg := range container.Get("args").Array() {
		args = append(args, arg.Str)
	}
	return args
}

func durationFlag(t *testing.T, cronJob gjson.Result, name string) time.Duration {
	t.Helper()
	_, value, _ := strings.Cut(cronJob.Get(containerPath+`.args.#(%"--`+name+`=*")`).Str, "=")
	duration, err := time.ParseDuration(value)
	if err != nil {
		t.Fatalf("--%s: %v", name, err)
	}
	return duration
}

func TestChartDeadlinesAgree(t *testing.T) {
	for _, settings := range []string{"", "fetchMinutes: 1, publishMinutes: 1, retries: 0", "fetchMinutes: 1080, publishMinutes: 240, retries: 20"} {
		objects := render(t, "defaults: {callsEveryMinutes: 5, "+settings+"}")
		export, calls := objects["CronJob/ody-example-export"], objects["CronJob/ody-example-calls"]
		deadline := func(cronJob gjson.Result, path string) time.Duration {
			return time.Duration(cronJob.Get(path+".activeDeadlineSeconds").Int()) * time.Second
		}
		maxDuration, callsWait := durationFlag(t, export, "max-duration"), durationFlag(t, calls, "lock-wait")
		for claim, holds := range map[string]bool{
			"an export has time to publish":        maxDuration < deadline(export, podPath),
			"a Job outlasts its Pod":               deadline(export, podPath) < deadline(export, jobPath),
			"an export ends before the next":       deadline(export, jobPath) < 24*time.Hour,
			"an export waits as long as it may":    durationFlag(t, export, "lock-wait") >= maxDuration,
			"a calls fetch outwaits an export":     callsWait >= deadline(export, jobPath),
			"a calls fetch is not stopped waiting": callsWait < min(deadline(calls, podPath), deadline(calls, jobPath)),
		} {
			if !holds {
				t.Errorf("with {%s}, it is not true that %s", settings, claim)
			}
		}
	}
}

func TestChartStaggersStartsAndKeepsThemPut(t *testing.T) {
	all, half := render(t, workspaces(1, 500)), render(t, workspaces(251, 500))
	starts := map[string]int{}
	for name, object := range all {
		if schedule := object.Get("spec.schedule").Str; schedule != "" {
			starts[schedule]++
			if other, ok := half[name]; ok && other.Get("spec.schedule").Str != schedule {
				t.Errorf("%s moves when other workspaces go", name)
			}
		}
	}
	for schedule, count := range starts {
		if hour := strings.Fields(schedule)[1]; count > 15 || hour != "4" && hour != "5" {
			t.Errorf("%d workspaces start at %q", count, schedule)
		}
	}
	if len(starts) < 100 {
		t.Errorf("500 workspaces use only %d of 120 minutes", len(starts))
	}
}

func TestChartWorkspaceReplacesDefaults(t *testing.T) {
	objects := render(t, `
defaults: {callsEveryMinutes: 5, to: ["parquet:s3://lake/{workspace}"]}
workspaces:
  - {name: "007", keep: 0, callsEveryMinutes: 0, stateClaim: old, search: ['$(ODY_API_KEY), "x": y']}`)
	args := argsOf(objects["CronJob/ody-007-export"].Get(containerPath))
	want := []string{"export", "--to=parquet:s3://lake/007", `--search=$$(ODY_API_KEY), "x": y`}
	if len(args) < 3 || !slices.Equal(args[:3], want) || strings.Contains(fmt.Sprint(args), "--keep") {
		t.Errorf("args are %q", args)
	}
	for _, name := range []string{"CronJob/ody-007-calls", "PersistentVolumeClaim/ody-007"} {
		if objects[name].Exists() {
			t.Errorf("%s is rendered", name)
		}
	}
}

func TestChartWorkspaceKeepsTheDefaultsRedaction(t *testing.T) {
	container := render(t, `
defaults: {env: {ODYSYNC_DROP: contacts.email, ODYSYNC_RESERVE: "5"}, extraArgs: [--drop=calls.from]}
workspaces: [{name: a, env: {ODYSYNC_RESERVE: "25"}, extraArgs: [--changes]}]`)["CronJob/ody-a-export"].Get(containerPath)
	got := container.Get(`[env.#(name=="ODYSYNC_DROP").value,env.#(name=="ODYSYNC_RESERVE").value]`).Raw
	if args := fmt.Sprint(argsOf(container)); got != `["contacts.email","25"]` || !strings.HasSuffix(args, "--drop=calls.from --changes]") {
		t.Errorf("variables are %s, and args %s", got, args)
	}
}

func TestChartSavesMediaInEveryJobOrInNone(t *testing.T) {
	for _, c := range []struct{ name, settings, export, calls string }{
		{"by default", "", "", "--streams=calls,media"},
		{"turned off", "media: false", "--streams=contacts,conversations,calls,threads", "--streams=calls"},
		{"turned off with a search", "media: false, search: [a]", "--streams=contacts,conversations,calls,threads,messages", "--streams=calls"},
	} {
		t.Run(c.name, func(t *testing.T) {
			objects := render(t, "defaults: {callsEveryMinutes: 5, "+c.settings+"}")
			streams := func(job string) string {
				return objects["CronJob/ody-example-"+job].Get(containerPath + `.args.#(%"--streams=*")`).Str
			}
			if streams("export") != c.export || streams("calls") != c.calls {
				t.Errorf("the export has %q, and the calls job %q", streams("export"), streams("calls"))
			}
		})
	}
}

func TestChartCarriesTheAlertRules(t *testing.T) {
	rule := render(t, "prometheusRule: {enabled: true}")["PrometheusRule/ody"]
	if got := rule.Get("spec.groups.0.rules.0.alert").Str; got != "OdysyncNoGoodExport" {
		t.Errorf("the first rule is %q", got)
	}
}

func TestChartNamesWrongValues(t *testing.T) {
	for _, test := range []struct{ name, values, want string }{
		{"a mistyped key", "workspaces: [{name: a, fetchMinuts: 5}]", "fetchMinuts"},
		{"a name with a space", "workspaces: [{name: Acme Inc}]", "/workspaces/0/name"},
		{"no name", "workspaces: [{secret: a}]", "name"},
		{"no workspace", "workspaces: []", "/workspaces"},
		{"a shared volume", "workspaces: [{name: a}, {name: b, stateClaim: ody-a}]", "would share the volume"},
		{"a name twice", "workspaces: [{name: a, stateClaim: x}, {name: a}]", "listed twice"},
		{"minutes that do not divide an hour", "defaults: {callsEveryMinutes: 45}", "callsEveryMinutes"},
		{"an hour out of range", "defaults: {startHour: 24}", "startHour"},
		{"a password in a URL", "defaults: {to: ['postgres://u:hunter2@db/ody']}", "PGPASSWORD"},
		{"a long name", "workspaces: [{name: " + strings.Repeat("a", 42) + "}]", "too long"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if out, err := helmTemplate(t, test.values).CombinedOutput(); err == nil || !strings.Contains(string(out), test.want) {
				t.Errorf("%s: want an error with %q, got %v: %.300s", test.values, test.want, err, out)
			}
		})
	}
}
