package doctor

import (
	"time"

	"odysync/record"
)

func (c *Checkup) checkQuota() {
	quota := c.Client.Stats().Quota
	if quota == nil {
		c.warnf("quota", "Ody does not announce its rate limit, so an export finds it by trial, and --reserve cannot be kept")
		return
	}
	c.okf("quota", "%s* headers: %d of %d requests left, refilled in %s", quota.Prefix, quota.Remaining, quota.Limit, quota.Reset.Round(time.Second))
}

// size is how many records a list has. Ody tells no total, so beyond two pages only the state knows more.
func (c *Checkup) size(stream string) (records int, known bool) {
	list := c.lists[stream]
	if !list.more {
		return len(list.records), true
	}
	return max(c.held[stream], len(list.records)+1), c.held[stream] > len(list.records)
}

// estimate tells the cost of an export that reads everything: a first one, or one with --full.
func (c *Checkup) estimate() {
	var requests, rounds int // rounds must follow one another
	certain := true
	for _, stream := range c.streams() {
		switch stream.Kind {
		case record.PagedList:
			list, read := c.lists[stream.Name]
			if !read {
				return
			}
			records, known := c.size(stream.Name)
			pages := max(divideUp(records, max(list.pageSize, 1)), 1)
			if pages > 1 {
				pages++ // the first page is read again, for what changed meanwhile
			}
			requests, rounds, certain = requests+pages, max(rounds, pages), certain && known
		case record.RecentList:
			requests++
		case record.SearchHits:
			requests += max(len(c.Search), 1)
		case record.PerConversation:
			if c.threads {
				threads, _ := c.size(stream.Needs)
				requests, rounds = requests+threads, max(rounds, divideUp(threads, c.Client.Concurrency))
			}
		}
	}
	took := time.Duration(max(rounds, 1)) * c.fastest
	if quota := c.Client.Stats().Quota; quota != nil {
		budget := max(quota.Limit*(100-c.Client.Reserve)/100, 1)
		took = max(took, time.Duration(divideUp(requests, budget)-1)*c.window)
	}
	took = max(took.Round(time.Second), time.Second)

	if certain {
		c.okf("cost", "a full export takes about %d requests and %s", requests, took)
		return
	}
	c.okf("cost", "a full export takes at least %d requests and %s; Ody gives no totals, so allow a request "+
		"for each page of contacts and a little over one for each conversation", requests, took)
}

func divideUp(n, by int) int { return (n + by - 1) / by }
