package sink_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/klauspost/compress/zstd"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"odysync/internal/testtool"
	"odysync/sink"
	"odysync/sink/destination"
)

// target is an empty destination, with a way to read it that shares no code with the writer.
type target struct {
	kind, spec string
	options    destination.Options
	read       func(w *world, name string, entry *sink.Entry) []row

	files func() map[string][]byte // all that a file destination holds
	dir   string                   // if that is on a disk
	db    *sqlx.DB                 // with our tables on its search path
}

var (
	folders   = []string{"jsonl", "jsonl+gzip", "csv", "csv+zstd", "parquet", "jsonl+s3", "csv+s3", "parquet+s3"}
	databases = []string{"sqlite", "postgres"}
	tabular   = []string{"csv", "parquet", "sqlite", "postgres"}
	everyKind = slices.Concat(folders, databases)
)

func forEach(t *testing.T, kinds []string, test func(w *world)) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(newWorld(t, newTarget(t, kind)))
		})
	}
}

func newTarget(t testing.TB, name string) target {
	kind, variant, _ := strings.Cut(name, "+")
	to := target{kind: kind, read: readFile}
	switch {
	case kind == "sqlite":
		path := filepath.Join(t.TempDir(), "a b?.sqlite")
		to.spec, to.read = "sqlite:"+path, readTable
		to.db = sqlx.MustOpen("sqlite3", (&url.URL{Scheme: "file", Path: path}).String())
		to.db.SetMaxIdleConns(0) // reading the file's bytes would undo an open connection's locks
		t.Cleanup(func() { check(to.db.Close()) })
	case kind == "postgres":
		to.spec, to.read = testtool.Server(t, "TEST_POSTGRES_URL"), readTable
		to.options.Schema = uniqueName()
		to.db = sqlx.MustOpen("pgx", to.spec+"&default_query_exec_mode=exec&timezone=UTC&search_path="+to.options.Schema)
		t.Cleanup(func() {
			to.db.MustExec("DROP SCHEMA IF EXISTS " + to.options.Schema + " CASCADE")
			check(to.db.Close())
		})
	case variant == "s3":
		client, bucket := s3Client(t), uniqueName()
		check(client.MakeBucket(t.Context(), bucket, minio.MakeBucketOptions{}))
		to.spec, to.files = kind+":s3://"+bucket+"/ody/export", func() map[string][]byte { return readBucket(client, bucket) }
	default:
		to.dir, to.options.Compress = filepath.Join(t.TempDir(), "export"), variant
		to.spec, to.files = kind+":"+to.dir, func() map[string][]byte { return readFolder(to.dir) }
	}
	return to
}

func (to target) bucket() string { return strings.Split(to.spec, "/")[2] }

func uniqueName() string { return "t" + strings.ToLower(rand.Text()) }

func init() {
	// Whatever the developer's shell points at, tests reach only the test server.
	check(os.Unsetenv("AWS_ENDPOINT_URL_S3"))
	if os.Getenv(jobVariable) == "" {
		check(os.Setenv("AWS_ENDPOINT_URL", os.Getenv("TEST_S3_ENDPOINT")))
	}
}

func s3Client(t testing.TB) *minio.Core {
	host := strings.TrimPrefix(testtool.Server(t, "TEST_S3_ENDPOINT"), "http://")
	return must(minio.NewCore(host, &minio.Options{Creds: credentials.NewEnvAWS(), Region: os.Getenv("AWS_REGION")}))
}

func readBucket(client *minio.Core, bucket string) map[string][]byte {
	files := map[string][]byte{}
	for object := range client.ListObjectsIter(context.Background(), bucket, minio.ListObjectsOptions{Recursive: true}) {
		check(object.Err)
		body := must(client.Client.GetObject(context.Background(), bucket, object.Key, minio.GetObjectOptions{}))
		files[strings.TrimPrefix(object.Key, "ody/export/")] = must(io.ReadAll(body))
		check(body.Close())
	}
	return files
}

func readFolder(dir string) map[string][]byte {
	files := map[string][]byte{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error { // it may not exist
		if err == nil && entry.Type().IsRegular() {
			files[name] = must(os.ReadFile(filepath.Join(dir, name)))
		}
		return err
	})
	return files
}

// content returns a file uncompressed, after checking it against the manifest.
func (w *world) content(name, checksum string) []byte {
	w.Helper()
	data, ok := w.files()[name]
	if !ok {
		w.Fatalf("the manifest names %q, which does not exist", name)
	}
	equal(w, "checksum of "+name, fmt.Sprintf("%x", sha256.Sum256(data)), checksum)
	return unpack(name, data)
}

func unpack(name string, data []byte) []byte {
	switch filepath.Ext(name) {
	case ".gz":
		return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(data)))))
	case ".zst":
		return must(zstd.DecodeTo(nil, data))
	}
	return data
}

func readFile(w *world, _ string, entry *sink.Entry) (rows []row) {
	w.Helper()
	data := w.content(entry.File, entry.SHA256)
	switch w.kind {
	case "parquet":
		return duckDB(w, data, "SELECT COLUMNS(*)::VARCHAR FROM read_parquet(%s)")
	case "csv":
		text, marked := bytes.CutPrefix(data, []byte("\uFEFF"))
		equal(w, "byte-order mark", marked, true)
		lines := must(csv.NewReader(bytes.NewReader(text)).ReadAll())
		for _, line := range lines[1:] {
			r := row{}
			for i, cell := range line {
				if cell != "" {
					r[lines[0][i]] = cell
				}
			}
			rows = append(rows, r)
		}
		return rows
	}
	for line := range bytes.Lines(data) {
		rows = append(rows, rowOf(line))
	}
	return rows
}

func rowOf(object []byte) row {
	var fields map[string]json.RawMessage
	check(json.Unmarshal(object, &fields))
	r := row{}
	for key, value := range fields {
		text := string(value)
		if text == "null" {
			continue
		} else if value[0] == '"' {
			check(json.Unmarshal(value, &text))
		}
		r[key] = text
	}
	return r
}

// duckDB runs a query whose %s stands for a file with the given content.
func duckDB(t testing.TB, data []byte, query string) []row {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data")
	check(os.WriteFile(path, data, 0o600))
	return runDuckDB(t, fmt.Sprintf(query, "'"+path+"'"))
}

func runDuckDB(t testing.TB, query string) (rows []row) {
	t.Helper()
	command := exec.Command(testtool.Path(t, "duckdb"), "-no-stdin", "-jsonlines", "-c", "SET autoinstall_known_extensions = false; "+query)
	command.Env = append(os.Environ(), "TZ=UTC")
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("duckdb: %v: %s", err, out)
	}
	for line := range bytes.Lines(out) {
		if len(bytes.TrimSpace(line)) > 1 { // for no rows it prints a lone bracket
			rows = append(rows, rowOf(line))
		}
	}
	return rows
}

func readTable(w *world, name string, _ *sink.Entry) []row {
	rows := w.query(`SELECT * FROM "` + name + `" WHERE _deleted_at IS NULL`)
	for _, r := range rows {
		delete(r, "_raw")
		delete(r, "_synced_at")
	}
	return rows
}

func (w *world) query(query string) (rows []row) {
	w.Helper()
	result, err := w.db.Queryx(query)
	if err != nil {
		w.Fatal(err)
	}
	defer result.Close()
	for result.Next() {
		values, r := map[string]any{}, row{}
		check(result.MapScan(values))
		for column, value := range values {
			if jsonb, ok := value.([]byte); ok {
				var compact bytes.Buffer
				check(json.Compact(&compact, jsonb))
				value = compact.String()
			}
			if value != nil {
				r[column] = fmt.Sprint(value)
			}
		}
		rows = append(rows, r)
	}
	check(result.Err())
	return rows
}

func (w *world) selects(query string, want ...row) {
	w.Helper()
	equal(w, query, w.query(query), want)
}

// everything is all that a reader can get from the newest run, or from the database.
func (w *world) everything() string {
	var all strings.Builder
	m := w.manifest()
	for name, entry := range m.Streams {
		switch {
		case entry.Coverage == "skipped":
		case w.db != nil:
			fmt.Fprintln(&all, w.query(`SELECT * FROM "`+name+`"`))
		default:
			fmt.Fprintln(&all, w.live(name))
			if entry.Changes != "" {
				all.Write(w.content(entry.Changes, entry.ChangesSHA256))
			}
		}
	}
	if path, ok := strings.CutPrefix(w.spec, "sqlite:"); ok {
		for _, data := range readFolder(filepath.Dir(path)) {
			all.Write(data)
		}
	}
	return all.String()
}
