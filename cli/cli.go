// Package cli turns flags into runs of package job, and their outcomes into words.
//
// Its rules: it holds no policy, and results go to standard output while
// progress and logs go to standard error.
package cli

import (
	"context"
	"io"
	"net/http"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"odysync/config"
	"odysync/job"
)

// sections lists every command, as --help shows them.
func sections() []section {
	return []section{
		{"Export your data from Ody", []command{exportCommand(), fetchCommand(), publishCommand(), extractCommand(), forgetCommand()}},
		{"Look after the export", []command{doctorCommand(), statusCommand(), backupCommand(), restoreCommand()}},
		{"Send lists, each row exactly once", []command{sendCommand(), verifyCommand(), listenCommand()}},
		{otherCommands, []command{sandboxCommand(), versionCommand()}},
	}
}

const otherCommands = "Other commands"

type section struct {
	title    string
	commands []command
}

// app is the program's surroundings, which tests replace.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	transport      http.RoundTripper // nil for the network
}

// Main runs one command line and returns its exit code. The end of ctx counts as a signal.
func Main(ctx context.Context, args []string) int {
	return (&app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}).main(ctx, args)
}

func (a *app) main(signalled context.Context, args []string) int {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(signalled))
	defer cancel(nil)
	stop := context.AfterFunc(signalled, func() { cancel(job.ErrSignal) })
	defer stop()

	exitCode := job.ExitDone
	root := newRoot()
	for _, section := range sections() {
		root.AddGroup(&cobra.Group{ID: section.title, Title: section.title})
		for _, c := range section.commands {
			root.AddCommand(c.build(section.title, func(parsed *cobra.Command, settings *config.Config, args []string) {
				exitCode = a.invoke(ctx, c, parsed, settings, args)
			}))
		}
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetArgs(args)
	if parsed, err := root.ExecuteC(); err != nil {
		return a.refuse(parsed, &config.Config{LogFormat: parsed.Flag("log-format").Value.String()}, err)
	}
	return exitCode
}

// invoke completes the settings from variables and the file, and runs the command.
func (a *app) invoke(ctx context.Context, c command, parsed *cobra.Command, settings *config.Config, args []string) int {
	known := settingNames(parsed.Root())
	if err := settings.Load(parsed.Flags(), known); err != nil {
		return a.refuse(parsed, settings, err)
	}
	in := &invocation{
		console: newConsole(a, settings), settings: *settings, args: args,
		isSet: parsed.Flags().Changed, transport: a.transport,
	}
	for _, warning := range config.StrayVariables(known) {
		in.log.Warn(warning)
	}
	err := c.run(in, ctx)
	in.logProblems(err)
	return job.ExitCode(err)
}

// refuse explains a command line that cannot be run.
func (a *app) refuse(parsed *cobra.Command, settings *config.Config, err error) int {
	console := newConsole(a, settings)
	console.logProblems(err)
	console.log.Info("see `" + parsed.CommandPath() + " --help`")
	return job.ExitSettings
}

// settingNames lists the flags of all commands, since one file may serve them all.
func settingNames(root *cobra.Command) []string {
	var names []string
	for _, command := range root.Commands() {
		names = append(names, flagNames(command.Flags())...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "help" })
}
