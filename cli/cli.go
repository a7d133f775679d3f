// Package cli owns the commands: what they print, and how they exit.
//
// Its rule: results go to standard output, progress and logs to standard error,
// and the exit code is chosen in one place, exit.go.
package cli

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"odysync/config"
)

// app is what the commands of one invocation share.
type app struct {
	config.Config
	stdin          io.Reader
	stdout, stderr io.Writer
	display        *display
	log            *slog.Logger
	transport      http.RoundTripper // the demo's sandbox; nil for the network
	started        bool              // the command line was accepted
}

// Main runs one command line and returns its exit code. The end of ctx counts as a signal.
func Main(ctx context.Context, args []string) int {
	return (&app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}).main(ctx, args)
}

func (a *app) main(parent context.Context, args []string) int {
	ctx, stop := context.WithCancelCause(context.WithoutCancel(parent))
	defer stop(nil)
	defer context.AfterFunc(parent, func() { stop(errSignal) })()

	root := a.root()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if a.log == nil {
		a.openLog()
	}
	if err != nil && !a.started {
		err = withExit(exitSettings, err)
	}
	for _, problem := range a.problems(err) {
		a.log.Error(problem)
	}
	if err != nil && !a.started {
		a.log.Info("see `" + command.CommandPath() + " --help`")
	}
	return exitCode(err)
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "odysync",
		Short: "Export an Ody workspace, and submit lists exactly once",
		Long: "odysync exports an Ody workspace, and submits lists exactly once.\n\n" +
			"Every flag is also a variable, ODYSYNC_<FLAG>, and a key in the --config file.\n" +
			"Exit codes: 0 done, 1 failed, 2 wrong settings or input, 3 the API refused,\n" +
			"4 done but look at it, 75 stopped early (run again to resume).",
		Example:           "  odysync export --demo\n  ODY_API_KEY=ody_live_… odysync export",
		Version:           release(), // set no template: one would keep the linker from dropping 7 MB of unused code
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.start,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	a.CommonFlags(root.PersistentFlags())
	root.AddCommand(slices.Concat(a.exportCommands(), a.submitCommands(), a.operateCommands(), a.sandboxCommands())...)
	return root
}

func (a *app) start(command *cobra.Command, _ []string) error {
	known := flagNames(command.Root())
	command.Flags().AddFlagSet(command.Root().PersistentFlags()) // shell completion parses no flags
	err := a.Load(command.Flags(), known)
	a.openLog()
	if err != nil {
		return err
	}
	for _, name := range config.StrayVariables(known) {
		a.log.Warn("this variable is not a setting, and is ignored", "name", name)
	}
	a.started = true
	return nil
}

func flagNames(root *cobra.Command) (names []string) {
	for _, command := range append(root.Commands(), root) {
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if flag.Name != "help" && flag.Name != "version" {
				names = append(names, flag.Name)
			}
		})
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// flagGroup is one of config.Config's Flags methods.
type flagGroup = func(*pflag.FlagSet)

// declare gives a command groups of flags.
func declare(command *cobra.Command, groups ...flagGroup) *cobra.Command {
	command.Flags().SortFlags = false
	for _, group := range groups {
		group(command.Flags())
	}
	return command
}

// likeExport also lets a command take the rest of export's flags, unlisted,
// so that one command line serves export, fetch, publish, doctor and status.
func (a *app) likeExport(command *cobra.Command) *cobra.Command {
	declare(&cobra.Command{}, a.exportFlags()...).Flags().VisitAll(func(flag *pflag.Flag) {
		if command.Flags().Lookup(flag.Name) == nil {
			flag.Hidden = true
			command.Flags().AddFlag(flag)
		}
	})
	return command
}
