package config

import "github.com/spf13/pflag"

// Submit holds the settings of send, verify and listen.
type Submit struct {
	Batch, Report, Unknown                 string
	Columns, Set                           []string
	Yes, DryRun, AllowRepeats, SkipBadRows bool
	Limit                                  int

	Region, Template, Hours, Rate string // send
	Exclude                       []string
	AllowOptedOut                 bool

	DateOrder string // verify
	Wait      bool

	Addr string // listen
}

// SubmitFlags declares the settings that send and verify share.
func (c *Config) SubmitFlags(f *pflag.FlagSet) {
	f.StringVar(&c.Batch, "batch", "", "a `NAME` for this list; under one name, no row is submitted twice")
	f.StringArrayVar(&c.Columns, "column", nil, "read a column from another heading, as `NAME=HEADING`; repeatable")
	f.StringArrayVar(&c.Set, "set", nil, "give every row one value, as `NAME=VALUE`; repeatable")
	f.BoolVar(&c.SkipBadRows, "skip-bad-rows", false, "submit the good rows although some are bad, and exit 4")
	f.BoolVar(&c.DryRun, "dry-run", false, "show the plan, print each row as JSON, and submit nothing")
	f.Var(Between(&c.Limit, 0, 1, 1<<30), "limit", "submit only this many rows in this run")
	f.BoolVar(&c.Yes, "yes", false, "submit without asking")
	f.Var(Path(&c.Report, ""), "report", "write every row's outcome to this CSV `FILE`")
	f.BoolVar(&c.AllowRepeats, "allow-repeats", false, "submit rows that look like ones already submitted")
}

// SendFlags declares the settings of send alone.
func (c *Config) SendFlags(f *pflag.FlagSet) {
	f.StringVar(&c.Region, "region", "", "the country `CODE`, such as US, of numbers written without +")
	f.StringVar(&c.Template, "template", "", "the `TEXT` to send, in which {{Heading}} stands for each row's cell")
	f.StringArrayVar(&c.Exclude, "exclude", nil, "send nothing to the numbers in this `FILE`; repeatable")
	f.BoolVar(&c.AllowOptedOut, "allow-opted-out", false, "also text people who have opted out, except those in --exclude")
	f.StringVar(&c.Hours, "hours", "", "send only between these times of each recipient's day, as `09:00-20:00`")
	f.StringVar(&c.Rate, "rate", "", "send at most so many texts, as `N/min`, N/s, N/hour or N/day")
	f.Var(OneOf(&c.Unknown, "", "resend", "skip"), "unknown", "what to do with texts that may or may not have gone")
}

// VerifyFlags declares the settings of verify alone.
func (c *Config) VerifyFlags(f *pflag.FlagSet) {
	f.BoolVar(&c.Wait, "wait", false, "stay until every check has a result")
	f.Var(OneOf(&c.DateOrder, "", "dmy", "mdy"), "date-order", "how to read a date of birth such as 03/04/1990")
	f.Var(OneOf(&c.Unknown, "", "skip"), "unknown", "give up on checks that may or may not have been made")
}

// ListenFlags declares the settings of listen.
func (c *Config) ListenFlags(f *pflag.FlagSet) {
	f.StringVar(&c.Addr, "addr", "127.0.0.1:8701", "the `HOST:PORT` to listen on; port 0 picks a free one")
}
