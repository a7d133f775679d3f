package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"odysync/checkpoint"
)

func (a *app) backup(command *cobra.Command, args []string) error {
	ctx, e := command.Context(), &export{run: newRun("backup")}
	var err error
	if e.state, err = checkpoint.OpenExisting(ctx, a.State); err == nil {
		err = backupExit(e.state.Backup(ctx, args[0]))
	}
	a.printSummary(e, err)
	a.monitor(context.WithoutCancel(ctx), e, err)
	if err = e.close(err); err != nil {
		return err
	}
	_, err = fmt.Fprintf(a.stdout, "Backed up %s to %s.\n", a.State, args[0])
	return err
}

func (a *app) restore(command *cobra.Command, args []string) error {
	kept, err := checkpoint.Restore(command.Context(), args[0], a.State, a.Replace)
	if err != nil {
		return backupExit(err)
	}
	a.log.Warn("this state knows nothing of what happened after the backup: a destination published to since needs --take-over once, " +
		"and a list submitted since must not be submitted again")
	text := fmt.Sprintf("Restored %s from %s.\n", a.State, args[0])
	if kept != "" {
		text += fmt.Sprintf("The state that was there is kept as %s.\n", kept)
	}
	_, err = fmt.Fprint(a.stdout, text)
	return err
}

func backupExit(err error) error {
	if errors.Is(err, checkpoint.ErrWouldOverwrite) {
		return withExit(exitSettings, err)
	}
	return err
}
