// Command odysync exports an Ody workspace, and submits lists exactly once.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"odysync/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	os.Exit(cli.Main(ctx, os.Args[1:]))
}
