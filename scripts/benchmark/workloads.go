package main

import (
	"time"

	"odysync/api/sandbox"
)

// workload is one row of the report.
type workload struct {
	name, about string
	job         job
	against     reference
	target      float64 // the most time it may take, as a multiple of the reference's; 0 if none is set
	megabytes   int     // the most memory it may take; 0 if none is set

	// With tenfold, the job also runs at ten times the size under its name plus "10".
	tenfold          bool
	tenfoldMegabytes int
	size             int
}

// reference is what a workload is timed in turns with.
type reference struct {
	name string
	job  job
}

const (
	concurrency   = 32
	tenfoldTarget = 12
	latency       = 50 * time.Millisecond
	calls         = 150 // under Ody's cap, so that every export is complete
)

// The workspaces.
var (
	usual       = sandbox.Options{Contacts: 200_000, Conversations: 50_000, Calls: calls}
	small       = sandbox.Options{Contacts: 1_000}
	distant     = sandbox.Options{Contacts: 20_000, Conversations: 10_000, Calls: calls, Latency: latency}
	threaded    = sandbox.Options{Conversations: 2_000, Latency: latency}
	wide        = sandbox.Options{Contacts: 32_000, Conversations: 8_000, Calls: calls, ExtraFields: 100}
	padded      = sandbox.Options{Contacts: 4_000, Conversations: 1_000, Calls: calls, Padding: 20_000}
	sequential  = sandbox.Options{Contacts: 200_000, Conversations: 50_000, Calls: calls, SequentialIDs: true}
	zipped      = sandbox.Options{Contacts: 200_000, Conversations: 50_000, Calls: calls, Gzip: true}
	longThreads = sandbox.Options{Conversations: 800, ThreadLength: 500}
	limited     = sandbox.Options{
		Contacts: 20_000, Conversations: 10_000, Calls: calls, Latency: 10 * time.Millisecond,
		RateLimit: sandbox.RateLimit{Requests: 40, Window: 2 * time.Second},
	}

	lists   = []string{sandbox.Contacts, sandbox.Conversations, sandbox.Calls}
	threads = []string{sandbox.Conversations, sandbox.Threads}
)

func workloads() []workload {
	return withTenfold([]workload{
		{name: "A", about: "200,000 contacts, 50,000 conversations", job: export(usual, lists), against: nodeLoop(usual), target: 0.5, megabytes: 64, tenfold: true, tenfoldMegabytes: 100},
		{name: "A2", about: "A the next night, 1% changed", job: exportAgain(usual, lists, editSome), against: reference{"A", export(usual, lists)}, target: 1},
		{name: "A2-deletes", about: "A2 with deletes, which take a second sweep", job: exportAgain(usual, lists, churn), against: reference{"A", export(usual, lists)}},
		{name: "B", about: "30,000 records at 50 ms a request", job: export(distant, lists), against: latencyFloor(distant), target: 1.05},
		{name: "C", about: "B at 10 ms, 40 requests in 2 s", job: export(limited, lists, "--reserve", "0"), against: rateFloor(limited), target: 1.05},
		{name: "T", about: "2,000 threads at 50 ms", job: export(threaded, threads), against: concurrencyFloor(threaded.Conversations), target: 1.2},
		{name: "T2", about: "T on a quiet next night", job: exportAgain(threaded, threads, func(site) {})},
		{name: "S", about: "1,000 contacts", job: export(small, lists), against: nodeLoop(small), target: 1},

		publishing("jsonl", "A's state to JSONL", publish(folder("jsonl"))),
		publishing("csv", "A's state to CSV", publish(folder("csv"))),
		publishing("parquet", "A's state to Parquet", publish(folder("parquet"))),
		publishing("sqlite", "A's state to SQLite", publish(sqliteFile)),
		publishing("postgres", "A's state to PostgreSQL", publish(postgresSchema)),
		publishing("s3-jsonl", "A's state to JSONL in S3", publish(bucket("jsonl"))),
		publishing("s3-parquet", "A's state to Parquet in S3", publish(bucket("parquet"))),
		publishing("gzip", "JSONL with --compress gzip", publish(folder("jsonl"), "--compress", "gzip")),
		publishing("zstd", "JSONL with --compress zstd", publish(folder("jsonl"), "--compress", "zstd")),
		publishing("hash", "JSONL with --hash on two fields", publish(folder("jsonl"), "--hash", "contacts.email", "--hash", "conversations.contact.phone")),
		publishing("changes", "JSONL with --changes, 1% changed", publishAgain(folder("jsonl"), "--changes")),
		{name: "sqlite-update", about: "SQLite, 1% changed", job: publishAgain(sqliteFile), against: reference{"a full publish", publish(sqliteFile)}, target: 0.2},
		{name: "postgres-update", about: "PostgreSQL, 1% changed", job: publishAgain(postgresSchema), against: reference{"a full publish", publish(postgresSchema)}, target: 0.2},
		{name: "status", about: "status of A's state", job: status, tenfold: true},

		{name: "send", about: "2,000 texts at 50 ms", job: send(2_000), against: concurrencyFloor(2_000), target: 1.5},
		{name: "plan-csv", about: "planning 100,000 texts from CSV", job: plan(100_000, ".csv"), megabytes: 100, tenfold: true},
		{name: "plan-xlsx", about: "planning 100,000 texts from XLSX", job: plan(100_000, ".xlsx"), megabytes: 100, tenfold: true},

		shaped("wide", "40,000 records with 100 more fields", wide),
		shaped("padded", "5,000 records of 20 KB", padded),
		shaped("sequential", "A with ids that count up", sequential),
		shaped("zipped", "A with gzip replies", zipped),
		{name: "long-threads", about: "800 threads of 500 messages", job: export(longThreads, threads), tenfold: true},
	})
}

func publishing(name, about string, j job) workload {
	return workload{name: name, about: about, job: j, against: nodeLoop(usual), target: 2, tenfold: true, tenfoldMegabytes: 200}
}

func shaped(name, about string, workspace sandbox.Options) workload {
	return workload{name: name, about: about, job: export(workspace, lists), against: nodeLoop(workspace), tenfold: true}
}

func withTenfold(table []workload) (all []workload) {
	for _, w := range table {
		w.size = 1
		all = append(all, w)
		if w.tenfold {
			all = append(all, workload{
				name: w.name + "10", about: "ten times " + w.name, job: w.job, size: 10,
				against: reference{w.name, w.job}, target: tenfoldTarget, megabytes: w.tenfoldMegabytes,
			})
		}
	}
	return all
}
