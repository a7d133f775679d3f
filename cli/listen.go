package cli

import (
	"context"
	"fmt"

	"odysync/config"
	"odysync/job"
)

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

func (in *invocation) listen(ctx context.Context) error {
	secret, err := in.settings.WebhookSecret.Value()
	if err != nil {
		return job.WithExit(job.ExitSettings, err)
	}
	return in.runner().Listen(ctx, in.settings.Addr, secret, func(url string) {
		_, _ = fmt.Fprintln(in.stdout, url) // it serves whether or not anyone reads this
	})
}
