package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"odysync/checkpoint"
	"odysync/config"
)

func backupCommand() command {
	return command{
		use:     "backup FILE",
		short:   "Save a checked copy of the state; safe during a run",
		example: "  odysync backup /mnt/backups/odysync.db",
		args:    oneFile,
		flags:   []flagGroup{monitorFlags},
		run:     (*invocation).backup,
	}
}

func restoreCommand() command {
	return command{
		use:     "restore FILE",
		short:   "Restore the state from a backup",
		example: "  odysync restore /mnt/backups/odysync.db",
		args:    oneFile,
		flags:   []flagGroup{{"Restoring", (*config.Config).RestoreFlags}},
		run:     (*invocation).restore,
	}
}

func oneFile(parsed *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one file, as in: %s", strings.TrimSpace(parsed.Example))
	}
	return nil
}

func (in *invocation) backup(ctx context.Context) error {
	file := in.args[0]
	if err := in.runner().Backup(ctx, file); err != nil || in.settings.Quiet {
		return err
	}
	_, err := fmt.Fprintf(in.stdout, "Backed up %s to %s.\n", in.settings.State, file)
	return err
}

func (in *invocation) restore(ctx context.Context) error {
	file := in.args[0]
	kept, err := checkpoint.Restore(ctx, file, in.settings.State, in.settings.Replace)
	if err != nil && !errors.Is(err, checkpoint.ErrIncompleteCopy) {
		return err
	}
	in.log.Warn("this state knows nothing of what happened after the backup: a destination written since then needs --take-over once, " +
		"and a list sent since then must not be sent again")
	text := fmt.Sprintf("Restored %s from %s.\n", in.settings.State, file)
	if kept != "" {
		text += fmt.Sprintf("The state that was there is kept as %s.\n", kept)
	}
	_, printErr := fmt.Fprint(in.stdout, text)
	return errors.Join(err, printErr)
}
