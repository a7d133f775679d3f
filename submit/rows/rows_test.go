package rows

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can still choose another
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

var texts = Layout{Columns: []Column{{Name: "to", Required: true}, {Name: "body", Required: true}, {Name: "key"}}, Metadata: true}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func save(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "list")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// describe gives each row as "to|body|key", and each fault as its message.
func describe(path string) (got []string) {
	err := Read(path, texts, func(row Row) error {
		line := row.Cells["to"] + "|" + row.Cells["body"] + "|" + row.Cells["key"]
		if row.Metadata != nil {
			line += fmt.Sprint(row.Metadata)
		}
		if row.Err != nil {
			line = fmt.Sprintf("row %d: %v", row.Number, row.Err)
		}
		got = append(got, line)
		return nil
	})
	if err != nil {
		got = append(got, "file: "+err.Error())
	}
	return got
}

func xlsx(build func(book *excelize.File), table ...[]any) string {
	book := excelize.NewFile()
	for i, row := range table {
		must(0, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	if build != nil {
		build(book)
	}
	return must(book.WriteToBuffer()).String()
}

// rezip edits the XML inside a workbook, and the names of its parts.
func rezip(book, old, replacement string) string {
	var edited bytes.Buffer
	archive := zip.NewWriter(&edited)
	for _, part := range must(zip.NewReader(strings.NewReader(book), int64(len(book)))).File {
		content := string(must(io.ReadAll(must(part.Open()))))
		must(io.WriteString(must(archive.CreateHeader(&zip.FileHeader{Name: strings.ReplaceAll(part.Name, old, replacement)})), strings.ReplaceAll(content, old, replacement)))
	}
	must(0, archive.Close())
	return edited.String()
}

func styled(style excelize.Style) func(*excelize.File) {
	return func(book *excelize.File) {
		must(0, book.SetCellStyle("Sheet1", "B2", "B2", must(book.NewStyle(&style))))
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	head, born := []any{"to", "body"}, time.Date(1990, 4, 3, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct{ name, file, want string }{
		{"byte-order mark", "\ufeffto,body\n1,hi\n", "1|hi|"},
		{"title with a quote", "\"Spring list\nsep=;\n\nto;body\n1;a, b", "1|a, b|"},
		{"space before quote", "to, body\n1, \"a, b\"\n", "1|a, b|"},
		{"quote inside a cell", "to,body\n1,a 5\" nail\n2,\"b\"\n", "1|a 5\" nail|\n2|b|"},
		{"empty cell in TSV", "key\tx\tto\tbody\nk\t\t1\thi\n", "1|hi|k"},
		{"heading on two lines", "to,\"a\nnote\",body\n1,,hi\n", "1|hi|"},
		{"spare separator", "to,body\n1,hi,\n", "1|hi|"},
		{"short row", "to,body,key\n1,hi\n", "1|hi|"},
		{"decomposed accent", "to,body\n1,Zoe\u0308\n", "1|Zoë|"},
		{"metadata", "to,body,metadata.crmId,METADATA.PLAN,metadata.x\n1,hi,7,gold,\n", "1|hi|map[crmId:7 plan:gold]"},
		{"JSON values", `{"To":9007199254740993,"body":"hi","key":null,"x":[1],"metadata":{"a":true}}`, "9007199254740993|hi|map[a:true]"},
		{"long number", xlsx(styled(excelize.Style{NumFmt: 11}), head, []any{2348031234567, 2348031234567}), "2348031234567|2348031234567|"},
		{"padded number", xlsx(styled(excelize.Style{CustomNumFmt: new("00000000000")}), head, []any{1, 1234567890}), "1|01234567890|"},
		{"built-in date", xlsx(styled(excelize.Style{NumFmt: 14}), head, []any{1, born}), "1|1990-04-03|"},
		{"date and time", xlsx(styled(excelize.Style{NumFmt: 22}), head, []any{1, born.Add(90 * time.Minute)}), "1|1990-04-03 01:30:00|"},
		{"plus format", xlsx(styled(excelize.Style{CustomNumFmt: new(`\+0`)}), head, []any{1, 2348031234567}), "1|+2348031234567|"},
		{"grouped format", xlsx(styled(excelize.Style{CustomNumFmt: new(`0000\ 000\ 0000`)}), head, []any{1, 8031234567}), "1|0803 123 4567|"},
		{"prefix format", xlsx(styled(excelize.Style{CustomNumFmt: new(`"Day-"000`)}), head, []any{1, 42}), "1|Day-042|"},
		{"percent", xlsx(styled(excelize.Style{NumFmt: 9}), head, []any{1, 0.07}), "1|7%|"},
		{"16 digits", xlsx(nil, head, []any{1, 1234567890123450}), "1|1.23456789012345E+15|"},
		{"1904 dates", xlsx(func(b *excelize.File) {
			must(0, b.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}))
			styled(excelize.Style{NumFmt: 14})(b)
		}, head, []any{1, 31504}), "1|1990-04-03|"},
		{"escaped return", rezip(xlsx(nil, head, []any{1, "a?b"}), "a?b", "a_x000D_\nb"), "1|a\nb|"},
		{"several fonts", xlsx(func(b *excelize.File) {
			must(0, b.SetCellRichText("Sheet1", "B2", []excelize.RichTextRun{{Text: "Hi "}, {Text: "Bo", Font: &excelize.Font{Bold: true}}}))
		}, head, []any{1}), "1|Hi Bo|"},
		{"prefix before General", xlsx(styled(excelize.Style{CustomNumFmt: new(`"+91"General`)}), head, []any{1, 9845012345}), "1|+919845012345|"},
		{"prefix before text", xlsx(styled(excelize.Style{CustomNumFmt: new(`"+91"@`)}), head, []any{1, 9845012345}), "1|+919845012345|"},
		{"unit after General", xlsx(styled(excelize.Style{CustomNumFmt: new(`General" kg"`)}), head, []any{1, 2.5}), "1|2.5 kg|"},
		{"money", xlsx(styled(excelize.Style{CustomNumFmt: new(`"$"#,##0.00`)}), head, []any{1, 1250.5}), "1|1250.5|"},
		{"escaped emoji", rezip(xlsx(nil, head, []any{1, "a?b"}), "a?b", "a_xD83C__xDF89_"), "1|a🎉|"},
		{"parts with other names", rezip(rezip(xlsx(nil, head, []any{1, "a"}), "workbook.xml", "workbook7.xml"), "sharedStrings.xml", "SharedStrings.xml"), "1|a|"},
		{"a formula that gives 0", rezip(xlsx(nil, head, []any{1, 0}), "<v>0</v></c></row></sheetData>", "<f>1-1</f><v>0</v></c></row></sheetData>"), "1|0|"},
		{"a phone number in a long text", "to,body\n1,\"Questions?\nCall us, 512-555-0100\"", "1|Questions?\nCall us, 512-555-0100|"},
		{"a price before an address", "to,body,key\n1,Pay $20,123 Main St", "1|Pay $20|123 Main St"},
		{"local date", xlsx(styled(excelize.Style{CustomNumFmt: new("dd/mm/yy")}), head, []any{1, born}), "1|1990-04-03|"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := strings.Join(describe(save(t, c.file)), "\n"); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAmountsAsShown(t *testing.T) {
	layout := Layout{Columns: texts.Columns, AmountsAsShown: true}
	for _, c := range []struct {
		style excelize.Style
		want  string
	}{
		{excelize.Style{CustomNumFmt: new(`"$"#,##0.00`)}, "$1,250.50"},
		{excelize.Style{NumFmt: 2}, "1250.50"},
		{excelize.Style{NumFmt: 44}, "1,250.50"},
	} {
		var got string
		err := Read(save(t, xlsx(styled(c.style), []any{"to", "body"}, []any{1, 1250.5})), layout, func(row Row) error {
			got = row.Cells["body"]
			return row.Err
		})
		expect(t, "1250.5", c.want, got, err)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	table := [][]any{{"to", "body"}, {1, "a"}, {}, {2, "b"}}
	for _, c := range []struct{ name, file, want string }{
		{"empty", " \n", "file: the file is empty"},
		{"no header", "to,text\n1,hi\n", "file: no column is named body"},
		{"column twice", "to,body,Body\n", "file: two columns are named body"},
		{"unquoted comma", "title\nto,body\n\n1,Hi, Bo\n", "row 4: has 3 cells"},
		{"comma before a gap", "to,body,key\n1,Hi, Bo,\n", "row 2: has 4 cells"},
		{"comma in a gap", "to,body,key\n1,Hi, Bo\n2,Hi\n", "row 2: may have a text that its comma has split"},
		{"comma under nothing", "to,body,\n1,Hi, Bo\n", "row 2: has 3 cells"},
		{"open quote", "to,body\n1,\"hi\n2,there\n", "row 2: a quote is never closed"},
		{"text after a quote", "to\tbody\n1\t\"Hi\" there\n", "row 2: a quote is never closed"},
		{"code page", "to,body\n1,caf\xe9\n", "row 2: body is not UTF-8"},
		{"bare UTF-16", "t\x00o\x00,\x00", "UTF-16 without a byte-order mark"},
		{"formula error", "to,body\n1,#N/A\n", "row 2: body is the spreadsheet error"},
		{"control character", "to,body\n1,\x1b[32mhi\n", "row 2: body holds the control character U+001B"},
		{"empty cell", "to,body\n1, \n", "row 2: body is empty"},
		{"endless line", "to,body\n1," + strings.Repeat("a", maxRowBytes), "over 1 MB"},
		{"endless quote", "to,body\n1,\"" + strings.Repeat("a\n", maxRowBytes), "over 1 MB"},
		{"JSON array", `[{"to":1}]`, "one JSON array"},
		{"JSON cut short", "{\"to\":1,\"body\":\"a\"}\n{\"to\":2,\"bo", "row 2: is not one whole JSON object"},
		{"JSON key twice", `{"to":1,"body":"a","TO":2}`, "row 1: two columns are named to"},
		{"JSON without a key", `{"to":1}`, `row 1: has no "body"`},
		{"JSON list", `{"to":[1,2],"body":"a"}`, "row 1: to is a list"},
		{"old workbook", "\xd0\xcf\x11\xe0....", "old .xls"},
		{"half a workbook", xlsx(nil, table...)[:900], "damaged"},
		{"broken XML", rezip(xlsx(nil, table...), `<row r="4">`, `& <row r="4">`), "its XML is broken"},
		{"no result", xlsx(func(b *excelize.File) { must(0, b.SetCellFormula("Sheet1", "B2", "A2")) }, table[0], []any{1}), "row 2: body is"},
		{"a 0 for a result", rezip(xlsx(func(b *excelize.File) {
			must(0, b.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: new(true)}))
		}, table[0], []any{1, 77}), "<v>77</v>", "<f>A2</f><v>0</v>"), "row 2: body is a formula that was never calculated"},
		{"a wrong checksum", strings.Replace(rezip(xlsx(nil, table[0], []any{5125550100, "a"}), "?", "?"), "5125550100", "5125550101", 1), "checksum"},
		{"an error in Dutch", "to,body\n1,#WAARDE!\n", "row 2: body is the spreadsheet error"},
		{"an error in LibreOffice", "to,body\n1,Err:508\n", "row 2: body is the spreadsheet error"},
		{"a split amount", "to,body,note\n1,You owe €2,400 by May\n", "row 2: may have a text that its comma has split"},
		{"a split number", "to,body,note\n1,You have 2,400\n2,You have 9\n", "row 2: may have a text that its comma has split"},
		{"swallowed rows", "to;body\n5125550100;\"Hi\n5125550101;A 5\"\n", "row 2: a quote is never closed"},
		{"swallowed rows, text first", "body,to\n\"Hi,5125550100\nA 5\",5125550101\n", "runs on to line 3"},
		{"filtered row", xlsx(func(b *excelize.File) { must(0, b.SetRowVisible("Sheet1", 4, false)) }, table...), "1|a|\nrow 4: is hidden"},
		{"two lists", xlsx(func(b *excelize.File) { must(0, b.CopySheet(0, must(b.NewSheet("May")))) }, table...), `"Sheet1" and "May"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := strings.Join(describe(save(t, c.file)), "\n"); !strings.Contains(got, c.want) {
				t.Errorf("got %.200q, want %q", got, c.want)
			}
		})
	}
}

func TestOversizedFilesAreRefusedBeforeAnyRow(t *testing.T) {
	var bomb, long bytes.Buffer
	archive := zip.NewWriter(&bomb)
	must(archive.CreateRaw(&zip.FileHeader{Name: "xl/sharedStrings.xml", UncompressedSize64: maxUnpacked + 1}))
	must(0, archive.Close())
	archive = zip.NewWriter(&long)
	sheet := must(archive.CreateHeader(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml"}))
	must(sheet.Write(bytes.Repeat([]byte("<row><c><v>1</v></c></row>"), MaxRows+2)))
	must(0, archive.Close())

	for _, c := range []struct{ file, want string }{
		{"to,body\n" + strings.Repeat("1,a\n", MaxRows+1), "over 1,000,000 rows"},
		{long.String(), "over 1,000,000 rows"},
		{bomb.String(), "unpacks to over 512 MB"},
	} {
		err := Read(save(t, c.file), texts, func(Row) error { return errors.New("a row was visited") })
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	if got := describe(save(t, "to,body\n1,a"+strings.Repeat("\n", MaxRows+1))); !cmp.Equal(got, []string{"1|a|"}) {
		t.Errorf("blank lines counted as rows: %q", got)
	}
}

func TestEveryWayOfSavingGivesTheSameRows(t *testing.T) {
	cell := rapid.StringMatching(`[a-z"é😀,;|=]([a-z ,;|\t\n"'é語]{0,12}[a-z"語,])?`)
	rapid.Check(t, func(rt *rapid.T) {
		order := rapid.Permutation([]int{0, 1, 2, 3}).Draw(rt, "columns")
		arrange := func(cells ...string) []string {
			return []string{cells[order[0]], cells[order[1]], cells[order[2]], cells[order[3]]}
		}
		table := [][]string{arrange(pick(rt, "to", "TO", " To "), pick(rt, "body", "Body:"), pick(rt, "key", "KEY "), "notes")}
		var want []string
		for _, row := range rapid.SliceOfN(rapid.SliceOfN(cell, 4, 4), 1, 6).Draw(rt, "rows") {
			want = append(want, strings.Join(row[:3], "|"))
			table = append(table, arrange(row...))
		}
		if diff := cmp.Diff(want, describe(save(t, render(rt, table)))); diff != "" {
			rt.Fatal(diff)
		}
	})
}

func TestANumberFormatLosesNoDigit(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		number := rapid.Int64Range(1e9, 1e14).Draw(rt, "number")
		format := pick(rt, "General", "0", "@", "#", `\+0`, `000\-000\-0000`, `[<=9999999]###\-####;\(###\)\ ###\-####`, "#,##0")
		got := describe(save(t, xlsx(styled(excelize.Style{CustomNumFmt: &format}), []any{"body", "to"}, []any{"a", number})))
		if digits := regexp.MustCompile(`\D`).ReplaceAllString(got[0], ""); digits != fmt.Sprint(number) {
			rt.Fatalf("%d as %s gave %q", number, format, got)
		}
	})
}

func pick(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

func render(t *rapid.T, table [][]string) string {
	var text strings.Builder
	switch format := pick(t, ",", ";", "\t", "|", "jsonl", "xlsx"); format {
	case "xlsx":
		return xlsx(func(book *excelize.File) {
			for i, row := range table {
				must(0, book.SetSheetRow("Sheet1", fmt.Sprint("B", 2*i+3), &row))
			}
		}, []any{"A title"})
	case "jsonl":
		for _, row := range table[1:] {
			object := map[string]string{}
			for i, heading := range table[0] {
				object[heading] = row[i]
			}
			text.WriteString(string(must(json.Marshal(object))) + pick(t, "\n", "\n\n", "\n  \n"))
		}
	default:
		text.WriteString(pick(t, "", "Customers, May\n\n", "# exported\n"))
		writer := csv.NewWriter(&text)
		writer.Comma = rune(format[0])
		for _, row := range table {
			must(0, writer.WriteAll([][]string{row}))
			text.WriteString(pick(t, "", "\n", "  \n", format+format+"\n"))
		}
	}
	saved := strings.ReplaceAll(text.String(), "\n", pick(t, "\n", "\r\n", "\r"))
	switch pick(t, "utf-8", "bom", "utf-16le", "utf-16be") {
	case "bom":
		return "\ufeff" + saved
	case "utf-16le":
		return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(saved))
	case "utf-16be":
		return must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(saved))
	}
	return saved
}

// FuzzSheet reaches past the zip file's checksums.
func FuzzSheet(f *testing.F) {
	book := xlsx(styled(excelize.Style{CustomNumFmt: new("FORMAT")}), []any{"to", "body"}, []any{1, 2})
	f.Add(`<row r="3"><c t="s"><v>0</v></c><c r="B3" s="1"><v>1e3</v></c></row>`, `\+00#`)
	f.Add(`<row><c t="inlineStr"><is><r><t>_x0041_</t></r></is></c><c s="1"><f/><v>32966.5</v></c></row>`, "d/m/y h")
	f.Fuzz(func(t *testing.T, rows, format string) {
		checkRows(t, rezip(rezip(book, "</sheetData>", rows+"</sheetData>"), "FORMAT", format))
	})
}

func FuzzRead(f *testing.F) {
	f.Add("to,body,key\r\n+15125550123,\"a\nb\",k\n1,5\" x\n")
	f.Add("title\nto\tbody\tmetadata.a\n1\t3/4/1990\tb")
	f.Add(`{"to":1,"body":"\u00e9","metadata":{"a":1}}`)
	f.Add("\xff\xfet\x00o\x00;\x00b\x00o\x00d\x00y\x00\n\x001\x00;\x00a\x00")
	f.Add(xlsx(nil, []any{"to", "body"}, []any{1, "a"}))
	f.Fuzz(checkRows)
}

// checkRows holds for any file at all.
func checkRows(t *testing.T, content string) {
	last := 0
	_ = Read(save(t, content), texts, func(row Row) error {
		if row.Number <= last {
			t.Errorf("row %d follows row %d", row.Number, last)
		}
		last = row.Number
		for _, name := range []string{"to", "body"} {
			if text := row.Cells[name]; row.Err == nil && (text == "" || !utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00")) {
				t.Errorf("row %d passed with %s = %q", row.Number, name, text)
			}
		}
		if number, err := Phone(row.Cells["to"], "US"); err == nil && strings.Trim(number, "0123456789") != "+" {
			t.Errorf("%q is not E.164", number)
		}
		_, _ = birthDate(row.Cells["body"], "")
		return nil
	})
}
