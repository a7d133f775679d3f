package cli

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"odysync/api/sandbox"
	"odysync/internal/suggest"
)

// sandboxVariant is another way that the vendors may behave.
type sandboxVariant struct {
	name, help string // for --play
	apply      func(*sandboxSettings)
}

var sandboxVariants = []sandboxVariant{
	// The rate limit.
	{"no-quota-headers", "no header tells the rate limit", func(s *sandboxSettings) { s.RateLimit.Headers = sandbox.QuotaNone }},
	{"x-ratelimit", "X-RateLimit-* headers, which give the reset as a Unix time", func(s *sandboxSettings) { s.RateLimit.Headers = sandbox.QuotaEpoch }},
	{"ratelimit-combined", "one RateLimit header, with limit, remaining and reset", func(s *sandboxSettings) { s.RateLimit.Headers = sandbox.QuotaCombined }},
	{"ratelimit-policy", "the headers RateLimit and RateLimit-Policy", func(s *sandboxSettings) { s.RateLimit.Headers = sandbox.QuotaPolicy }},
	{"no-retry-after", "a 429 has no Retry-After", func(s *sandboxSettings) { s.RateLimit.NoRetryAfter, s.Toden.RateLimit.NoRetryAfter = true, true }},
	{"sliding-window", "the rate limit counts over a sliding window", func(s *sandboxSettings) { s.RateLimit.Kind = sandbox.SlidingWindow }},
	{"token-bucket", "the rate limit is a bucket of 10 tokens", func(s *sandboxSettings) { s.RateLimit.Kind, s.RateLimit.Burst = sandbox.TokenBucket, 10 }},
	{"five-in-flight", "more than five requests at once get 429", func(s *sandboxSettings) { s.RateLimit.InFlight = 5 }},

	// The connection.
	{"clock-skew", "the server's clock is 10 minutes ahead", func(s *sandboxSettings) { s.ClockSkew = 10 * time.Minute }},
	{"gzip", "replies are compressed", func(s *sandboxSettings) { s.Gzip = true }},
	{"tls", "HTTPS and HTTP/2; the certificate is written to " + sandboxCertificate, func(s *sandboxSettings) { s.tls = true }},
	{"proxy-faults", "--faults are a proxy's: 408, and Cloudflare's 52x", func(s *sandboxSettings) {
		s.faultKinds = []sandbox.Fault{sandbox.RequestTimeout, sandbox.OriginError, sandbox.OriginSilent, sandbox.OriginTimeout}
	}},

	// Lists and search.
	{"sequential-ids", "ids count up", func(s *sandboxSettings) { s.SequentialIDs = true }},
	{"shuffled-keys", "a record's keys come in another order on every read", func(s *sandboxSettings) { s.ShuffleKeys = true }},
	{"daily-field", "every conversation has a field that changes each day", func(s *sandboxSettings) { s.DailyField = true }},
	{"recent-history", "the history ends today", func(s *sandboxSettings) { s.HistoryEnds = time.Now().Truncate(24 * time.Hour) }},
	{"short-calls", "a reply holds 199 calls, not 200", func(s *sandboxSettings) { s.CallsPerReply = 199 }},
	{"closed-listed", "the list of conversations shows closed ones too", func(s *sandboxSettings) { s.HideClosed = false }},
	{"status-done", "closed conversations have the status done", func(s *sandboxSettings) { s.ClosedStatus, s.StatusFilter = "done", sandbox.FilterStrict }},
	{"status-resolved", "they have the status resolved, which needs --conversation-status", func(s *sandboxSettings) { s.ClosedStatus, s.StatusFilter = "resolved", sandbox.FilterStrict }},
	{"status-ignored", "?status= is ignored", func(s *sandboxSettings) { s.StatusFilter = sandbox.FilterIgnored }},
	{"status-refused", "?status= is refused", func(s *sandboxSettings) { s.StatusFilter = sandbox.FilterRefused }},
	{"search-results-key", "search hits come under results", func(s *sandboxSettings) { s.SearchKey = "results" }},
	{"search-without-q", "a search without a term finds everything", func(s *sandboxSettings) { s.SearchWithoutQuery = sandbox.SearchAll }},

	// Threads.
	{"no-thread-route", "a conversation's messages cannot be had", func(s *sandboxSettings) { s.NoThreadRoute = true }},
	{"paged-threads", "threads come in pages of 3 messages", capThreads(sandbox.PagedThreads)},
	{"cut-threads", "threads stop at 3 messages, and their replies do not say so", capThreads("")},
	{"capped-threads", "they stop at 3, and say so by hasMore", capThreads("hasMore")},
	{"capped-threads-total", "the same, by total", capThreads("total")},
	{"capped-threads-count", "the same, by conversation.messageCount", capThreads("conversation.messageCount")},
	{"capped-threads-more", "the same, by hasMoreMessages", capThreads("hasMoreMessages")},
	{"capped-threads-meta", "the same, by meta.pagination.hasMore", capThreads("meta.pagination.hasMore")},
	{"capped-threads-no-paging", "the same, by an olderCursor that leads nowhere", capThreads("olderCursor")},

	// Files.
	{"no-files", "records link to no files", func(s *sandboxSettings) { s.Media.Links = sandbox.NoLinks }},
	{"redirect-links", "links lead to Ody, which redirects to the file", func(s *sandboxSettings) { s.Media.Links = sandbox.RedirectLinks }},
	{"brief-links", "links expire after 5 seconds", func(s *sandboxSettings) { s.Media.Lifetime = 5 * time.Second }},
	{"late-files", "a call's recording appears only the next day", func(s *sandboxSettings) { s.Media.Late = true }},
	{"decoy-links", "records also hold links that must not be followed", func(s *sandboxSettings) { s.Media.Decoys = true }},
	{"many-files", "files of 200 kB, wherever a record can have one", func(s *sandboxSettings) { s.Media.Everywhere, s.Media.FileBytes = true, 200_000 }},
	{"huge-files", "files of 1 GB", func(s *sandboxSettings) { s.Media.FileBytes = 1_000_000_000 }},
	{"broken-files", "five files fail for good, each in its own way", func(s *sandboxSettings) {
		s.fileFaults = []sandbox.Fault{sandbox.NotFound, sandbox.Forbidden, sandbox.HalfBody, sandbox.HTMLPage, sandbox.Unavailable}
	}},

	// Sends and checks.
	{"empty-send-reply", "a text is answered with 204 and no body", func(s *sandboxSettings) { s.SendStatus = http.StatusNoContent }},
	{"refuse-reused-key", "a key that comes again with another body is refused", func(s *sandboxSettings) { s.RefuseReusedKey, s.Toden.RefuseReusedKey = true, true }},
	{"older-toden-statuses", "Toden's earlier statuses, such as pending and verified", func(s *sandboxSettings) { s.Toden.FirstStatus, s.Toden.OlderStatuses = "pending", true }},
}

func capThreads(sign string) func(*sandboxSettings) {
	return func(s *sandboxSettings) { s.ThreadCap, s.ThreadCapSign = 3, sign }
}

// playVariant applies the variant of that name.
func (s *sandboxSettings) playVariant(name string) error {
	var names []string
	for _, variant := range sandboxVariants {
		if variant.name == name {
			variant.apply(s)
			return nil
		}
		names = append(names, variant.name)
	}
	return fmt.Errorf("--play: unknown way %q: %s", name, suggest.Remedy(name, names))
}

func describeSandboxVariants() string {
	var text strings.Builder
	for _, variant := range sandboxVariants {
		fmt.Fprintf(&text, "\n  %-26s%s", variant.name, variant.help)
	}
	return text.String()
}
