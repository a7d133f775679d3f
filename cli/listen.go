package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"odysync/checkpoint"
	"odysync/config"
	"odysync/job"
	"odysync/submit"
)

// webhookTime bounds how long a caller may take over its request.
const webhookTime = 10 * time.Second

func listenCommand() command {
	return command{
		use:   "listen",
		short: "Receive the results of identity checks as Toden announces them",
		long: "Receives the webhooks in which Toden, an identity-check service, announces each result, and stores them\n" +
			"for verify's report. It prints its URL and runs until it is stopped.\n" +
			"It needs TODEN_WEBHOOK_SECRET, and the same --state as verify.",
		example: "  odysync listen --addr 127.0.0.1:8701",
		flags:   []flagGroup{{"Listening", (*config.Config).ListenFlags}},
		run:     (*invocation).listen,
	}
}

// listen counts a signal as its proper end: there is nothing to resume.
func (in *invocation) listen(ctx context.Context) (err error) {
	secret, err := in.settings.WebhookSecret.Value()
	if err != nil {
		return job.WithExit(job.ExitSettings, err)
	}
	listener, err := net.Listen("tcp", in.settings.Addr)
	if err != nil {
		return job.WithExit(job.ExitSettings, fmt.Errorf("--addr: %w: choose another, such as 127.0.0.1:8701", err))
	}
	state, err := checkpoint.Open(ctx, in.settings.State)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	defer func() { err = errors.Join(err, state.Close()) }()

	server := &http.Server{
		Handler:     submit.Webhooks(state.Ledger(), secret, in.log),
		ReadTimeout: webhookTime, WriteTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(in.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	in.log.Info("listening for Toden's webhooks", "state", state.Path())
	_, _ = fmt.Fprintf(in.stdout, "http://%s/\n", listener.Addr()) // it serves whether or not anyone reads this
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
