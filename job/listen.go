package job

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"odysync/checkpoint"
	"odysync/submit"
)

// webhookTime bounds how long a caller may take over its request.
const webhookTime = 10 * time.Second

// Listen stores Toden's webhooks until ctx ends, which is its proper end: there is nothing to resume.
func (r Runner) Listen(ctx context.Context, addr, secret string, ready func(url string)) (err error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return WithExit(ExitSettings, fmt.Errorf("--addr: %w: choose another, such as 127.0.0.1:8701", err))
	}
	state, err := checkpoint.Open(ctx, r.StatePath)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	defer func() { err = errors.Join(err, state.Close()) }()

	server := &http.Server{
		Handler:     submit.Webhooks(state.Ledger(), secret, r.Log),
		ReadTimeout: webhookTime, WriteTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(r.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	r.Log.Info("listening for Toden's webhooks", "state", state.Path())
	ready(fmt.Sprintf("http://%s/", listener.Addr()))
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
