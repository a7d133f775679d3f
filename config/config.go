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

	"odysync/internal/suggest"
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

	Streams, Search, ConversationStatuses []string
	Full, AllowDeletes, RequireComplete   bool

	Reader              *record.Reader // made of fields and mediaFields
	fields, mediaFields []string

	To, Drop, Hash    []string
	Schema, Compress  string
	Keep              int
	Changes, TakeOver bool
	AllowUnredacted   bool
	AllowMedia        bool
	IncludeDeleted    bool
	TimeZone          *time.Location // nil for the machine's

	Person
	Submit
	Operate
	Secrets
}

// CommonFlags declares the settings of every command.
func (c *Config) CommonFlags(f *pflag.FlagSet) {
	f.Var(Path(&c.State, "odysync.db"), "state", "the `FILE` in which odysync keeps what it has fetched and sent")
	f.Var(Path(&c.File, ""), "config", "a YAML `FILE` of settings, named as these flags")
	f.BoolVar(&c.Demo, "demo", false, "try it on invented data, with no key or network; files go under demo/")
	f.BoolVar(&c.Quiet, "quiet", false, "print nothing unless a person should look; for cron")
	f.Var(OneOf(&c.LogFormat, "text", "text", "json"), "log-format", "how logs are written")
	f.StringVar(&c.OdyURL, "ody-url", "", "where Ody's API is, as a `URL` with no path (default: Ody's own)")
	f.StringVar(&c.TodenURL, "toden-url", "", "where Toden's API is, as a `URL` with no path (default: Toden's own)")
}

// RequestFlags declares the settings of commands that call an API.
func (c *Config) RequestFlags(f *pflag.FlagSet) {
	f.Var(Between(&c.Concurrency, 32, 1, 1024), "concurrency", "the most requests at once; fewer if the rate limit calls for it")
	f.Var(Between(&c.Reserve, 10, 0, 99), "reserve", "the `PERCENT` of the rate limit to leave for your other programs")
	f.Var(Between(&c.Retries, 8, 0, 1000), "retries", "how often to repeat a failed request; waits for the rate limit do not count")
	f.Var(AtLeast(&c.Timeout, 30*time.Second, time.Millisecond), "timeout", "how long one request and its reply may take")
	f.BoolVar(&c.SameWorkspace, "same-workspace", false, "trust that a new key or URL belongs to the same account as the last one")
}

// RunFlags declares the settings of commands that take a lock and can be resumed.
func (c *Config) RunFlags(f *pflag.FlagSet) {
	f.Var(AtLeast(&c.MaxDuration, 0, 0), "max-duration", "stop after this long, with exit 75; the next run carries on")
	f.Var(AtLeast(&c.LockWait, 0, 0), "lock-wait", "wait this long for another run on the same state to end")
}

// StreamFlags declares which streams a run is about.
func (c *Config) StreamFlags(f *pflag.FlagSet) {
	f.StringSliceVar(&c.Streams, "streams", record.StreamNames(),
		"which `KINDS` of data; threads are each conversation's messages, and messages are the hits of --search")
	f.StringArrayVar(&c.Search, "search", nil, "also export the messages that Ody finds for this `TERM`; repeatable")
	f.BoolVar(&c.RequireComplete, "require-complete", false, "exit 4 unless every stream asked for is complete")
}

// FieldFlags declares the settings that override what is guessed about Ody's fields.
func (c *Config) FieldFlags(f *pflag.FlagSet) {
	f.StringArrayVar(&c.fields, "field", nil, "say what a field holds, as `ROLE=PATH`, such as text=thread_messages.content; repeatable")
	f.StringSliceVar(&c.mediaFields, "media", nil, "also download the files that the field at `PATH` links to; repeatable")
}

// FetchFlags declares the settings of fetching.
func (c *Config) FetchFlags(f *pflag.FlagSet) {
	f.BoolVar(&c.Full, "full", false, "read everything again, also what seems unchanged")
	f.BoolVar(&c.AllowDeletes, "allow-deletes", false, "believe it when over half of a stream has gone from Ody")
	f.StringSliceVar(&c.ConversationStatuses, "conversation-status", nil, "also ask Ody for the conversations that have this `STATUS`; repeatable")
}

// PublishFlags declares the settings of publishing. Destinations lists the forms that --to takes.
func (c *Config) PublishFlags(f *pflag.FlagSet, destinations string) {
	f.StringArrayVar(&c.To, "to", []string{"jsonl:export"}, "write to `DEST`; repeatable. One of "+destinations)
	f.Var(Between(&c.Keep, 0, 1, 1<<30), "keep", "keep only this many runs' files in a folder or bucket (default all)")
	f.Var(OneOf(&c.Compress, "", "gzip", "zstd"), "compress", "compress JSONL and CSV files")
	f.BoolVar(&c.Changes, "changes", false, "also write files of what was added, changed and deleted since the last run")
	c.TimeZoneFlag(f)
	f.StringVar(&c.Schema, "schema", "odysync", "the PostgreSQL schema's `NAME`")
	c.RedactionFlags(f)
	f.BoolVar(&c.AllowUnredacted, "allow-unredacted", false, "write fields that the last run dropped or hashed")
	f.BoolVar(&c.TakeOver, "take-over", false, "write to a destination that was written from another state, or in another format")
}

// RedactionFlags declares what is left out of all that a command writes.
func (c *Config) RedactionFlags(f *pflag.FlagSet) {
	f.BoolVar(&c.IncludeDeleted, "include-deleted", false, "give a new database, the archive or an extract what Ody has since deleted, marked as such")
	f.StringSliceVar(&c.Drop, "drop", nil, "leave out the field at `PATH`, such as contacts.email; repeatable")
	f.StringSliceVar(&c.Hash, "hash", nil, "replace the field at `PATH` by its hash, keyed with ODYSYNC_HASH_KEY; repeatable")
	f.BoolVar(&c.AllowMedia, "allow-media", false, "write pictures and recordings although --drop and --hash cannot reach inside them")
}

// TimeZoneFlag declares the time zone of commands that show or take a local time.
func (c *Config) TimeZoneFlag(f *pflag.FlagSet) {
	f.Var(Zone(&c.TimeZone), "time-zone", "the time `ZONE` for dates that people read or type, such as America/Chicago (default: this machine's)")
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
	for i, status := range c.ConversationStatuses {
		c.ConversationStatuses[i] = strings.TrimSpace(status)
	}
	if slices.Contains(c.ConversationStatuses, "") {
		return errors.New("--conversation-status has an empty value: remove it")
	}
	if c.Reader, err = record.NewReader(c.fields, c.mediaFields); err != nil {
		return err
	}
	if c.Streams != nil { // or else the command has no --streams
		c.Streams, err = streams(c.Streams)
	}
	return err
}

// streams checks the names asked for, adds the streams that they need, and puts them in order.
func streams(asked []string) ([]string, error) {
	if len(asked) == 0 {
		return nil, fmt.Errorf("--streams is empty: choose from %s", strings.Join(record.StreamNames(), ", "))
	}
	var chosen []string
	for _, name := range asked {
		stream, found := record.StreamNamed(strings.ToLower(strings.TrimSpace(name)))
		if !found {
			return nil, fmt.Errorf("--streams: unknown stream %q: %s", name, suggest.Remedy(name, record.StreamNames()))
		}
		chosen = append(chosen, stream.Name, stream.Needs)
	}
	return slices.DeleteFunc(record.StreamNames(), func(name string) bool { return !slices.Contains(chosen, name) }), nil
}

// origin gives one spelling to a URL that may be trusted with a key.
func origin(flag, text string) (string, error) {
	if text == "" {
		return "", nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" ||
		u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return "", fmt.Errorf("--%s must be a URL with no path, user or query, such as https://api.example.com", flag)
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
