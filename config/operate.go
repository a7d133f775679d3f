package config

import (
	"time"

	"github.com/spf13/pflag"
)

// Operate holds the settings of monitoring, status and restore.
type Operate struct {
	SummaryFile, MetricsFile, Pushgateway, MetricsName, PingURL string

	JSON   bool
	MaxAge time.Duration

	Replace bool
}

// MonitorFlags declares where a run reports its end.
func (c *Config) MonitorFlags(f *pflag.FlagSet) {
	f.Var(Path(&c.SummaryFile, ""), "summary-file", "also write the closing summary to this `FILE`")
	f.Var(Path(&c.MetricsFile, ""), "metrics-file", "write Prometheus metrics to this `FILE`")
	f.StringVar(&c.Pushgateway, "pushgateway", "", "push metrics to the Pushgateway at this `URL`")
	f.StringVar(&c.MetricsName, "metrics-name", "", "the `NAME` that labels these metrics (default: the state's path)")
	f.StringVar(&c.PingURL, "ping-url", "", "call this `URL` after a success, and URL/fail after a failure")
}

// StatusFlags declares the settings of status.
func (c *Config) StatusFlags(f *pflag.FlagSet) {
	f.BoolVar(&c.JSON, "json", false, "print JSON")
	f.Var(AtLeast(&c.MaxAge, 0, time.Nanosecond), "max-age", "exit 4 if the last good export is older than this, such as 26h or 2d")
}

// RestoreFlags declares the settings of restore.
func (c *Config) RestoreFlags(f *pflag.FlagSet) {
	f.BoolVar(&c.Replace, "replace", false, "replace the state even if it is not damaged; the old one is kept under another name")
}
