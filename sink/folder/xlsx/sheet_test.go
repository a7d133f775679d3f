package xlsx

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"

	"odysync/record"
	"odysync/record/history"
)

func TestWhatPassesALimitGoesOnElsewhere(t *testing.T) {
	texts := []string{"first", strings.Repeat("👍", 30) + strings.Repeat("x", 70), "third", "fourth", "fifth"}
	var messages []string
	for i, text := range texts {
		messages = append(messages, fmt.Sprintf(`{"id":%d,"body":%q,"createdAt":%d}`, i, text, 1772625600+i))
	}
	source := func(_ context.Context, stream string, visit func(history.Stored) error) error {
		if stream != record.Threads {
			return nil
		}
		return visit(history.Stored{Record: record.Record{ID: "t", JSON: []byte(`{"id":"t","thread":[` + strings.Join(messages, ",") + `]}`)}})
	}
	h, err := history.Read(t.Context(), source, history.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if err := write(t.Context(), &out, h, Options{TimeZone: time.UTC}, limits{rows: 4, links: 9, cellLength: 51}); err != nil {
		t.Fatal(err)
	}
	file, err := excelize.OpenReader(&out)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var got []string
	for _, sheet := range []string{"Messages", "Messages 2"} {
		rows, err := file.GetRows(sheet)
		if err != nil || len(rows) > 4 {
			t.Fatalf("%s has %d rows: %v", sheet, len(rows), err)
		}
		const textColumn = 5
		for _, row := range rows[1:] {
			got = append(got, row[textColumn]+strings.Join(row[len(rows[0])-1:], ""))
		}
	}
	if diff := cmp.Diff(texts, got); diff != "" {
		t.Error(diff)
	}
}

func TestACellIsCutByWhatExcelCounts(t *testing.T) {
	if diff := cmp.Diff([]string{"a👍", "👍b", "c"}, split("a👍👍bc", 3)); diff != "" {
		t.Error(diff)
	}
}
