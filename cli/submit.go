package cli

import "github.com/spf13/cobra"

func (a *app) submitCommands() []*cobra.Command { return nil }
