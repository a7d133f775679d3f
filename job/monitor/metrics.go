package monitor

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"odysync/checkpoint"
	"odysync/record"
)

const prefix = "odysync_"

var help = map[string]string{
	"last_success_timestamp_seconds": "When the last export that exited 0 or 4 ended.",
	"last_hole_timestamp_seconds":    "When the newest hole was found; 0 if there is none.",
	"holes":                          "Stretches of records that were out of reach.",
	"records":                        "Live records in the state.",
	"coverage":                       "1 for the stream's coverage, 0 for the others.",
	"last_run_timestamp_seconds":     "When the command last ended.",
	"last_exit_code":                 "How the command last ended.",
	"last_run_duration_seconds":      "How long the last run took.",
	"last_run_requests":              "Requests that the last run made, retries included.",
	"last_run_retries":               "Requests that the last run repeated.",
	"last_run_wait_seconds":          "How long the last run waited for the rate limit.",
}

// gauges holds each series' value, as they stand on one line of the text format.
type gauges map[string]string

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func label(name, value string) string {
	return name + `="` + labelEscapes.Replace(value) + `"`
}

func (g gauges) set(name string, value float64, labels ...string) {
	g[prefix+name+"{"+strings.Join(labels, ",")+"}"] = strconv.FormatFloat(value, 'f', -1, 64)
}

func (g gauges) String() string {
	var text strings.Builder
	var family string
	for _, series := range slices.Sorted(maps.Keys(g)) {
		if name, _, _ := strings.Cut(series, "{"); name != family {
			family = name
			fmt.Fprintf(&text, "# HELP %s %s\n# TYPE %[1]s gauge\n", name, help[strings.TrimPrefix(name, prefix)])
		}
		fmt.Fprintln(&text, series, g[series])
	}
	return text.String()
}

func (r Report) workspace() string { return strings.ToValidUTF8(cmp.Or(r.Name, r.StatePath), "?") }

// ofState leaves out what is unknown, so that the last value reported stands.
func (r Report) ofState() gauges {
	g, workspace := gauges{}, label("workspace", r.workspace())
	if !r.LastSuccess.IsZero() {
		g.set("last_success_timestamp_seconds", float64(r.LastSuccess.Unix()), workspace)
	}
	for _, s := range r.Streams {
		stream := label("stream", s.Name)
		g.set("records", float64(s.Records), stream, workspace)
		for _, coverage := range []checkpoint.Coverage{checkpoint.Complete, checkpoint.Partial, checkpoint.Skipped} {
			g.set("coverage", map[bool]float64{true: 1}[coverage == s.Coverage], label("coverage", string(coverage)), stream, workspace)
		}
		if s.Name == record.Calls {
			var found int64
			for _, hole := range s.Holes {
				found = max(found, hole.FoundAt.Unix())
			}
			g.set("holes", float64(len(s.Holes)), stream, workspace)
			g.set("last_hole_timestamp_seconds", float64(found), stream, workspace)
		}
	}
	return g
}

func (r Report) ofRun() gauges {
	g := gauges{}
	for name, value := range map[string]float64{
		"last_run_timestamp_seconds": float64(r.Ended.Unix()),
		"last_exit_code":             float64(r.ExitCode),
		"last_run_duration_seconds":  float64(r.Took.Milliseconds()) / 1000,
		"last_run_requests":          float64(r.Requests.Requests),
		"last_run_retries":           float64(r.Requests.Retries),
		"last_run_wait_seconds":      float64(r.Requests.Waited.Milliseconds()) / 1000,
	} {
		g.set(name, value, label("command", r.Command), label("workspace", r.workspace()))
	}
	return g
}

// writeFile updates this run's series, and keeps those of other commands and workspaces.
func (r Report) writeFile(ctx context.Context, path string) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file: name one, such as odysync.prom in node_exporter's textfile folder", path)
	}
	lock := flock.New(path+".lock", flock.SetPermissions(0o644)) // other users may share the file
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	all, err := readFile(path)
	if err != nil {
		return err
	}
	maps.Copy(all, r.ofState())
	maps.Copy(all, r.ofRun())
	// Readable by all, since node_exporter runs as another user. It holds only counts and times.
	return renameio.WriteFile(path, []byte(all.String()), 0o644, renameio.WithTempDir(filepath.Dir(path)), renameio.IgnoreUmask())
}

func readFile(path string) (gauges, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	g := gauges{}
	for line := range strings.Lines(string(text)) {
		switch space := strings.LastIndexByte(line, ' '); {
		case strings.HasPrefix(line, prefix) && space > 0:
			g[line[:space]] = strings.TrimSpace(line[space:])
		case !strings.HasPrefix(line, "#") && strings.TrimSpace(line) != "":
			return nil, fmt.Errorf("%s holds something other than odysync's metrics: name another file", path)
		}
	}
	return g, nil
}

// push uses POST, which replaces only the metrics that it names, and a group for each command.
func (r Report) push(ctx context.Context, gateway string) error {
	group, err := parseURL(gateway)
	if err != nil {
		return err
	}
	if !strings.Contains(group.Path, "/metrics/job/") {
		group = group.JoinPath("metrics/job/odysync")
	}
	group = group.JoinPath("workspace@base64", base64.RawURLEncoding.EncodeToString([]byte(r.workspace())))
	if r.Name == "" { // states on two machines may have one path, and one's success would hide the other's failure
		if r.StateID == "" {
			return errors.New("there is no state to tell this workspace by: name it with --metrics-name")
		}
		group = group.JoinPath("state", r.StateID)
	}
	if err := call(ctx, http.MethodPost, group, r.ofState().String()); err != nil {
		return err
	}
	return call(ctx, http.MethodPost, group.JoinPath("command", r.Command), r.ofRun().String())
}
