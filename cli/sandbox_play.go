package cli

import (
	"net/http"
	"time"

	"odysync/api/sandbox"
)

// sandboxVariants are the other ways that the vendors may behave, by their names in --play.
var sandboxVariants = map[string]func(*sandboxSettings){
	// The rate limit.
	"no-quota-headers":   func(s *sandboxSettings) { s.RateLimit.Headers = sandbox.QuotaNone },
	"x-ratelimit":        func(s *sandboxSettings) { s.RateLimit.Headers = sandbox.QuotaEpoch },
	"ratelimit-combined": func(s *sandboxSettings) { s.RateLimit.Headers = sandbox.QuotaCombined },
	"ratelimit-policy":   func(s *sandboxSettings) { s.RateLimit.Headers = sandbox.QuotaPolicy },
	"no-retry-after":     func(s *sandboxSettings) { s.RateLimit.NoRetryAfter, s.Toden.RateLimit.NoRetryAfter = true, true },
	"sliding-window":     func(s *sandboxSettings) { s.RateLimit.Kind = sandbox.SlidingWindow },
	"token-bucket":       func(s *sandboxSettings) { s.RateLimit.Kind, s.RateLimit.Burst = sandbox.TokenBucket, 10 },
	"five-in-flight":     func(s *sandboxSettings) { s.RateLimit.InFlight = 5 },

	// The connection.
	"clock-skew": func(s *sandboxSettings) { s.ClockSkew = 10 * time.Minute },
	"gzip":       func(s *sandboxSettings) { s.Gzip = true },
	"tls":        func(s *sandboxSettings) { s.tls = true },
	"proxy-faults": func(s *sandboxSettings) {
		s.faultKinds = []sandbox.Fault{sandbox.RequestTimeout, sandbox.OriginError, sandbox.OriginSilent, sandbox.OriginTimeout}
	},

	// Lists and search.
	"sequential-ids":     func(s *sandboxSettings) { s.SequentialIDs = true },
	"shuffled-keys":      func(s *sandboxSettings) { s.ShuffleKeys = true },
	"daily-field":        func(s *sandboxSettings) { s.DailyField = true },
	"recent-history":     func(s *sandboxSettings) { s.HistoryEnds = time.Now().Truncate(24 * time.Hour) },
	"short-calls":        func(s *sandboxSettings) { s.CallsPerReply = 199 },
	"closed-listed":      func(s *sandboxSettings) { s.HideClosed = false },
	"status-done":        func(s *sandboxSettings) { s.ClosedStatus, s.StatusFilter = "done", sandbox.FilterStrict },
	"status-resolved":    func(s *sandboxSettings) { s.ClosedStatus, s.StatusFilter = "resolved", sandbox.FilterStrict },
	"status-ignored":     func(s *sandboxSettings) { s.StatusFilter = sandbox.FilterIgnored },
	"status-refused":     func(s *sandboxSettings) { s.StatusFilter = sandbox.FilterRefused },
	"search-results-key": func(s *sandboxSettings) { s.SearchKey = "results" },
	"search-without-q":   func(s *sandboxSettings) { s.SearchWithoutQuery = sandbox.SearchAll },

	// Threads.
	"no-thread-route":          func(s *sandboxSettings) { s.NoThreadRoute = true },
	"paged-threads":            capThreads(sandbox.PagedThreads),
	"cut-threads":              capThreads(""),
	"capped-threads":           capThreads("hasMore"),
	"capped-threads-total":     capThreads("total"),
	"capped-threads-count":     capThreads("conversation.messageCount"),
	"capped-threads-more":      capThreads("hasMoreMessages"),
	"capped-threads-meta":      capThreads("meta.pagination.hasMore"),
	"capped-threads-no-paging": capThreads("olderCursor"),

	// Files.
	"no-files":       func(s *sandboxSettings) { s.Media.Links = sandbox.NoLinks },
	"redirect-links": func(s *sandboxSettings) { s.Media.Links = sandbox.RedirectLinks },
	"brief-links":    func(s *sandboxSettings) { s.Media.Lifetime = 5 * time.Second },
	"late-files":     func(s *sandboxSettings) { s.Media.Late = true },
	"decoy-links":    func(s *sandboxSettings) { s.Media.Decoys = true },
	"many-files":     func(s *sandboxSettings) { s.Media.Everywhere, s.Media.FileBytes = true, 200_000 },
	"huge-files":     func(s *sandboxSettings) { s.Media.FileBytes = 1_000_000_000 },
	"broken-files": func(s *sandboxSettings) {
		s.fileFaults = []sandbox.Fault{sandbox.NotFound, sandbox.Forbidden, sandbox.HalfBody, sandbox.HTMLPage, sandbox.Unavailable}
	},

	// Sends and checks.
	"empty-send-reply":     func(s *sandboxSettings) { s.SendStatus = http.StatusNoContent },
	"refuse-reused-key":    func(s *sandboxSettings) { s.RefuseReusedKey, s.Toden.RefuseReusedKey = true, true },
	"older-toden-statuses": func(s *sandboxSettings) { s.Toden.FirstStatus, s.Toden.OlderStatuses = "pending", true },
}

func capThreads(sign string) func(*sandboxSettings) {
	return func(s *sandboxSettings) { s.ThreadCap, s.ThreadCapSign = 3, sign }
}
