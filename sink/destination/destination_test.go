package destination

import (
	"errors"
	"os"
	"strings"
	"testing"

	"odysync/sink"
)

func TestNamesShowNoPassword(t *testing.T) {
	for _, c := range []struct{ name, spec, want string }{
		{"capitals", "CSV:out", "csv:out"},
		{"a comma in a path", "csv:out,2027", "csv:out,2027"},
		{"a bucket", "parquet:s3://bucket/a/b", "parquet:s3://bucket/a/b"},
		{"a password", "postgres://me:SECRET@db.test:5433/ody?sslmode=require", "postgres://me@db.test:5433/ody"},
		{"an at sign in the password", "postgresql://me:S@ECRET@db.test/ody", "postgresql://me@db.test/ody"},
		{"a password as a parameter", "postgres:///ody?password=SECRET", "postgres:///ody"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if d, err := Parse(c.spec); err != nil || d.String() != c.want {
				t.Errorf("got %q, %v; want %q", d, err, c.want)
			}
		})
	}
}

func TestWrongDestinationsAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Symlink(".", "here"); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ name, specs, saying string }{
		{"no kind", "out", `unknown destination "out": use jsonl:DIR`},
		{"an unknown kind", "mysql://me:SECRET@db.test/ody", `unknown destination "mysql"`},
		{"a connection string", "password=SECRET", "unknown destination"},
		{"no path", "csv:", "needs a path"},
		{"a bucket with no format", "s3://bucket/x", "jsonl:s3://"},
		{"no bucket", "csv:s3://", "bucket name"},
		{"keys in a bucket's URL", "csv:s3://key:SECRET@bucket", "no keys"},
		{"another cloud's URL", "csv:gs://key:SECRET@bucket", "not by that URL"},
		{"SQLite in a bucket", "sqlite:s3://bucket/x", "not by that URL"},
		{"a bare percent sign", "postgres://me:SECRET%@db.test/x", "percent-encode"},
		{"a bare slash", "postgres://me:1/SECRET@db.test/x", "percent-encode"},
		{"a bare question mark", "postgres://me:1?SECRET@db.test/x", "percent-encode"},
		{"one folder twice", "jsonl:out csv:./here/out/", "same place"},
		{"one prefix twice", "jsonl:s3://bucket/x csv:s3://bucket//x/", "same place"},
		{"one database twice", "postgres://a:SECRET@db.test/x postgres://db.test:5432/x", "same place"},
		{"two in one value", "jsonl:a,CSV:b", "repeat the flag"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := ParseAll(strings.Fields(c.specs))
			if !errors.Is(err, sink.ErrSettings) || !strings.Contains(err.Error(), c.saying) || strings.Contains(err.Error(), "SECRET") {
				t.Errorf("got %v, want a refusal that says %q and shows no password", err, c.saying)
			}
		})
	}
}

func TestTwoSchemasHaveTwoNames(t *testing.T) {
	d, err := Parse("postgres://ody@db/warehouse")
	if err != nil {
		t.Fatal(err)
	}
	if got := d.Open(Options{Schema: "b"}).String(); got != d.Open(Options{}).String()+" (schema b)" {
		t.Errorf("the name is %q", got)
	}
}
