package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"odysync/checkpoint"
	"odysync/submit"
)

// webhookTime bounds how long a caller may take over its request.
const webhookTime = 10 * time.Second

func (a *app) listenCommand() *cobra.Command {
	return declare(&cobra.Command{
		Use:   "listen",
		Short: "Receive Toden's webhooks into the ledger",
		Long: "Receives Toden's webhooks by POST at /, until a signal, and prints its URL.\n" +
			"It needs TODEN_WEBHOOK_SECRET, and runs beside verify on the same state.",
		Example: "  odysync listen --addr 127.0.0.1:8701",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.listen(command.Context()) },
	}, a.ListenFlags)
}

// listen counts a signal as its proper end: there is nothing to resume.
func (a *app) listen(ctx context.Context) (err error) {
	secret, err := a.WebhookSecret.Value()
	if err != nil {
		return withExit(exitSettings, err)
	}
	listener, err := net.Listen("tcp", a.Addr)
	if err != nil {
		return withExit(exitSettings, fmt.Errorf("--addr: %w: choose another, such as 127.0.0.1:8701", err))
	}
	state, err := checkpoint.Open(ctx, a.State)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	defer func() { err = errors.Join(err, state.Close()) }()

	server := &http.Server{
		Handler:     submit.Webhooks(state, secret, a.log),
		ReadTimeout: webhookTime, WriteTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(a.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	a.log.Info("listening for Toden's webhooks", "state", state.Path())
	_, _ = fmt.Fprintf(a.stdout, "http://%s/\n", listener.Addr()) // it serves whether or not anyone reads this
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close() // Toden repeats what was not acknowledged
	}
	return nil
}
