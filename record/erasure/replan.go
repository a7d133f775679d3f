package erasure

import (
	"context"
	"errors"
	"slices"

	"odysync/record"
	"odysync/record/history"
)

// Replan finds the people of these erasures again, in a source that may have records which their state never had.
// A person whom the source leaves in doubt is passed over, and the receipt of that erasure is returned.
func (l List) Replan(ctx context.Context, source history.Source, reader *record.Reader, apply func(*Plan) error) (doubtful []string, err error) {
	for _, e := range l.All {
		h, err := history.Read(ctx, source, history.Options{Reader: reader, Region: e.Region})
		if err != nil {
			return nil, err
		}
		who, err := e.recognise(ctx, h)
		if err != nil {
			return nil, err
		}
		if len(who) == 0 {
			continue
		}
		plan, err := l.plan(ctx, h, source, Request{Who: who, Region: h.Region(), Reader: reader})
		if errors.Is(err, history.ErrNoSuchPerson) {
			doubtful = append(doubtful, e.Receipt)
			continue
		}
		if err == nil {
			err = apply(plan)
		}
		if err != nil {
			return nil, err
		}
	}
	return doubtful, nil
}

// recognise lists the numbers and contacts in a history that are the erased person's.
func (e *Erasure) recognise(ctx context.Context, h *history.History) (who []string, err error) {
	var phones []string
	note := func(people []history.Person) {
		for _, person := range people {
			if !slices.Contains(phones, person.Phone) && e.HasAddress(person.Phone) {
				phones = append(phones, person.Phone)
			}
		}
	}
	for _, call := range h.Calls {
		note(call.People)
	}
	for _, conversation := range h.Conversations {
		note(conversation.People)
	}
	err = h.EachContact(ctx, func(c history.Contact) error {
		if e.HasContact(c.ID) {
			who = append(who, c.ID)
		}
		return nil
	})
	return append(who, phones...), err
}
