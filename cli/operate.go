package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is set by scripts/release.
var version string

func (a *app) operateCommands() []*cobra.Command {
	return []*cobra.Command{
		a.likeExport(declare(&cobra.Command{
			Use: "doctor", Short: "Check the key, Ody's replies, the state and the destinations; changes nothing",
			Example: "  odysync doctor --to sqlite:ody.db", Args: cobra.NoArgs, RunE: a.doctor,
		}, a.PublishFlags, a.StreamFlags)),
		a.likeExport(declare(&cobra.Command{
			Use: "status", Short: "Show runs, coverage, destinations and the ledger; needs no key",
			Example: "  odysync status\n  odysync status --json --max-age 26h", Args: cobra.NoArgs, RunE: a.status,
		}, a.StatusFlags)),
		declare(&cobra.Command{
			Use: "backup FILE", Short: "Write a checked copy of the state, also during a run",
			Example: "  odysync backup /mnt/backups/odysync.db", Args: oneFile, RunE: a.backup,
		}, a.MonitorFlags),
		declare(&cobra.Command{
			Use: "restore FILE", Short: "Make a backup the state",
			Example: "  odysync restore /mnt/backups/odysync.db", Args: oneFile, RunE: a.restore,
		}, a.RestoreFlags),
		{
			Use: "version", Short: "Print the version", Example: "  odysync version", Args: cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error {
				_, err := fmt.Fprintln(a.stdout, versionLine())
				return err
			},
		},
	}
}

func oneFile(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one file, as in: %s", strings.TrimSpace(command.Example))
	}
	return nil
}

func versionLine() string {
	return fmt.Sprintf("odysync %s %s %s/%s", release(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func release() string {
	if build, ok := debug.ReadBuildInfo(); ok && version == "" {
		return strings.Trim(build.Main.Version, "()") // from the checkout's tag or commit, or else "(devel)"
	}
	return version
}
