package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/jmoiron/sqlx"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/parquet-go/parquet-go"
	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
)

// localFolders may be down for a night. The JSONL export stays up: it is held
// against the truth, and the others against it.
var localFolders = []string{"csv", "parquet", "sqlite"}

func (n *nights) said(part string) bool { return strings.Contains(n.output, part) }

func (n *nights) onlyBlames(folder string) bool {
	return strings.Count(n.output, "error: ") == strings.Count(n.output, "error: "+folder)
}

// checkDestinations holds the other destinations against the JSONL export.
func (n *nights) checkDestinations(down string) {
	export, liveBytes := map[string][]string{}, 0
	for _, stream := range mirrored {
		export[stream] = n.lines("export/latest/" + stream + ".jsonl")
		liveBytes += len(strings.Join(export[stream], ""))
	}
	for _, stream := range mirrored {
		for folder, check := range map[string]func(string, []string){"csv": n.checkCSV, "parquet": n.checkParquet, "sqlite": n.checkSQLite} {
			if folder != down {
				check(stream, export[stream])
			}
		}
	}
	n.checkMessageRows(down)
	if n.servers != nil && n.chance(80) {
		n.check(n.servers.publishAndCheck(export))
	}
	state, err := os.Stat("odysync.db")
	n.check(err)
	n.firstSize = cmp.Or(n.firstSize, state.Size())
	if grown := state.Size() - n.firstSize; grown > int64(liveBytes) {
		n.fail("the state has grown by %d bytes since the first good night, for %d of records", grown, liveBytes)
	}
}

// replayFeeds follows every publish, also that of a run which stopped early.
func (n *nights) replayFeeds() {
	manifest := n.manifest("export")
	if manifest == nil || manifest.Run == n.lastFeed {
		return
	}
	if manifest.Previous != n.lastFeed {
		n.t.Fatalf("run %s follows %q, not %q", manifest.Run, manifest.Previous, n.lastFeed)
	}
	n.lastFeed = manifest.Run
	for stream, entry := range manifest.Streams {
		if entry.File == "" {
			continue
		}
		if n.replayed[stream] == nil {
			n.replayed[stream] = map[string]string{}
		}
		records := n.replayed[stream]
		for _, line := range n.lines("export/" + entry.Changes) {
			change := gjson.GetMany(line, "op", "id", "record")
			op, id := change[0].Str, change[1].Str
			if _, had := records[id]; had == (op == "added") {
				n.t.Fatalf("%s: the feed says %s, though having the record was %t", stream, line, had)
			}
			if records[id] = change[2].Raw; op == "deleted" {
				delete(records, id)
			}
		}
		n.same("the replayed feed of "+stream, slices.Collect(maps.Values(records)), n.lines("export/"+entry.File))
	}
}

func (n *nights) same(what string, got, want []string) {
	n.t.Helper()
	n.check(sameSet(what, got, want))
}

func sameSet(what string, got, want []string) error {
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	if slices.Equal(got, want) {
		return nil
	}
	return fmt.Errorf("%s differs from the JSONL export (-want +got):\n%s", what, gocmp.Diff(want, got))
}

// telltale names the field that shows which form of a record a row has.
func (n *nights) telltale(stream string) string {
	switch {
	case stream == threads:
		return "thread"
	case n.scenario.Shape == sandbox.Snake:
		return "updated_at"
	default:
		return "updatedAt"
	}
}

func (n *nights) wantTelltales(what, stream string, got, lines []string) {
	want := make([]string, len(lines))
	for i, line := range lines {
		value := gjson.Get(line, n.telltale(stream))
		if !value.Exists() {
			n.t.Fatalf("no %s in %s", n.telltale(stream), line)
		}
		if want[i] = gjson.Get(line, "id").Str + " " + value.String(); what == "Parquet" && !value.Time().IsZero() {
			want[i] = fmt.Sprint(gjson.Get(line, "id").Str, " ", value.Time().UnixMicro())
		}
	}
	n.same(what+" "+stream, got, want)
}

func (n *nights) readCSV(table string) [][]string {
	text, err := os.ReadFile("csv/latest/" + table + ".csv")
	n.check(err)
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(string(text), "\uFEFF"))).ReadAll()
	n.check(err)
	return rows
}

// checkMessageRows wants one row for each message, and a file's rows in time order.
func (n *nights) checkMessageRows(down string) {
	var want []string
	times := map[string]time.Time{}
	for conversation, line := range n.held[threads] {
		for id, m := range n.messagesIn(line) {
			want, times[id] = append(want, conversation+" "+id), m.Time
		}
	}
	if down != "csv" {
		var got []string
		rows := n.readCSV("thread_messages")[1:] // id, conversation_id, …
		for i, row := range rows {
			got = append(got, row[1]+" "+row[0])
			if i > 0 && row[1] == rows[i-1][1] && times[row[0]].Before(times[rows[i-1][0]]) {
				n.fail("in thread_messages.csv, message %s follows a later one", row[0])
			}
		}
		n.same("CSV thread_messages", got, want)
	}
	if down != "sqlite" {
		n.same("SQLite thread_messages", n.liveInSQLite(`conversation_id || ' ' || id`, "thread_messages"), want)
	}
}

func (n *nights) checkCSV(stream string, lines []string) {
	rows := n.readCSV(stream)
	var got []string
	for _, row := range rows[1:] {
		got = append(got, row[0]+" "+row[slices.Index(rows[0], n.telltale(stream))])
	}
	n.wantTelltales("CSV", stream, got, lines)
}

func (n *nights) checkParquet(stream string, lines []string) {
	file, err := os.Open("parquet/latest/" + stream + ".parquet")
	n.check(err)
	defer file.Close()
	reader := parquet.NewReader(file)
	column, _ := reader.Schema().Lookup(n.telltale(stream))
	var got []string
	for rows := make([]parquet.Row, 100); err == nil; {
		var count int
		count, err = reader.ReadRows(rows)
		for _, row := range rows[:count] {
			got = append(got, row[0].String()+" "+row[column.ColumnIndex].String())
		}
	}
	n.wantTelltales("Parquet", stream, got, lines)
}

func (n *nights) checkSQLite(stream string, lines []string) {
	n.same("SQLite "+stream, n.liveInSQLite("_raw", stream), lines)
}

func (n *nights) liveInSQLite(column, table string) (values []string) {
	db := sqlx.MustOpen("sqlite3", "sqlite/ody.db")
	defer db.Close()
	n.check(db.Select(&values, `SELECT `+column+` FROM `+table+` WHERE _deleted_at IS NULL`))
	return values
}

// servers publishes to PostgreSQL and S3 from outside virtual time, as S3 refuses a wrong clock.
type servers struct {
	exports chan map[string][]string
	results chan error
}

func (s *servers) publishAndCheck(export map[string][]string) error {
	s.exports <- export
	return <-s.results
}

func startServers(t *testing.T) *servers {
	postgres, endpoint := os.Getenv("TEST_POSTGRES_URL"), os.Getenv("TEST_S3_ENDPOINT")
	if postgres == "" || endpoint == "" {
		if os.Getenv("CI") != "" {
			t.Fatal("PostgreSQL or S3 is missing: run scripts/test")
		}
		t.Log("without PostgreSQL and S3, which scripts/test starts")
		return nil
	}
	t.Setenv("AWS_ENDPOINT_URL_S3", endpoint)
	name := "nights" + strings.ToLower(rand.Text())
	bucket, err := minio.New(strings.TrimPrefix(endpoint, "http://"), &minio.Options{Creds: credentials.NewEnvAWS(), Region: os.Getenv("AWS_REGION")})
	if err == nil {
		err = bucket.MakeBucket(t.Context(), name, minio.MakeBucketOptions{})
	}
	if err != nil {
		t.Fatal(err)
	}
	db := sqlx.MustOpen("pgx", postgres)
	s := &servers{exports: make(chan map[string][]string), results: make(chan error)}
	t.Cleanup(func() {
		close(s.exports)
		db.MustExec("DROP SCHEMA IF EXISTS " + name + " CASCADE")
		_ = db.Close()
	})
	go func() {
		for export := range s.exports {
			var output strings.Builder
			var err error
			args := []string{"publish", "--to", postgres, "--schema", name, "--to", "jsonl:s3://" + name, "--keep", "1"}
			if exit := (&app{stdout: &output, stderr: &output}).main(t.Context(), args); exit != 0 && exit != 4 {
				err = fmt.Errorf("exit %d:\n%s", exit, &output)
			}
			for _, stream := range mirrored {
				if err == nil {
					err = checkPostgres(db, name+"."+stream, export[stream])
				}
				if err == nil {
					err = checkBucket(t.Context(), bucket, name, stream, export[stream])
				}
			}
			s.results <- err
		}
	}()
	return s
}

func checkPostgres(db *sqlx.DB, table string, lines []string) error {
	var differing int
	err := db.Get(&differing, `
		SELECT count(*) FROM (SELECT id, _raw FROM `+table+` WHERE _deleted_at IS NULL) stored
		FULL JOIN jsonb_array_elements($1::jsonb) exported ON id = value->>'id' WHERE _raw IS DISTINCT FROM value`, "["+strings.Join(lines, ",")+"]")
	if err == nil && differing > 0 {
		err = fmt.Errorf("%d rows of %s differ from the JSONL export", differing, table)
	}
	return err
}

func checkBucket(ctx context.Context, client *minio.Client, bucket, stream string, lines []string) error {
	read := func(name string) (string, error) {
		object, err := client.GetObject(ctx, bucket, name, minio.GetObjectOptions{})
		if err != nil {
			return "", err
		}
		defer object.Close()
		data, err := io.ReadAll(object)
		return string(data), err
	}
	manifest, err := read("manifest.json")
	if err != nil {
		return err
	}
	data, err := read(gjson.Get(manifest, "streams."+stream+".file").Str)
	if err != nil {
		return err
	}
	return sameSet("S3 "+stream, strings.Split(strings.TrimSuffix(data, "\n"), "\n"), lines)
}
