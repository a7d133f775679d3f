package cli

import "github.com/spf13/cobra"

func (a *app) operateCommands() []*cobra.Command { return nil }
