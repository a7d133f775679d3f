package config

import (
	"time"

	"github.com/spf13/pflag"
)

// Operate holds the settings of status and of monitoring.
type Operate struct {
	SummaryFile, MetricsFile, Pushgateway, PingURL string

	JSON   bool
	MaxAge time.Duration
}

// MonitorFlags declares where a run reports its end.
func (c *Config) MonitorFlags(f *pflag.FlagSet) {
	f.StringVar(&c.SummaryFile, "summary-file", "", "also write the closing summary to this `FILE`")
	f.StringVar(&c.MetricsFile, "metrics-file", "", "write Prometheus metrics to this `FILE`")
	f.StringVar(&c.Pushgateway, "pushgateway", "", "push metrics to the Pushgateway at this `URL`")
	f.StringVar(&c.PingURL, "ping-url", "", "call this `URL` when a run ends, for a dead man's switch")
}

// StatusFlags declares the settings of status.
func (c *Config) StatusFlags(f *pflag.FlagSet) {
	f.BoolVar(&c.JSON, "json", false, "print JSON")
	f.Var(AtLeast(&c.MaxAge, 0, time.Nanosecond), "max-age", "exit 4 if the last good export is older than this")
}
