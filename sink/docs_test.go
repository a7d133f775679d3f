package sink_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// documentedQuery is the block of SQL in docs/output.md that starts with a comment.
func documentedQuery(t testing.TB, comment string) string {
	t.Helper()
	page := must(os.ReadFile(filepath.Join("..", "docs", "output.md")))
	block := regexp.MustCompile("(?s)```sql\n(-- " + regexp.QuoteMeta(comment) + ".*?)```").FindSubmatch(page)
	if block == nil {
		t.Fatalf("docs/output.md has no query for %q", comment)
	}
	return string(block[1])
}

func TestTheDocumentedQueriesReadOneRun(t *testing.T) {
	forEach(t, []string{"parquet"}, func(w *world) {
		// The second day has two runs, and the third none.
		for i, day := range []string{"2027-01-01T02", "2027-01-02T02", "2027-01-02T23", "2027-01-04T02"} {
			w.put("contacts", people(i+1, "x")...)
			run := w.publish().Manifest.Run
			path := filepath.Join(w.dir, run, "manifest.json")
			dated := regexp.MustCompile(`("published_at": ")[\d-]+T\d\d`).ReplaceAll(must(os.ReadFile(path)), []byte("${1}"+day))
			check(os.WriteFile(path, dated, 0o600))
		}
		for _, c := range []struct {
			name, comment, day string
			want               int
		}{
			{"the newest run", "The newest run", "", 4},
			{"a day with two runs", "As it was", "2027-01-02", 3},
			{"a day with none", "As it was", "2027-01-03", 3},
			{"the first day", "As it was", "2027-01-01", 1},
		} {
			w.subtest(c.name, func(w *world) {
				query := strings.NewReplacer("'lake/", "'"+filepath.ToSlash(w.dir)+"/", "2027-01-02", c.day).Replace(documentedQuery(w, c.comment))
				equal(w, "contacts", len(runDuckDB(w, query)), c.want)
			})
		}
	})
}
