package cli

import "context"

// monitor reports the end of an export, fetch or publish. It cannot fail the run.
func (a *app) monitor(context.Context, *export, error) {}
