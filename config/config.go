// Package config turns flags, variables and a YAML file into one validated value.
//
// Its rule: a setting is declared once, as a flag. Its variable, ODYSYNC_<FLAG>,
// and its key in the file follow from that.
package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"odysync/record"
)

// Config holds every setting. Each Flags method declares one group of them;
// a command calls those that it needs.
type Config struct {
	File, State, LogFormat string
	OdyURL, TodenURL       string
	Demo, Quiet            bool

	Concurrency, Reserve, Retries  int
	Timeout, MaxDuration, LockWait time.Duration
	SameWorkspace                  bool

	Streams, Search                     []string
	Full, AllowDeletes, RequireComplete bool

	To, Drop, Hash    []string
	Schema, Compress  string
	Keep              int
	Changes, TakeOver bool
	AllowUnredacted   bool

	Submit
	Operate
	Secrets
}

// CommonFlags declares the settings of every command.
func (c *Config) CommonFlags(f *pflag.FlagSet) {
	f.StringVar(&c.File, "config", "", "YAML `FILE` of settings, named as these flags")
	f.StringVar(&c.State, "state", "odysync.db", "the state `FILE`")
	f.StringVar(&c.OdyURL, "ody-url", "", "where Ody's API is, as a `URL` with no path (default: Ody's own)")
	f.StringVar(&c.TodenURL, "toden-url", "", "where Toden's API is, as a `URL` with no path (default: Toden's own)")
	f.BoolVar(&c.Demo, "demo", false, "use a built-in sandbox, with state and output under demo/")
	f.BoolVar(&c.Quiet, "quiet", false, "print nothing unless a person should look; for cron")
	f.Var(OneOf(&c.LogFormat, "text", "text", "json"), "log-format", "how logs are written")
}

// RequestFlags declares the settings of commands that call an API.
func (c *Config) RequestFlags(f *pflag.FlagSet) {
	f.Var(Between(&c.Concurrency, 32, 1, 1024), "concurrency", "the most requests in flight; the throttle decides below it")
	f.Var(Between(&c.Reserve, 10, 0, 99), "reserve", "percent of the rate limit to leave for your live traffic")
	f.Var(Between(&c.Retries, 8, 0, 1000), "retries", "retries per request; waiting out a 429 is not counted")
	f.Var(AtLeast(&c.Timeout, 30*time.Second, time.Millisecond), "timeout", "limit on one attempt, body included")
	f.BoolVar(&c.SameWorkspace, "same-workspace", false, "trust that a new key or URL leads to this state's workspace")
}

// RunFlags declares the settings of commands that take a lock and can be resumed.
func (c *Config) RunFlags(f *pflag.FlagSet) {
	f.Var(AtLeast(&c.MaxDuration, 0, 0), "max-duration", "checkpoint and exit 75 after this long")
	f.Var(AtLeast(&c.LockWait, 0, 0), "lock-wait", "wait this long for another run on the same state to end")
}

// StreamFlags declares which streams a run is about.
func (c *Config) StreamFlags(f *pflag.FlagSet) {
	f.StringSliceVar(&c.Streams, "streams", record.StreamNames(), "`STREAMS` to fetch; threads bring conversations")
	f.StringArrayVar(&c.Search, "search", nil, "a `TERM` to search messages for; repeatable")
	f.BoolVar(&c.RequireComplete, "require-complete", false, "exit 4 unless every stream asked for is complete")
}

// FetchFlags declares the settings of fetching.
func (c *Config) FetchFlags(f *pflag.FlagSet) {
	f.BoolVar(&c.Full, "full", false, "read every list and every thread afresh")
	f.BoolVar(&c.AllowDeletes, "allow-deletes", false, "delete even if over half of a stream has vanished")
}

// PublishFlags declares the settings of publishing.
func (c *Config) PublishFlags(f *pflag.FlagSet) {
	f.StringArrayVar(&c.To, "to", []string{"jsonl:export"},
		"a `DEST`: jsonl:DIR, csv:DIR, parquet:DIR (DIR may be s3://bucket/prefix), sqlite:FILE or postgres://…; repeatable")
	f.Var(Between(&c.Keep, 0, 1, 1<<30), "keep", "keep only this many runs in a file destination (default all)")
	f.Var(OneOf(&c.Compress, "", "gzip", "zstd"), "compress", "compress JSONL and CSV files, and change feeds")
	f.BoolVar(&c.Changes, "changes", false, "also write each stream's changes since the destination's last publish")
	f.StringVar(&c.Schema, "schema", "odysync", "the PostgreSQL schema's `NAME`")
	f.StringSliceVar(&c.Drop, "drop", nil, "leave out the field at `PATH`, such as contacts.email; repeatable")
	f.StringSliceVar(&c.Hash, "hash", nil, "replace the field at `PATH` by its hash under ODYSYNC_HASH_KEY; repeatable")
	f.BoolVar(&c.AllowUnredacted, "allow-unredacted", false, "publish fields that the last run dropped or hashed")
	f.BoolVar(&c.TakeOver, "take-over", false, "write to a destination that another state, or another format, has written")
}

func (c *Config) validate() (err error) {
	if c.State == "" {
		return errors.New("--state is empty: name a file")
	}
	if c.OdyURL, err = origin("ody-url", c.OdyURL); err != nil {
		return err
	}
	if c.TodenURL, err = origin("toden-url", c.TodenURL); err != nil {
		return err
	}
	if slices.ContainsFunc(c.Search, func(term string) bool { return strings.TrimSpace(term) == "" }) {
		return errors.New("--search has an empty term: remove it")
	}
	if c.Streams != nil { // or else the command has no --streams
		c.Streams, err = streams(c.Streams)
	}
	return err
}

// streams checks the names asked for and puts them in order.
func streams(asked []string) ([]string, error) {
	chosen := map[string]bool{}
	for _, name := range asked {
		name = strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains(record.StreamNames(), name) {
			return nil, fmt.Errorf("--streams: unknown stream %q: choose from %s", name, strings.Join(record.StreamNames(), ", "))
		}
		chosen[name] = true
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("--streams is empty: choose from %s", strings.Join(record.StreamNames(), ", "))
	}
	// Only the list of conversations tells which threads there are.
	chosen[record.Conversations] = chosen[record.Conversations] || chosen[record.Threads]
	return slices.DeleteFunc(slices.Clone(record.StreamNames()), func(name string) bool { return !chosen[name] }), nil
}

// origin gives one spelling to a URL that may be trusted with a key.
func origin(flag, text string) (string, error) {
	if text == "" {
		return "", nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" ||
		u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return "", fmt.Errorf("--%s must be an origin and nothing more, such as https://api.example.com", flag)
	}
	if u.Scheme == "http" && !IsLoopback(u.Hostname()) {
		return "", fmt.Errorf("--%s: plain http would expose the key on its way to %s: use https", flag, u.Host)
	}
	host := strings.ToLower(u.Host)
	if u.Scheme == "https" {
		host = strings.TrimSuffix(host, ":443")
	}
	return u.Scheme + "://" + host, nil
}

// IsLoopback reports whether a host is this machine.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
