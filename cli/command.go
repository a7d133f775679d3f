package cli

import (
	"context"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"odysync/config"
	"odysync/job"
	"odysync/job/monitor"
	"odysync/sink/destination"
)

// command declares one command. List it in sections.
type command struct {
	use, short, long, example string

	args  cobra.PositionalArgs // nil for none
	flags []flagGroup
	// unlisted flags are accepted but left out of --help, so that export's command line serves other commands too.
	unlisted []flagGroup
	run      func(*invocation, context.Context) error
}

// flagGroup is flags that --help lists under one title.
type flagGroup struct {
	title   string
	declare func(*config.Config, *pflag.FlagSet)
}

// The groups that several commands share.
var (
	commonFlags  = flagGroup{"Every command", (*config.Config).CommonFlags}
	streamFlags  = flagGroup{"What to export", (*config.Config).StreamFlags}
	fetchFlags   = flagGroup{"Fetching", (*config.Config).FetchFlags}
	publishFlags = flagGroup{"Where to write", func(c *config.Config, f *pflag.FlagSet) { c.PublishFlags(f, destination.Choices()) }}
	fieldFlags   = flagGroup{"When doctor shows a wrong or missing field", (*config.Config).FieldFlags}
	requestFlags = flagGroup{"Requests", (*config.Config).RequestFlags}
	runFlags     = flagGroup{"Time limits", (*config.Config).RunFlags}
	monitorFlags = flagGroup{"Monitoring", (*config.Config).MonitorFlags}

	exportFlags = []flagGroup{publishFlags, streamFlags, fetchFlags, fieldFlags, requestFlags, runFlags, monitorFlags}
)

// build makes the cobra command, with settings of its own for its flags to fill in.
func (c command) build(section string, run func(parsed *cobra.Command, settings *config.Config, args []string)) *cobra.Command {
	settings := &config.Config{}
	built := &cobra.Command{
		Use: c.use, Short: c.short, Long: c.long, Example: c.example, GroupID: section, Args: c.args,
		Run: func(parsed *cobra.Command, args []string) { run(parsed, settings, args) },
	}
	if built.Args == nil {
		built.Args = noArguments
	}
	built.Flags().SortFlags = false
	for _, group := range c.flags {
		group.addTo(built.Flags(), settings, false)
	}
	for _, group := range c.unlisted {
		group.addTo(built.Flags(), settings, true)
	}
	commonFlags.addTo(built.Flags(), settings, false)
	return built
}

// addTo declares those of the group's flags that the command does not have yet.
func (g flagGroup) addTo(flags *pflag.FlagSet, settings *config.Config, hidden bool) {
	group := pflag.NewFlagSet(g.title, pflag.ContinueOnError)
	group.SortFlags = false
	g.declare(settings, group)
	group.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = hidden
		flag.Annotations = map[string][]string{groupAnnotation: {g.title}}
	})
	flags.AddFlagSet(group)
}

func noArguments(parsed *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes only flags, and %q is not one: put a flag such as --to before it", parsed.Name(), args[0])
	}
	return nil
}

// invocation is what a command is given. Commands do not change it.
type invocation struct {
	*console
	settings config.Config
	args     []string
	// isSet reports whether a setting was given, as a flag, as a variable or in the file.
	isSet     func(flag string) bool
	transport http.RoundTripper // nil for the network
}

// runner starts runs as the settings say.
func (in *invocation) runner() job.Runner {
	s := in.settings
	return job.Runner{
		StatePath: s.State, LockWait: s.LockWait, MaxDuration: s.MaxDuration,
		Monitors:    monitor.Targets{MetricsFile: s.MetricsFile, Pushgateway: s.Pushgateway, PingURL: s.PingURL},
		MetricsName: s.MetricsName, Secrets: in.secrets, Log: in.log, OnSummary: in.printSummary,
	}
}
