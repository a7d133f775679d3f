package cli

import (
	"cmp"
	"time"

	"odysync/api"
	"odysync/api/ody"
	"odysync/api/sandbox"
	"odysync/config"
	"odysync/job"
)

// demoWorkspace takes a few seconds, and meets the rate limit on the way.
var demoWorkspace = func() sandbox.Options {
	workspace := sandbox.Demo()
	workspace.Latency = 60 * time.Millisecond
	workspace.RateLimit = sandbox.RateLimit{Requests: 200, Window: 2 * time.Second}
	return workspace
}()

// clientConfig applies the settings to one vendor. A demo ignores the real origin and key.
func (in *invocation) clientConfig(origin string, secret config.Secret, demoKey string) (api.Config, error) {
	s, transport := in.settings, in.transport
	key, err := secret.Value()
	if s.Demo {
		origin, key, err = job.DemoOrigin, demoKey, nil
		if transport == nil {
			transport = sandbox.New(demoWorkspace).Transport()
		}
	}
	return api.Config{
		Origin: origin, Key: key,
		Concurrency: s.Concurrency, Reserve: s.Reserve, Timeout: s.Timeout, Retries: s.Retries,
		UserAgent: "odysync/" + release(), Transport: transport, Log: in.log,
	}, job.WithExit(job.ExitSettings, err)
}

func (in *invocation) odyOrigin() string { return cmp.Or(in.settings.OdyURL, ody.Origin) }

// odyConfig is for reading from Ody.
func (in *invocation) odyConfig() (api.Config, error) {
	return in.clientConfig(in.odyOrigin(), in.settings.OdyKey, job.DemoOdyKey)
}
