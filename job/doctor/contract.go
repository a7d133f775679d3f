package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"odysync/api"
	"odysync/api/ody"
	"odysync/record"
)

const (
	// nonsense matches no message, so hits for it mean that the term was ignored.
	nonsense     = "zqxjodysyncdoctor"
	threadsTried = 3
	// safeSpan is how much history a list of only the newest records must hold for a nightly export to miss none.
	safeSpan = 36 * time.Hour
	report   = "report it, with this output"
)

// sample is the first page or two of a list.
type sample struct {
	records  []record.Record
	pageSize int
	more     bool
}

// streams lists the streams to check, as record.Streams declares them.
func (c *Checkup) streams() []record.Stream {
	return slices.DeleteFunc(slices.Clone(record.Streams), func(s record.Stream) bool { return !slices.Contains(c.Streams, s.Name) })
}

func (c *Checkup) checkOdy(ctx context.Context) {
	for _, stream := range c.streams() {
		if c.gaveUp {
			return
		}
		switch err := c.checkStream(ctx, stream); {
		case api.StatusOf(err) == http.StatusUnauthorized:
			c.fail("key", err)
		case err != nil:
			c.fail(stream.Name, err)
		}
	}
}

func (c *Checkup) checkStream(ctx context.Context, stream record.Stream) error {
	switch stream.Kind {
	case record.PagedList:
		return c.checkPaged(ctx, stream)
	case record.RecentList:
		return c.checkRecent(ctx, stream)
	case record.SearchHits:
		return c.checkSearch(ctx, stream)
	case record.PerConversation:
		return c.checkThreads(ctx, stream)
	case record.LinkedFiles:
		return c.checkMedia(ctx)
	}
	return nil
}

var errRateLimited = fmt.Errorf("%w: its rate limit is used up for now: run again later", api.ErrUnavailable)

// ask makes one request, and waits out no long rate limit.
func (c *Checkup) ask(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*c.Client.Timeout+time.Second, errRateLimited)
	defer cancel()
	began := time.Now()
	err := request(ctx)
	took := time.Since(began)
	if err == nil && (c.fastest == 0 || took < c.fastest) {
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
		c.okf("key", "%s accepts it", c.Client.Origin)
		if strings.HasPrefix(c.Client.Key, "ody_test_") {
			c.warnf("key", "it is a test key, with which Ody only pretends to send texts")
		}
	}
	return err
}

func (c *Checkup) page(ctx context.Context, stream record.Stream, query ody.Query) (page ody.Page, err error) {
	err = c.ask(ctx, func(ctx context.Context) (err error) {
		page, err = c.Client.Page(ctx, stream, query)
		return err
	})
	return page, err
}

// describe tells what a page shows of its list's shape.
func (c *Checkup) describe(stream string, page ody.Page) {
	c.lists[stream] = sample{records: page.Records, pageSize: len(page.Records), more: page.Next != ""}
	records := jsonOf(page.Records)
	c.okf(stream, "the key may read them; %d records under %q%s", len(records), page.Key, describeFields(records...))
	if page.Unnamed > 0 {
		c.warnf(stream, "%d records have no id, so an edit to one looks like a new record: %s", page.Unnamed, report)
	}
	c.tellMeaning(stream, records)
}

func (c *Checkup) checkPaged(ctx context.Context, stream record.Stream) error {
	first, err := c.page(ctx, stream, ody.Query{})
	if err != nil {
		return err
	}
	c.describe(stream.Name, first)
	if order := orderOf(first.Records); order.newestFirst {
		c.okf(stream.Name, "newest first, by %s", order.field)
	} else if len(first.Records) > 1 {
		c.warnf(stream.Name, "no field shows the list to be newest first; a record that changes during an export may arrive one run late")
	}
	if first.Next == "" {
		return nil
	}
	second, err := c.page(ctx, stream, ody.Query{Cursor: first.Next})
	if err != nil {
		return fmt.Errorf("the second page: %w", err)
	}
	sameRecords := slices.EqualFunc(first.Records, second.Records, func(a, b record.Record) bool { return a.ID == b.ID })
	if second.Next == first.Next || len(first.Records) > 0 && sameRecords {
		return errors.New("the cursor leads back to the same page, so the list cannot be read to its end: " + report)
	}
	c.lists[stream.Name] = sample{slices.Concat(first.Records, second.Records), max(len(first.Records), len(second.Records)), second.Next != ""}
	c.okf(stream.Name, "paging works; a page holds %d of the %d asked for", len(first.Records), stream.Route.Limit)
	return nil
}

func (c *Checkup) checkRecent(ctx context.Context, stream record.Stream) error {
	page, err := c.page(ctx, stream, ody.Query{})
	if err != nil {
		return err
	}
	name := stream.Name
	c.describe(name, page)
	order := orderOf(page.Records)
	switch {
	case !page.Capped:
		c.okf(name, "Ody lists the newest %d, and there are fewer, so all can be exported", stream.Route.Limit)
		return nil
	case order.field == "":
		c.warnf(name, "no field shows the list to be newest first, so a gap in their history could go unnoticed: %s", report)
	case !order.newestFirst:
		return fmt.Errorf("the list is oldest first, by %s, and cut short, so new %s may never show: %s", order.field, name, report)
	case order.span < safeSpan:
		c.warnf(name, "the newest %d span only %s, so a nightly export can miss some: also run `odysync fetch --streams %s` every few minutes",
			len(page.Records), order.span.Round(time.Minute), name+","+record.Media)
	default:
		c.okf(name, "newest first, by %s; the newest %d span %.0f hours, so a nightly export keeps up", order.field, len(page.Records), order.span.Hours())
	}
	if c.held[name] == 0 {
		c.warnf(name, "Ody lists no older %s, so the first export will exit 4, once", name)
	}
	return nil
}

func (c *Checkup) checkSearch(ctx context.Context, stream record.Stream) error {
	var query ody.Query
	if len(c.Search) > 0 {
		query.Term = c.Search[0]
	}
	page, err := c.page(ctx, stream, query)
	switch {
	case query.Term == "" && (api.StatusOf(err) == http.StatusBadRequest || err == nil && len(page.Records) == 0):
		c.okf(stream.Name, "search needs a term, so it runs only with --search; your messages are exported with threads")
	case err != nil:
		return err
	default:
		c.describe(stream.Name, page)
		if page.Capped {
			c.warnf(stream.Name, "the search stops at %d hits, so it will be partial: narrow it with --search", len(page.Records))
		}
	}

	page, err = c.page(ctx, stream, ody.Query{Term: nonsense})
	if err == nil && len(page.Records) > 0 {
		err = errors.New("a search for nonsense has hits, so Ody seems to ignore the parameter q: " + report)
	}
	switch {
	case err == nil:
		c.okf(stream.Name, "search takes its term as q, and answers under %q", page.Key)
	case query.Term == "" && !c.gaveUp:
		c.warnf(stream.Name, "--search would not work: %v", err)
	default:
		return err
	}
	return nil
}

// checkThreads asks about a few conversations, until one shows some messages.
func (c *Checkup) checkThreads(ctx context.Context, stream record.Stream) error {
	conversations := slices.DeleteFunc(slices.Clone(c.lists[stream.Needs].records), func(r record.Record) bool {
		return strings.HasPrefix(r.ID, record.DigestPrefix)
	})
	if len(conversations) == 0 {
		c.warnf(stream.Name, "not checked, as there is no conversation to ask about")
		return nil
	}
	var id string
	var reply record.Reply
	for _, conversation := range conversations[:min(len(conversations), threadsTried)] {
		err := c.ask(ctx, func(ctx context.Context) error {
			thread, err := c.Client.Thread(ctx, conversation.ID, "")
			if err == nil {
				id, reply, c.threads = conversation.ID, c.Reader.Reply(thread), true
			}
			return err
		})
		if err != nil && api.StatusOf(err) != http.StatusNotFound {
			return err
		}
		if len(reply.Messages) > 0 {
			break
		}
	}
	if !c.threads {
		c.warnf(stream.Name, "Ody answers 404 for a conversation's messages, so they will be skipped: %s", report)
		return nil
	}

	c.okf(stream.Name, "the key may read them; one reply%s has %d messages%s", describeFields(reply.JSON), len(reply.Messages), describeFields(reply.Messages...))
	c.tellMeaning(stream.Name, [][]byte{c.Reader.ThreadRecord(id, reply.JSON, nil)})
	switch {
	case reply.Cursor != "":
		c.okf(stream.Name, "a long thread comes in pages, which an export follows")
	case reply.More != "" || reply.Count > len(reply.Messages):
		c.warnf(stream.Name, "the reply says that there are more messages, but not how to get them, so long threads will be partial: %s", report)
	}
	return nil
}
