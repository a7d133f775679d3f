package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"odysync/api"
	"odysync/api/ody"
	"odysync/checkpoint"
	"odysync/record"
)

// ErrOtherWorkspace means that the key does not seem to belong to the workspace that the state mirrors.
var ErrOtherWorkspace = errors.New("this state belongs to another workspace")

// Two workspaces may both have a record 1 or contact_1, but not the same random id.
const uniqueIDLength = 20

// CheckWorkspace lets a rotated key pass and stops another customer's, which
// would mix two businesses' data and then delete the first's. It stores nothing.
func CheckWorkspace(ctx context.Context, client *ody.Client, state *checkpoint.State, options Options) (keyIsNew bool, err error) {
	last, err := state.Account(ctx)
	if keyIsNew = last != client.Account(); err != nil || !keyIsNew || options.SameWorkspace {
		return keyIsNew, err
	}
	return true, (&fetch{Options: options, client: client, state: state}).findSharedRecord(ctx)
}

// findSharedRecord succeeds if a first page has a record that the state holds, or the state holds none.
func (f *fetch) findSharedRecord(ctx context.Context) error {
	var unshared, unreadable error
	for _, stream := range record.Streams {
		if stream.Route.Path == "" {
			continue
		}
		held, shared, err := f.comparePage(ctx, stream)
		_, damaged := errors.AsType[*checkpoint.DamageError](err)
		switch status := api.StatusOf(err); {
		case shared:
			return nil
		case status == http.StatusForbidden, status == http.StatusBadRequest, damaged:
			unreadable = fmt.Errorf("%s: %w", stream.Name, err) // another stream may still tell
		case err != nil:
			return fmt.Errorf("%s: %w", stream.Name, err)
		case held:
			unshared = fmt.Errorf("%w: the key or URL has changed, and Ody's first pages share no record with %s: "+
				"give each workspace its own --state, or pass --same-workspace if it is the same one", ErrOtherWorkspace, f.state.Path())
		}
	}
	return cmp.Or(unshared, unreadable)
}

func (f *fetch) comparePage(ctx context.Context, stream record.Stream) (held, shared bool, err error) {
	mirror, err := f.state.Mirror(ctx, stream.Name)
	if err != nil {
		return false, false, err
	}
	if mirror.Len() == 0 {
		return false, false, nil
	}
	var query ody.Query
	if stream.Kind == record.SearchHits && len(f.Search) > 0 {
		query.Term = f.Search[0]
	}
	page, err := f.client.Page(ctx, stream, query)
	if err != nil {
		return true, false, err
	}
	for _, r := range recordsOf(mirror, page) {
		if len(r.ID) >= uniqueIDLength && mirror.Has(r.ID) {
			return true, true, nil
		}
		if same, err := mirror.Holds(r); err != nil || same {
			return true, same, err
		}
	}
	return true, false, nil
}
