package config

import (
	"os"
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
	for _, group := range []func(*pflag.FlagSet){c.CommonFlags, c.RequestFlags, c.StreamFlags, c.FetchFlags, c.PublishFlags} {
		group(flags)
	}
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
	for file, want := range map[string]string{
		"concurency: 3":                         `unknown setting "concurency": choose from `,
		"timeout: 30":                           "such as 45s",
		"full: perhaps":                         "true or false",
		"search: #urgent":                       "no value",
		"to: jsonl:a,csv:b":                     "several destinations",
		"keep: [1, 2]":                          "one value",
		"keep: 1\nkeep: 2":                      "already defined",
		"keep: 1\n---\nkeep: 2":                 "several YAML documents",
		"to:\n  - csv: out":                     "line 2",
		"to: postgres://u:MARKER@h/d\n\tx: [":   "c.yaml",
		"ody-url: https://u:MARKER@ody.invalid": "an origin",
		"ody-url: https://ody.invalid/v1":       "an origin",
		strings.Repeat("#", maxFile+1):          "over 64 KB",
	} {
		if _, err := load(t, file); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "MARKER") {
			t.Errorf("%.50q: %v, want %s", file, err, want)
		}
	}
}

func TestSecrets(t *testing.T) {
	file := t.TempDir() + "/key"
	if err := os.WriteFile(file, []byte("ody_live_1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ value, file, want string }{
		{"ody_live_1 ", "", "ody_live_1"},
		{"", file, "ody_live_1"},
		{"ody_live_1", file, "both"},
		{"", "missing", "ODY_API_KEY_FILE names no file"},
		{"Bearer ody_live_1", "", "paste the key alone"},
		{"", "", "not set"},
	} {
		t.Setenv("ODY_API_KEY", c.value)
		t.Setenv("ODY_API_KEY_FILE", c.file)
		got, err := readKey("ODY_API_KEY").Value()
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %q, %v", c, got, err)
		}
	}
}
