package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

func load(t *testing.T, file string, args ...string) (*Config, error) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("c.yaml", []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	c, flags := &Config{}, pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, group := range []func(*pflag.FlagSet){c.CommonFlags, c.RequestFlags, c.StreamFlags, c.FieldFlags, c.FetchFlags, c.MonitorFlags, c.StatusFlags} {
		group(flags)
	}
	c.PublishFlags(flags, "")
	known := []string{"batch"}
	flags.VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
	if err := flags.Parse(append(args, "--config", "c.yaml")); err != nil {
		return nil, err
	}
	return c, c.Load(flags, known)
}

func TestAFlagBeatsAVariableBeatsTheFile(t *testing.T) {
	t.Setenv("ODYSYNC_RETRIES", "2")
	t.Setenv("ODYSYNC_RESERVE", "2")
	t.Setenv("ODYSYNC_TO", `csv:a, "csv:b,c"`)
	c, err := load(t, "\ufeffretries: 3\r\nreserve: 3\r\nconcurrency: 3\r\nto: jsonl:file\r\nAllow_Deletes: true\r\nbatch: for another command\r\n"+
		"search: [007, +1512, 1.50, 'a, b', no]\r\nstreams: Threads,calls\r\n", "--retries", "1")
	if err != nil {
		t.Fatal(err)
	}
	if c.Retries != 1 || c.Reserve != 2 || c.Concurrency != 3 || c.Timeout != 30*time.Second || !c.AllowDeletes ||
		!slices.Equal(c.To, []string{"csv:a", "csv:b,c"}) ||
		!slices.Equal(c.Search, []string{"007", "+1512", "1.50", "a, b", "no"}) ||
		!slices.Equal(c.Streams, []string{"conversations", "calls", "threads"}) {
		t.Errorf("%+v", c)
	}
}

func TestAWrongFileIsExplained(t *testing.T) {
	for _, test := range []struct{ name, file, want string }{
		{"a mistyped key", "concurency: 3", `unknown setting "concurency": did you mean concurrency?`},
		{"a secret", "ody_api_key: MARKER", "secrets come from variables only"},
		{"a mistyped stream", "streams: contcts", "did you mean contacts?"},
		{"a mistyped choice", "compress: gzpi", "did you mean gzip?"},
		{"an unknown role", "field: colour=calls.x", "not a role"},
		{"an unknown time zone", "time-zone: Chicago", "such as America/Chicago"},
		{"a duration with no unit", "timeout: 30", "such as 45s"},
		{"neither true nor false", "full: perhaps", "true or false"},
		{"a value that is a comment", "search: #urgent", "no value"},
		{"a list for one value", "keep: [1, 2]", "one value"},
		{"a key set twice", "keep: 1\nkeep: 2", "already defined"},
		{"two documents", "keep: 1\n---\nkeep: 2", "several YAML documents"},
		{"a space after a colon", "to:\n  - csv: out", "line 2"},
		{"bad YAML beside a password", "to: postgres://u:MARKER@h/d\n\tx: [", "c.yaml"},
		{"a URL with a password", "ody-url: https://u:MARKER@ody.invalid", "no path, user or query"},
		{"a URL with a path", "ody-url: https://ody.invalid/v1", "no path, user or query"},
		{"too long", strings.Repeat("#", maxFile+1), "over 64 KB"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if _, err := load(t, test.file); err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "MARKER") {
				t.Errorf("got %v, want %s", err, test.want)
			}
		})
	}
}

func TestHomeFoldersDaysAndZones(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("ODYSYNC_METRICS_FILE", "~/m.prom")
	c, err := load(t, "state: ~/x.db\nsummary-file: ~lock\nmax-age: 2d\ntimeout: 1d12h\ntime-zone: America/Chicago\n")
	if err != nil {
		t.Fatal(err)
	}
	if c.State != filepath.Join(home, "x.db") || c.MetricsFile != filepath.Join(home, "m.prom") || c.SummaryFile != "~lock" ||
		c.MaxAge != 48*time.Hour || c.Timeout != 36*time.Hour || c.TimeZone.String() != "America/Chicago" {
		t.Errorf("%+v", c)
	}
}

func TestSecrets(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	file := filepath.Join(home, "key")
	if err := os.WriteFile(file, []byte("ody_live_1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ name, value, file, want, wantErr string }{
		{name: "a trailing space", value: "ody_live_1 ", want: "ody_live_1"},
		{name: "a file", file: file, want: "ody_live_1"},
		{name: "a file in the home folder", file: "~/key", want: "ody_live_1"},
		{name: "both", value: "ody_live_1", file: file, wantErr: "both"},
		{name: "a missing file", file: "missing", wantErr: "ODY_API_KEY_FILE names no file"},
		{name: "a whole header", value: "Bearer ody_live_1", wantErr: "paste the key alone"},
		{name: "neither", wantErr: "not set"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Setenv("ODY_API_KEY", test.value)
			t.Setenv("ODY_API_KEY_FILE", test.file)
			got, err := readKey("ODY_API_KEY").Value()
			if test.wantErr == "" && (err != nil || got != test.want) || !strings.Contains(fmt.Sprint(err), test.wantErr) {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}
