package destination

import (
	"errors"
	"os"
	"strings"
	"testing"

	"odysync/sink"
)

func TestNamesShowNoPassword(t *testing.T) {
	for spec, want := range map[string]string{
		"CSV:out":                 "csv:out",
		"parquet:s3://bucket/a/b": "parquet:s3://bucket/a/b",
		"postgres://me:SECRET@db.test:5433/ody?sslmode=require": "postgres://me@db.test:5433/ody",
		"postgresql://me:S@ECRET@db.test/ody":                   "postgresql://me@db.test/ody",
		"postgres:///ody?password=SECRET":                       "postgres:///ody",
	} {
		if d, err := Parse(spec); err != nil || d.String() != want {
			t.Errorf("%s: got %q, %v; want %q", spec, d, err, want)
		}
	}
}

func TestWrongDestinationsAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Symlink(".", "here"); err != nil {
		t.Fatal(err)
	}
	for specs, saying := range map[string]string{
		"out":                              `unknown destination "out": use jsonl:DIR`,
		"mysql://me:SECRET@db.test/ody":    `unknown destination "mysql"`,
		"password=SECRET":                  "unknown destination",
		"csv:":                             "needs a path",
		"s3://bucket/x":                    "jsonl:s3://",
		"csv:s3://":                        "bucket name",
		"csv:s3://key:SECRET@bucket":       "no keys",
		"csv:gs://key:SECRET@bucket":       "not by that URL",
		"sqlite:s3://bucket/x":             "not by that URL",
		"postgres://me:SECRET%@db.test/x":  "percent-encode",
		"postgres://me:1/SECRET@db.test/x": "percent-encode",
		"postgres://me:1?SECRET@db.test/x": "percent-encode",

		"jsonl:out csv:./here/out/":                               "same place",
		"jsonl:s3://bucket/x csv:s3://bucket//x/":                 "same place",
		"postgres://a:SECRET@db.test/x postgres://db.test:5432/x": "same place",
	} {
		_, err := ParseAll(strings.Fields(specs))
		if !errors.Is(err, sink.ErrSettings) || !strings.Contains(err.Error(), saying) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %v, want a refusal that says %q and shows no password", specs, err, saying)
		}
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
