package job

import (
	"context"
	"fmt"

	"odysync/api"
	"odysync/api/ody"
	"odysync/checkpoint"
)

// The origin and key with which the demo fetches. The origin is never dialled, as the
// demo's sandbox answers in memory. They must not change: a state remembers them.
const (
	DemoOrigin = "http://localhost"
	DemoOdyKey = "ody_live_demo0000000000000000"
)

func demoAccount() string { return ody.New(api.Config{Origin: DemoOrigin, Key: DemoOdyKey}).Account() }

// IsDemo reports whether a client fetches the demo's records.
func IsDemo(client *ody.Client) bool { return client.Account() == demoAccount() }

// HoldsDemo reports whether a state's records are the demo's.
func HoldsDemo(ctx context.Context, state *checkpoint.State) (bool, error) {
	account, err := state.Account(ctx)
	return account == demoAccount(), err
}

// CheckDemo refuses a fetch that would mix invented and real records in one state. No flag overrides it.
func CheckDemo(ctx context.Context, state *checkpoint.State, client *ody.Client) error {
	account, err := state.Account(ctx)
	if err != nil || account == "" {
		return err
	}
	switch holdsDemo := account == demoAccount(); {
	case holdsDemo && !IsDemo(client):
		err = fmt.Errorf("%s holds the demo's invented data, which must not mix with real data: choose another --state", state.Path())
	case !holdsDemo && IsDemo(client):
		err = fmt.Errorf("%s holds real data, which must not mix with the demo's: leave out --state", state.Path())
	}
	return WithExit(ExitSettings, err)
}
