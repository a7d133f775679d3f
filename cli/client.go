package cli

import (
	"context"
	"time"

	"odysync/api"
	"odysync/api/ody"
	"odysync/api/sandbox"
	"odysync/config"
)

// demoOrigin is never dialled: the demo's sandbox answers in memory.
const demoOrigin = "http://localhost"

// demoWorkspace takes a few seconds, and meets the rate limit on the way.
var demoWorkspace = sandbox.Options{
	Seed: 1, Contacts: 8000, Conversations: 500, Calls: 150,
	Latency:   60 * time.Millisecond,
	RateLimit: sandbox.RateLimit{Requests: 400, Window: 3 * time.Second},
}

// clientConfig applies the settings to one vendor. A demo ignores the real origin and key.
func (a *app) clientConfig(origin string, secret config.Secret, demoKey string) (api.Config, error) {
	key, err := secret.Value()
	if a.Demo {
		origin, key, err = demoOrigin, demoKey, nil
		if a.transport == nil {
			a.transport = sandbox.New(demoWorkspace).Transport()
		}
	}
	return api.Config{
		Origin: origin, Key: key,
		Concurrency: a.Concurrency, Reserve: a.Reserve, Timeout: a.Timeout, Retries: a.Retries,
		UserAgent: "odysync/" + release(), Transport: a.transport, Log: a.log,
	}, withExit(exitSettings, err)
}

func (a *app) odyClient() (*ody.Client, error) {
	settings, err := a.clientConfig(a.OdyURL, a.OdyKey, "ody_live_demo0000000000000000")
	if err != nil {
		return nil, err
	}
	return ody.New(settings), nil
}

// bounded applies --max-duration.
func (a *app) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if a.MaxDuration == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, a.MaxDuration, api.ErrOutOfTime)
}
