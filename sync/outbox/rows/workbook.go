package rows

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/sync/errgroup"
)

func readWorkbook(path string, layout Layout, visit func(Row) error) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return damagedWorkbook(err)
	}
	defer func() { _ = archive.Close() }()
	if err := checkWorkbookSize(&archive.Reader); err != nil {
		return err
	}
	// Parts over UnzipXMLSizeLimit stream from a temporary file, which keeps memory level.
	book, err := excelize.OpenFile(path, excelize.Options{UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: 1 << 20})
	if book != nil {
		defer func() { _ = book.Close() }()
	}
	if err != nil {
		return damagedWorkbook(err)
	}
	standardiseFormats(book)

	var work errgroup.Group
	work.Go(func() error { return checkXML(&archive.Reader, book) })
	work.Go(func() error { return readSheet(book, layout, visit) })
	return work.Wait()
}

func readSheet(book *excelize.File, layout Layout, visit func(Row) error) error {
	name, h, headerRow, err := findSheet(book, layout)
	if err != nil {
		return err
	}
	return scanSheet(book, name, excelize.TotalRows, func(number int, cells []string, hidden bool) error {
		switch {
		case number <= headerRow:
			return nil
		case hidden:
			return visit(Row{Number: number, Err: errors.New("is hidden or filtered out, so it may not be meant: show it or delete it")})
		}
		return visit(h.row(number, cells))
	})
}

func damagedWorkbook(cause error) error {
	return fmt.Errorf("the file is damaged or is no .xlsx workbook (%w): save it again as .xlsx or CSV UTF-8", cause)
}

var sheetPart = regexp.MustCompile(`(?i)^xl/(worksheets/[^/]+|sharedStrings)\.xml$`)

// checkXML finds broken XML, which excelize takes for the end of the sheet.
func checkXML(archive *zip.Reader, book *excelize.File) error {
	for _, part := range archive.File {
		if !sheetPart.MatchString(part.Name) {
			continue
		}
		content, err := part.Open()
		if err != nil {
			return damagedWorkbook(err)
		}
		decoder := xml.NewDecoder(content)
		for decoder.CharsetReader = book.CharsetReader; err == nil; {
			_, err = decoder.Token()
		}
		if _ = content.Close(); !errors.Is(err, io.EOF) {
			return damagedWorkbook(fmt.Errorf("%s is not sound XML", part.Name))
		}
	}
	return nil
}

// checkWorkbookSize refuses an oversized workbook without parsing any of it.
func checkWorkbookSize(archive *zip.Reader) error {
	var room uint64 = maxUnpacked
	for _, part := range archive.File {
		if part.UncompressedSize64 > room {
			return fmt.Errorf("the workbook unpacks to over %d MB: save the sheet as CSV UTF-8, or split it", maxUnpacked>>20)
		}
		room -= part.UncompressedSize64
	}
	for _, part := range archive.File {
		if sheetPart.MatchString(part.Name) && part.UncompressedSize64 > MaxRows && filledRows(part) > MaxRows+1 {
			return errTooManyRows
		}
	}
	return nil
}

// filledRows counts the rows of a sheet that hold a value. Damage is left for
// the real reader to report.
func filledRows(part *zip.File) (count int) {
	sheet, err := part.Open()
	if err != nil {
		return 0
	}
	defer func() { _ = sheet.Close() }()
	scanner := bufio.NewScanner(sheet)
	scanner.Buffer(make([]byte, 64<<10), maxRowBytes)
	scanner.Split(func(data []byte, _ bool) (int, []byte, error) {
		if row, rest, found := bytes.Cut(data, []byte("</row>")); found {
			return len(data) - len(rest), row, nil
		}
		return 0, nil, nil
	})
	for scanner.Scan() {
		if bytes.Contains(scanner.Bytes(), []byte("</v>")) || bytes.Contains(scanner.Bytes(), []byte("</is>")) {
			count++
		}
	}
	return count
}

var formatLiterals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|\\.`)

// standardiseFormats changes how cells are shown, in memory only: every date as
// YYYY-MM-DD, whatever its locale, and numbers with all their digits. Formats
// that add to a number, such as leading zeros, stay.
func standardiseFormats(book *excelize.File) {
	const scientific, dateAndTime, engineering, text = 11, 22, 48, 49
	date, dateErr := book.NewStyle(&excelize.Style{CustomNumFmt: new("yyyy-mm-dd")})
	moment, momentErr := book.NewStyle(&excelize.Style{CustomNumFmt: new("yyyy-mm-dd hh:mm:ss")})
	if dateErr != nil || momentErr != nil {
		return // dates stay as shown, and an ambiguous one is refused later
	}
	custom := map[int]string{}
	for _, format := range book.Styles.NumFmts.NumFmt {
		custom[format.NumFmtID] = strings.ToLower(formatLiterals.ReplaceAllString(format.FormatCode, ""))
	}
	styles := book.Styles.CellXfs.Xf
	for i, style := range styles {
		if style.NumFmtID == nil {
			continue
		}
		id := *style.NumFmtID
		code, isCustom := custom[id]
		switch {
		case strings.ContainsAny(code, "dy") && strings.Contains(code, "h"), !isCustom && id == dateAndTime:
			styles[i].NumFmtID = styles[moment].NumFmtID
		case strings.ContainsAny(code, "dy"), !isCustom && isBuiltInDate(id):
			styles[i].NumFmtID = styles[date].NumFmtID
		case code == "general", !isCustom && (id <= 4 || id == scientific || id == engineering || id == text):
			styles[i].NumFmtID = new(-1) // no such format, so the value is shown as stored
		}
	}
}

func isBuiltInDate(id int) bool {
	return 14 <= id && id <= 17 || 27 <= id && id <= 31 || id == 36 || 50 <= id && id <= 58
}

// findSheet returns the one visible sheet that has a header.
func findSheet(book *excelize.File, layout Layout) (name string, closest header, headerRow int, err error) {
	closest = layout.header(nil)
	for _, sheet := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(sheet); !visible {
			continue
		}
		err := scanSheet(book, sheet, maxTitleRows, func(number int, cells []string, _ bool) error {
			h := layout.header(cells)
			closest = closest.closer(h)
			switch {
			case len(h.missing) > 0, name == sheet:
			case name != "":
				return fmt.Errorf("the sheets %q and %q both hold a list: hide or remove all but one", name, sheet)
			default:
				name, headerRow = sheet, number
			}
			return nil
		})
		if err != nil {
			return "", closest, 0, err
		}
	}
	return name, closest, headerRow, closest.check()
}

// scanSheet visits the rows that are not blank, up to row last.
func scanSheet(book *excelize.File, name string, last int, visit func(number int, cells []string, hidden bool) error) error {
	sheet, err := book.Rows(name)
	if err != nil {
		return damagedWorkbook(err)
	}
	defer func() { _ = sheet.Close() }()
	for number := 1; number <= last && sheet.Next(); number++ {
		hidden := sheet.GetRowOpts().Hidden
		cells, err := sheet.Columns()
		if err != nil {
			return damagedWorkbook(err)
		}
		if blank(cells) {
			continue
		}
		if err := visit(number, cells, hidden); err != nil {
			return err
		}
	}
	if err := sheet.Error(); err != nil {
		return damagedWorkbook(err)
	}
	return nil
}
