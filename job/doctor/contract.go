package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"odysync/api"
	"odysync/api/ody"
	"odysync/record"
)

const (
	// nonsense matches no message, so hits for it mean that the term was ignored.
	nonsense     = "zqxjodysyncdoctor"
	threadsTried = 3
	report       = "report it, with this output"
)

// sample is the first page or two of a list.
type sample struct {
	records  []record.Record
	pageSize int
	more     bool
}

func (c *Checkup) checkOdy(ctx context.Context) {
	for _, stream := range c.Streams {
		var err error
		switch {
		case c.gaveUp:
			return
		case stream == record.Contacts:
			err = c.checkPaged(ctx, stream, ody.Contacts)
		case stream == record.Conversations:
			err = c.checkPaged(ctx, stream, ody.Conversations)
		case stream == record.Calls:
			err = c.checkCalls(ctx)
		case stream == record.Messages:
			err = c.checkSearch(ctx)
		case stream == record.Threads:
			err = c.checkThreads(ctx)
		}
		if api.StatusOf(err) == http.StatusUnauthorized {
			stream = "key"
		}
		if err != nil {
			c.fail(stream, err)
		}
	}
}

var errRateLimited = fmt.Errorf("%w: its rate limit is used up for now: run again later", api.ErrUnavailable)

// ask makes one request, and waits out no long rate limit.
func (c *Checkup) ask(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*c.Client.Timeout+time.Second, errRateLimited)
	defer cancel()
	began := time.Now()
	err := request(ctx)
	if took := time.Since(began); err == nil && (c.fastest == 0 || took < c.fastest) {
		c.fastest = took
	}
	if quota := c.Client.Stats().Quota; quota != nil {
		c.window = max(c.window, quota.Reset)
	}
	if errors.Is(err, api.ErrOutOfTime) {
		err = errRateLimited
	}
	status := api.StatusOf(err)
	c.gaveUp = err != nil && status == 0 || status == http.StatusUnauthorized
	if err == nil && !c.answered {
		c.answered = true
		c.okf("key", "%s takes it", c.Client.Origin)
		if strings.HasPrefix(c.Client.Key, "ody_test_") {
			c.warnf("key", "it is a test key, with which Ody only simulates sends")
		}
	}
	return err
}

func (c *Checkup) page(ctx context.Context, list ody.List, query ody.Query) (page ody.Page, err error) {
	err = c.ask(ctx, func(ctx context.Context) (err error) {
		page, err = c.Client.Page(ctx, list, query)
		return err
	})
	return page, err
}

// describe tells what a page settles of its list's shape.
func (c *Checkup) describe(stream string, page ody.Page) {
	c.lists[stream] = sample{records: page.Records, pageSize: len(page.Records), more: page.Next != ""}
	c.okf(stream, "in scope; %d records under %q%s", len(page.Records), page.Key, describeFields(parse(page.Records)))
	if page.Unnamed > 0 {
		c.warnf(stream, "%d records have no id, so each goes by a hash of its JSON, and an edit looks like a new record: %s", page.Unnamed, report)
	}
}

func (c *Checkup) checkPaged(ctx context.Context, stream string, list ody.List) error {
	first, err := c.page(ctx, list, ody.Query{})
	if err != nil {
		return err
	}
	c.describe(stream, first)
	if order := orderOf(first.Records); order.newestFirst {
		c.okf(stream, "newest first, by %s", order.field)
	} else if len(first.Records) > 1 {
		c.warnf(stream, "no field shows the list to be newest first; a record that moves during a sweep may be exported a run late")
	}
	if first.Next == "" {
		return nil
	}
	second, err := c.page(ctx, list, ody.Query{Cursor: first.Next})
	if err != nil {
		return fmt.Errorf("the second page: %w", err)
	}
	if second.Next == first.Next || len(first.Records) > 0 && slices.EqualFunc(first.Records, second.Records, func(a, b record.Record) bool { return a.ID == b.ID }) {
		return errors.New("the cursor leads back to the same page, so the list cannot be read to its end: " + report)
	}
	c.lists[stream] = sample{slices.Concat(first.Records, second.Records), max(len(first.Records), len(second.Records)), second.Next != ""}
	c.okf(stream, "the cursor leads on; a page holds %d of the %d asked for", len(first.Records), list.Limit)
	return nil
}

func (c *Checkup) checkCalls(ctx context.Context) error {
	page, err := c.page(ctx, ody.Calls, ody.Query{})
	if err != nil {
		return err
	}
	c.describe(record.Calls, page)
	order := orderOf(page.Records)
	switch {
	case !page.Capped:
		c.okf(record.Calls, "under the cap of %d, so all are in reach", ody.Calls.Limit)
		return nil
	case order.field == "":
		c.warnf(record.Calls, "no field shows the list to be newest first, which finding holes relies on: %s", report)
	case !order.newestFirst:
		return fmt.Errorf("the list is oldest first, by %s, and capped, so new calls may never show: %s", order.field, report)
	case order.span < 36*time.Hour:
		c.warnf(record.Calls, "the newest %d span only %s, so a nightly export can miss some: also run `odysync fetch --streams calls` every few minutes",
			len(page.Records), order.span.Round(time.Minute))
	default:
		c.okf(record.Calls, "newest first, by %s; the newest %d span %.0f hours, so a nightly export keeps up", order.field, len(page.Records), order.span.Hours())
	}
	if c.held[record.Calls] == 0 {
		c.warnf(record.Calls, "older calls are out of reach, so the first export will exit 4, once")
	}
	return nil
}

func (c *Checkup) checkSearch(ctx context.Context) error {
	const stream = record.Messages
	var query ody.Query
	if len(c.Search) > 0 {
		query.Term = c.Search[0]
	}
	page, err := c.page(ctx, ody.Search, query)
	switch {
	case query.Term == "" && (api.StatusOf(err) == http.StatusBadRequest || err == nil && len(page.Records) == 0):
		c.okf(stream, "search needs a term, so this stream is skipped without --search")
	case err != nil:
		return err
	default:
		if c.describe(stream, page); page.Capped {
			c.warnf(stream, "the search stops at %d hits, so its coverage will be partial: narrow it with --search", len(page.Records))
		}
	}

	page, err = c.page(ctx, ody.Search, ody.Query{Term: nonsense})
	if err == nil && len(page.Records) > 0 {
		err = errors.New("a search for nonsense has hits, so Ody seems to ignore the parameter q: " + report)
	}
	switch {
	case err == nil:
		c.okf(stream, "search takes its term as q, and answers under %q", page.Key)
	case query.Term == "" && !c.gaveUp:
		c.warnf(stream, "--search would not work: %v", err)
	default:
		return err
	}
	return nil
}

func (c *Checkup) checkThreads(ctx context.Context) error {
	const stream = record.Threads
	conversations := slices.DeleteFunc(slices.Clone(c.lists[record.Conversations].records), func(r record.Record) bool {
		return strings.HasPrefix(r.ID, ody.UnnamedPrefix)
	})
	if len(conversations) == 0 {
		c.warnf(stream, "not checked, as there is no conversation to ask about")
		return nil
	}
	for _, conversation := range conversations[:min(len(conversations), threadsTried)] {
		var thread ody.Thread
		err := c.ask(ctx, func(ctx context.Context) (err error) {
			thread, err = c.Client.Thread(ctx, conversation.ID)
			return err
		})
		if api.StatusOf(err) == http.StatusNotFound {
			continue
		} else if err != nil {
			return err
		}
		c.threads = true
		c.okf(stream, "in scope; the route exists%s", describeThread(gjson.ParseBytes(thread.JSON)))
		if thread.More {
			c.warnf(stream, "the reply hints at more pages, so long threads will be partial: %s", report)
		}
		return nil
	}
	c.warnf(stream, "Ody answers 404, so the route does not seem to exist and threads will be skipped: %s", report)
	return nil
}
