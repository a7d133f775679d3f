package config

import "github.com/spf13/pflag"

// Submit holds the settings of send, verify and listen.
type Submit struct {
	Batch, Report, Region, Unknown, DateOrder, Addr string
	Yes, DryRun, AllowRepeats, Wait                 bool
	Limit                                           int
}

// SubmitFlags declares the settings that send and verify share.
func (c *Config) SubmitFlags(f *pflag.FlagSet) {
	f.StringVar(&c.Batch, "batch", "", "the `NAME` of this list, from which rows without a key get theirs")
	f.BoolVar(&c.Yes, "yes", false, "submit without asking")
	f.BoolVar(&c.DryRun, "dry-run", false, "print each planned row as JSON, and submit nothing")
	f.Var(Path(&c.Report, ""), "report", "write every row's outcome to this CSV `FILE`")
	f.Var(Between(&c.Limit, 0, 1, 1<<30), "limit", "submit only this many rows in this run")
	f.BoolVar(&c.AllowRepeats, "allow-repeats", false, "submit rows that look like ones already submitted")
}

// SendFlags declares the settings of send alone.
func (c *Config) SendFlags(f *pflag.FlagSet) {
	f.StringVar(&c.Region, "region", "", "the country `CODE`, such as US, of numbers written without +")
	f.Var(OneOf(&c.Unknown, "", "resend", "skip"), "unknown", "what to do with rows whose outcome can no longer be learned")
}

// VerifyFlags declares the settings of verify alone.
func (c *Config) VerifyFlags(f *pflag.FlagSet) {
	f.BoolVar(&c.Wait, "wait", false, "stay until every check has a result")
	f.Var(OneOf(&c.DateOrder, "", "dmy", "mdy"), "date-order", "how to read a date of birth such as 03/04/1990")
	f.Var(OneOf(&c.Unknown, "", "skip"), "unknown", "give up on rows of unknown outcome")
}

// ListenFlags declares the settings of listen.
func (c *Config) ListenFlags(f *pflag.FlagSet) {
	f.StringVar(&c.Addr, "addr", "127.0.0.1:8701", "the `HOST:PORT` to listen on; port 0 picks a free one")
}
