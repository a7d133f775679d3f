package main

import (
	"time"

	"odysync/api/sandbox"
)

// workload is one row of the report. A target of zero is not judged.
type workload struct {
	name, about string
	job         job
	against     reference
	target      float64       // the most time it may take, as a multiple of the reference's
	within      time.Duration // the most time it may take
	megabytes   int           // the most memory it may take

	tenfold bool // it also runs at ten times the size, under its name plus "10"
	extra   bool // it runs only by name, or with -all
	size    int
}

// reference is what a workload is timed in turns with.
type reference struct {
	name string
	job  job
}

const (
	concurrency    = 32
	tenfoldTarget  = 15
	smallMegabytes = 150
	largeMegabytes = 350
	latency        = 50 * time.Millisecond
	calls          = 150 // under Ody's cap, so that every export is complete
)

// The workspaces.
var (
	usual    = sandbox.Options{Contacts: 200_000, Conversations: 50_000, Calls: calls}
	distant  = sandbox.Options{Contacts: 20_000, Conversations: 10_000, Calls: calls, Latency: latency}
	threaded = sandbox.Options{Conversations: 2_000, Latency: latency}
	limited  = sandbox.Options{
		Contacts: 20_000, Conversations: 10_000, Calls: calls, Latency: 10 * time.Millisecond,
		RateLimit: sandbox.RateLimit{Requests: 40, Window: 2 * time.Second},
	}

	linked    = sandbox.Options{Shape: sandbox.Flat, Contacts: 2_000, Conversations: 2_000, Calls: calls, ThreadLength: 2, Media: filesOf(1_000)}
	pictures  = sandbox.Options{Shape: sandbox.Flat, Contacts: 2_000, Latency: latency, Media: filesOf(200_000)}
	recording = sandbox.Options{Shape: sandbox.Flat, Contacts: 1, Media: filesOf(1e9)}

	millionMessages = sandbox.Options{Shape: sandbox.Flat, Contacts: 20_000, Conversations: 20_000, Calls: calls, ThreadLength: 50}
	quarterMillion  = sandbox.Options{Shape: sandbox.Flat, Contacts: 5_000, Conversations: 5_000, Calls: calls, ThreadLength: 50}

	small       = sandbox.Options{Contacts: 1_000}
	wide        = sandbox.Options{Contacts: 32_000, Conversations: 8_000, Calls: calls, ExtraFields: 100}
	padded      = sandbox.Options{Contacts: 4_000, Conversations: 1_000, Calls: calls, Padding: 20_000}
	sequential  = sandbox.Options{Contacts: 200_000, Conversations: 50_000, Calls: calls, SequentialIDs: true}
	zipped      = sandbox.Options{Contacts: 200_000, Conversations: 50_000, Calls: calls, Gzip: true}
	longThreads = sandbox.Options{Conversations: 800, ThreadLength: 500}

	lists   = []string{sandbox.Contacts, sandbox.Conversations, sandbox.Calls}
	threads = []string{sandbox.Conversations, sandbox.Threads}
	history = []string{sandbox.Contacts, sandbox.Conversations, sandbox.Calls, sandbox.Threads}
)

// filesOf gives every record a signed link to a file of this size.
func filesOf(bytes int64) sandbox.MediaOptions {
	return sandbox.MediaOptions{Links: sandbox.SignedLinks, Everywhere: true, FileBytes: bytes}
}

func workloads() []workload {
	all := targets()
	for _, w := range extras() {
		w.extra = true
		all = append(all, w)
	}
	return withTenfold(all)
}

func targets() []workload {
	return []workload{
		{name: "A", about: "200,000 contacts, 50,000 conversations", job: export(usual, lists), against: nodeLoop(usual), target: 0.5, megabytes: smallMegabytes, tenfold: true},
		{name: "B", about: "30,000 records at 50 ms a request", job: export(distant, lists), against: latencyFloor(distant), target: 1.05},
		{name: "C", about: "B at 10 ms, 40 requests in 2 s, announced", job: export(limited, lists, "--reserve", "0"), against: rateFloor(limited), target: 1.05},
		{name: "T", about: "2,000 threads at 50 ms", job: export(threaded, threads), against: concurrencyFloor(threaded.Conversations), target: 1.2},

		unannounced("L1", "a bucket of 10 that refills at 40 a second", sandbox.RateLimit{Kind: sandbox.TokenBucket, Burst: 10, Requests: 40, Window: time.Second}),
		unannounced("L2-fixed", "120 in a fixed window of 3 s", sandbox.RateLimit{Requests: 120, Window: 3 * time.Second}),
		unannounced("L2-sliding", "120 in a sliding window of 3 s", sandbox.RateLimit{Kind: sandbox.SlidingWindow, Requests: 120, Window: 3 * time.Second}),
		unannounced("L3", "at most 5 in flight", sandbox.RateLimit{InFlight: 5}),
		{name: "Q", about: "a quiet night for 2,000 threads, with signed links in every record", job: quietNight(linked)},

		{name: "M", about: "2,000 files of 200 KB at 50 ms", job: download(pictures), against: concurrencyFloor(pictures.Contacts), target: 1.2},
		{name: "M-wget", about: "M again", job: download(pictures), against: wget(pictures), target: 0.5},
		{name: "M-large", about: "one file of 1 GB", job: download(recording), against: curl(recording), target: 1.5, megabytes: smallMegabytes},

		publishing("jsonl", "A's state to JSONL", publish(folder("jsonl"))),
		publishing("csv", "A's state to CSV", publish(folder("csv"))),
		publishing("parquet", "A's state to Parquet", publish(folder("parquet"))),
		publishing("sqlite", "A's state to SQLite", publish(sqliteFile)),
		publishing("postgres", "A's state to PostgreSQL", publish(postgresSchema)),
		publishing("s3-jsonl", "A's state to JSONL in S3", publish(bucket("jsonl"))),
		publishing("s3-parquet", "A's state to Parquet in S3", publish(bucket("parquet"))),

		{name: "H", about: "the archive of 1,000,000 messages in 20,000 conversations", job: archive(millionMessages), against: publishHistory(millionMessages, "csv"), target: 10, megabytes: largeMegabytes},
		{name: "H-open", about: "its first page in Chromium, from disk", job: openArchive(millionMessages), within: time.Second},
		{name: "H-search", about: "a search there for a common word", job: searchArchive(millionMessages, "dahlias", true), within: 2 * time.Second},
		{name: "H-search-none", about: "for two common words that no message has together, which reads every text", job: searchArchive(millionMessages, "dahlias watered", false), within: 2 * time.Second},
		{name: "X", about: "the workbook of 250,000 messages", job: workbook(quarterMillion), against: libreOffice(quarterMillion), target: 0.5, megabytes: largeMegabytes},
		{name: "E-extract", about: "extracting one person from H's state", job: extract(millionMessages), against: publishHistory(millionMessages, "jsonl"), target: 5},
		{name: "E-forget", about: "forgetting one person in H's state", job: forget(millionMessages), against: publishHistory(millionMessages, "jsonl"), target: 5},

		{name: "R-csv", about: "planning 100,000 texts from CSV", job: plan(100_000, ".csv"), within: 2 * time.Second, megabytes: largeMegabytes},
		{name: "R-xlsx", about: "planning 100,000 texts from XLSX", job: plan(100_000, ".xlsx"), within: 6 * time.Second, megabytes: largeMegabytes},
	}
}

// extras look for a change in cost where the main targets would not show it.
func extras() []workload {
	return []workload{
		{name: "A2", about: "A the next night, 1% changed", job: exportAgain(usual, lists, editSome), against: reference{"A", export(usual, lists)}},
		{name: "A2-deletes", about: "A2 with deletes, which take a second sweep", job: exportAgain(usual, lists, churn), against: reference{"A", export(usual, lists)}},
		{name: "S", about: "1,000 contacts", job: export(small, lists), against: nodeLoop(small)},
		{name: "send", about: "2,000 texts at 50 ms", job: send(2_000), against: concurrencyFloor(2_000)},

		publishing("gzip", "JSONL with --compress gzip", publish(folder("jsonl"), "--compress", "gzip")),
		publishing("zstd", "JSONL with --compress zstd", publish(folder("jsonl"), "--compress", "zstd")),
		publishing("hash", "JSONL with --hash on names", publish(folder("jsonl"), "--hash", "contacts.firstName")),
		publishing("changes", "JSONL with --changes, 1% changed", publishAgain(folder("jsonl"), "--changes")),
		{name: "sqlite-update", about: "SQLite, 1% changed", job: publishAgain(sqliteFile), against: reference{"a full publish", publish(sqliteFile)}},
		{name: "postgres-update", about: "PostgreSQL, 1% changed", job: publishAgain(postgresSchema), against: reference{"a full publish", publish(postgresSchema)}},
		{name: "status", about: "status of A's state", job: status, tenfold: true},

		exporting("wide", "40,000 records with 100 more fields", wide),
		exporting("padded", "5,000 records of 20 KB", padded),
		exporting("sequential", "A with ids that count up", sequential),
		exporting("zipped", "A with gzip replies", zipped),
		{name: "long-threads", about: "800 threads of 500 messages", job: export(longThreads, threads), tenfold: true},
	}
}

func publishing(name, about string, j job) workload {
	return workload{name: name, about: about, job: j, tenfold: true}
}

func exporting(name, about string, workspace sandbox.Options) workload {
	return workload{name: name, about: about, job: export(workspace, lists), against: nodeLoop(workspace), tenfold: true}
}

// unannounced makes 1,200 requests under a limit that shows only in a 429.
func unannounced(name, about string, limit sandbox.RateLimit) workload {
	limit.Headers = sandbox.QuotaNone
	workspace := sandbox.Options{Conversations: 1_188, Latency: latency, RateLimit: limit}
	return workload{name: name, about: "1,200 requests at 50 ms; " + about, job: export(workspace, threads), against: limitFloor(workspace), target: 1.3}
}

func withTenfold(table []workload) (all []workload) {
	for _, w := range table {
		w.size = 1
		all = append(all, w)
		if w.tenfold {
			all = append(all, workload{
				name: w.name + "10", about: "ten times " + w.name, job: w.job, size: 10, extra: w.extra,
				against: reference{w.name, w.job}, target: tenfoldTarget, megabytes: largeMegabytes,
			})
		}
	}
	return all
}
