package monitor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/prometheus/common/model"

	"odysync/checkpoint"
	"odysync/internal/osfile"
	"odysync/record"
)

const prefix = "odysync_"

var (
	lastSuccess = gauge{"last_success_timestamp_seconds", "When the last good export ended."}
	lastGap     = gauge{"last_hole_timestamp_seconds", "When the newest gap in the call history was found; 0 if there is none."}
	gaps        = gauge{"holes", "Gaps in the call history: calls that were out of reach."}
	records     = gauge{"records", "Live records in the state."}
	messages    = gauge{"messages", "Messages that the threads in the state hold."}
	coverage    = gauge{"coverage", "1 for the stream's coverage, 0 for the others."}

	mediaFiles    = gauge{"media_files", "Saved pictures, recordings and other files."}
	mediaBytes    = gauge{"media_bytes", "The size of the saved files."}
	mediaProblems = gauge{"media_problems", "Links whose file could not be saved."}

	runEnded    = gauge{"last_run_timestamp_seconds", "When the command last ended."}
	runExitCode = gauge{"last_exit_code", "How the command last ended."}
	runDuration = gauge{"last_run_duration_seconds", "How long the last run took."}
	runRequests = gauge{"last_run_requests", "Requests that the last run made, retries included."}
	runRetries  = gauge{"last_run_retries", "Requests that the last run repeated."}
	runWait     = gauge{"last_run_wait_seconds", "How long the last run waited for the rate limit."}
)

func (r Report) workspace() string { return strings.ToValidUTF8(cmp.Or(r.Name, r.StatePath), "?") }

// setStateGauges leaves out what is unknown, so that the last value reported stands.
func (r Report) setStateGauges(f families) {
	workspace := model.LabelSet{"workspace": model.LabelValue(r.workspace())}
	if !r.LastSuccess.IsZero() {
		f.set(lastSuccess, workspace, float64(r.LastSuccess.Unix()))
	}
	for _, s := range r.Streams {
		stream := workspace.Merge(model.LabelSet{"stream": model.LabelValue(s.Name)})
		f.set(records, stream, float64(s.Records))
		if s.Messages != nil {
			f.set(messages, workspace, float64(*s.Messages))
		}
		for _, level := range []checkpoint.Coverage{checkpoint.Complete, checkpoint.Partial, checkpoint.Skipped} {
			var value float64
			if level == s.Coverage {
				value = 1
			}
			f.set(coverage, stream.Merge(model.LabelSet{"coverage": model.LabelValue(level)}), value)
		}
		if s.Media != nil {
			f.set(mediaFiles, workspace, float64(s.Media.Files))
			f.set(mediaBytes, workspace, float64(s.Media.Bytes))
			f.set(mediaProblems, workspace, float64(s.Media.Problems))
		}
		if declared, _ := record.StreamNamed(s.Name); declared.Kind == record.RecentList {
			var newest int64
			for _, gap := range s.Holes {
				newest = max(newest, gap.FoundAt.Unix())
			}
			f.set(gaps, stream, float64(len(s.Holes)))
			f.set(lastGap, stream, float64(newest))
		}
	}
}

func (r Report) setRunGauges(f families) {
	run := model.LabelSet{"workspace": model.LabelValue(r.workspace()), "command": model.LabelValue(r.Command)}
	f.set(runEnded, run, float64(r.Ended.Unix()))
	f.set(runExitCode, run, float64(r.ExitCode))
	f.set(runDuration, run, r.Took.Round(time.Millisecond).Seconds())
	f.set(runRequests, run, float64(r.Requests.Requests))
	f.set(runRetries, run, float64(r.Requests.Retries))
	f.set(runWait, run, r.Requests.Waited.Round(time.Millisecond).Seconds())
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
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	all, ours := parseFamilies(text)
	if !ours {
		return fmt.Errorf("%s holds something other than odysync's metrics: name another file", path)
	}
	r.setStateGauges(all)
	r.setRunGauges(all)
	// Readable by all, since node_exporter runs as another user. It holds only counts and times.
	return osfile.Write(path, 0o644, all.write)
}

// push sends the state's gauges and the run's to groups of their own, so that one command does not replace another's.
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
	if err := pushGroup(ctx, group, r.setStateGauges); err != nil {
		return err
	}
	return pushGroup(ctx, group.JoinPath("command", r.Command), r.setRunGauges)
}

// pushGroup uses POST, which replaces only the metrics that it names.
func pushGroup(ctx context.Context, group *url.URL, setGauges func(families)) error {
	f := families{}
	setGauges(f)
	var body bytes.Buffer
	if err := f.write(&body); err != nil {
		return err
	}
	return call(ctx, http.MethodPost, group, body.String())
}
