package rows

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/xuri/excelize/v2"
)

func readWorkbook(path string, layout Layout, visit func(Row) error) error {
	if err := checkArchive(path); err != nil {
		return err
	}
	// Every part stays in memory: a temporary file would keep its ID numbers after a kill.
	book, err := excelize.OpenFile(path, excelize.Options{UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: maxUnpacked})
	if err != nil {
		return damagedWorkbook(err)
	}
	defer func() { _ = book.Close() }()
	if err := repairParts(book); err != nil {
		return err
	}
	if err := replaceLossyFormats(book, layout.AmountsAsShown); err != nil {
		return damagedWorkbook(err)
	}
	list, err := findList(book, layout)
	if err != nil {
		return err
	}
	list.header.InWorkbook = true
	return scanSheet(book, list.sheet, func(number int, cells []string, hidden bool) error {
		if number <= list.headerRow || blank(cells) {
			return nil
		}
		row := list.header.row(number, cells)
		if hidden {
			row.Err = ErrHidden
		}
		return visit(row)
	})
}

// ErrHidden is the fault of a row that is sound, but not to be seen in its sheet.
var ErrHidden = errors.New("is hidden or filtered out, so it may not be meant: show it or delete it")

func damagedWorkbook(cause error) error {
	if _, isSyntax := errors.AsType[*xml.SyntaxError](cause); isSyntax {
		cause = errors.New("its XML is broken") // the parser's own words may quote a cell
	}
	return fmt.Errorf("the file is damaged or is no .xlsx workbook (%w): save it again as .xlsx or CSV UTF-8", cause)
}

// checkArchive refuses a workbook that is oversized or fails a checksum, which excelize ignores.
func checkArchive(path string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return damagedWorkbook(err)
	}
	defer func() { _ = archive.Close() }()
	var room uint64 = maxUnpacked
	for _, part := range archive.File {
		if part.UncompressedSize64 > room {
			return fmt.Errorf("the workbook unpacks to over %d MB: save the sheet as CSV UTF-8, or split it", maxUnpacked>>20)
		}
		room -= part.UncompressedSize64
	}
	for _, part := range archive.File {
		content, err := fs.ReadFile(archive, strings.ReplaceAll(part.Name, `\`, "/"))
		if err != nil && !part.FileInfo().IsDir() {
			return damagedWorkbook(err)
		}
		if filledRows(content) > MaxRows+1 {
			return errTooManyRows
		}
	}
	return nil
}

// filledRows counts a sheet's rows that hold a value, without parsing it.
func filledRows(sheet []byte) (count int) {
	for row := range bytes.SplitSeq(sheet, []byte("</row>")) {
		if bytes.Contains(row, []byte("</v>")) || bytes.Contains(row, []byte("</is>")) {
			count++
		}
	}
	return count
}

// A sheetList is where in a workbook the list stands.
type sheetList struct {
	sheet     string
	header    *Header
	headerRow int
}

var errEnoughRows = errors.New("no more rows are needed")

// findList returns the one visible sheet that has a header.
func findList(book *excelize.File, layout Layout) (sheetList, error) {
	best := sheetList{header: layout.header(nil)}
	for _, sheet := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(sheet); !visible { // a name that it refuses is of no sheet that it can read
			continue
		}
		found := sheetList{header: layout.header(nil)}
		err := scanSheet(book, sheet, func(number int, cells []string, _ bool) error {
			if number > maxTitleRows {
				return errEnoughRows
			}
			switch h := layout.header(cells); {
			case layout.Headerless && !blank(cells):
				found = sheetList{sheet, h, 0}
			case h.fitsBetter(found.header):
				found = sheetList{sheet, h, number}
			}
			return nil
		})
		switch {
		case err != nil && !errors.Is(err, errEnoughRows):
			return best, err
		case found.sheet == "":
		case found.header.complete() && best.header.complete() && best.sheet != "":
			return best, fmt.Errorf("the sheets %q and %q both hold a list: hide or remove all but one", best.sheet, sheet)
		case found.header.fitsBetter(best.header):
			best = found
		}
	}
	if best.sheet == "" {
		return best, errEmpty
	}
	return best, best.header.check()
}

// scanSheet visits a sheet's rows, with the text that their cells show.
func scanSheet(book *excelize.File, sheet string, visit func(number int, cells []string, hidden bool) error) error {
	rows, err := book.Rows(sheet)
	if err != nil {
		return damagedWorkbook(err)
	}
	defer func() { _ = rows.Close() }()
	for number := 1; rows.Next(); number++ {
		cells, err := rows.Columns()
		if err != nil {
			return damagedWorkbook(err)
		}
		if err := visit(number, cells, rows.GetRowOpts().Hidden); err != nil {
			return err
		}
	}
	if err := rows.Error(); err != nil {
		return damagedWorkbook(err)
	}
	return nil
}
