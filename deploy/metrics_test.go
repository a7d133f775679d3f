package deploy_test

import (
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"odysync/checkpoint"
	"odysync/internal/testtool"
	"odysync/job/monitor"
	"odysync/record"
)

var goodExport = monitor.Report{
	StatePath: `/srv/"a b"\odysync.db`, StateID: "one", Command: "export", Ended: time.Unix(1000, 0), LastSuccess: time.Unix(1000, 0),
	Streams: []checkpoint.Stream{{Name: record.Calls, Records: 7, Coverage: checkpoint.Partial, Holes: []checkpoint.Hole{{FoundAt: time.Unix(900, 0)}}}},
}

func report(t *testing.T, r monitor.Report, to monitor.Targets) {
	t.Helper()
	if failures := monitor.Send(t.Context(), r, to); failures != nil {
		t.Fatal(failures)
	}
}

func TestMetricsFileIsValidAndHasWhatTheAlertsUse(t *testing.T) {
	testtool.Need(t, "promtool")
	file := filepath.Join(t.TempDir(), "odysync.prom")
	for range 2 { // the second reads the first
		report(t, goodExport, monitor.Targets{MetricsFile: file})
	}
	metrics := readFile(t, file)
	check := exec.Command("promtool", "check", "metrics")
	check.Stdin = strings.NewReader(metrics)
	output(t, check)
	for _, name := range regexp.MustCompile(`odysync_\w+`).FindAllString(readFile(t, "chart/alerts.yaml"), -1) {
		if strings.Count(metrics, "\n"+name+"{") != 1 {
			t.Errorf("an alert uses %s, but the metrics are:\n%s", name, metrics)
		}
	}
}

func TestPushgatewayKeepsWorkspacesAndCommandsApart(t *testing.T) {
	testtool.Need(t, "prometheus-pushgateway")
	address := "127.0.0.1:" + freePort(t)
	serve(t, t.TempDir(), "prometheus-pushgateway", "--web.listen-address="+address, "--persistence.file=")
	scrape := func() string {
		response, err := http.Get("http://" + address + "/metrics")
		if err != nil {
			return ""
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return string(text)
	}
	await(t, "the Pushgateway", func() bool { return scrape() != "" })

	to := monitor.Targets{Pushgateway: "http://" + address}
	report(t, goodExport, to)
	report(t, monitor.Report{StatePath: goodExport.StatePath, StateID: "one", Command: "export", ExitCode: 3}, to)
	report(t, monitor.Report{StatePath: goodExport.StatePath, StateID: "one", Command: "fetch"}, to)
	report(t, monitor.Report{StatePath: goodExport.StatePath, StateID: "two", Command: "export", LastSuccess: time.Unix(2000, 0)}, to)
	report(t, monitor.Report{Name: "ody/acme", Command: "export", ExitCode: 2}, to)
	metrics := scrape()
	for _, series := range []string{
		`last_success_timestamp_seconds{instance="",job="odysync",state="one",.*} 1000`,
		`last_success_timestamp_seconds{instance="",job="odysync",state="two",.*} 2000`,
		`last_hole_timestamp_seconds{.*state="one",stream="calls",.*} 900`,
		`last_exit_code{command="export",instance="",job="odysync",state="one",.*} 3`,
		`last_exit_code{command="fetch",.*state="one",.*} 0`,
		`last_exit_code{command="export",instance="",job="odysync",workspace="ody/acme"} 2`,
	} {
		if !regexp.MustCompile("\nodysync_" + series + "\n").MatchString(metrics) {
			t.Errorf("no series matches %s", series)
		}
	}
}
