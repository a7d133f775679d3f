package rows

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"strings"
)

// A workbook is an open .xlsx file. It is read here, and not with a spreadsheet
// library, because a list must not end silently at broken XML, nor leave ID
// numbers in a temporary file after a kill, nor take memory by the row.
type workbook struct {
	archive  *zip.Reader
	sheets   []sheet // those that are visible
	formats  []numberFormat
	from1904 bool

	// The shared strings stand end to end in a file that has no name.
	shared  *os.File
	offsets []uint32
	ahead   *bufio.Reader // they mostly stand in the order of their first use
	aheadAt uint32
}

type sheet struct{ name, part string }

func readWorkbook(file string, layout Layout, visit func(Row) error) error {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return damagedWorkbook(err)
	}
	defer func() { _ = archive.Close() }()
	if err := checkWorkbookSize(&archive.Reader); err != nil {
		return err
	}
	book := &workbook{archive: &archive.Reader, offsets: []uint32{0}}
	if book.shared, err = os.CreateTemp("", "odysync"); err != nil {
		return noRoom(err)
	}
	defer func() { _ = book.shared.Close() }()
	if err := os.Remove(book.shared.Name()); err != nil {
		return noRoom(err)
	}
	book.ahead = bufio.NewReader(io.NewSectionReader(book.shared, 0, math.MaxUint32))
	if err := book.readParts(); err != nil {
		return err
	}
	return book.readList(layout, visit)
}

func damagedWorkbook(cause error) error {
	if _, isSyntax := errors.AsType[*xml.SyntaxError](cause); isSyntax {
		cause = errors.New("its XML is broken") // the parser's own words may quote a cell
	}
	return fmt.Errorf("the file is damaged or is no .xlsx workbook (%w): save it again as .xlsx or CSV UTF-8", cause)
}

func noRoom(cause error) error {
	return fmt.Errorf("cannot unpack the workbook (%w): point TMPDIR at a folder with room", cause)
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
		if strings.HasPrefix(part.Name, "xl/worksheets/") && part.UncompressedSize64 > MaxRows && filledRows(part) > MaxRows+1 {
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

// each decodes a part's elements of one name, one at a time.
func each[T any](book *workbook, part, name string, visit func(*T) error) error {
	content, err := book.archive.Open(part)
	if err != nil {
		return damagedWorkbook(err)
	}
	defer func() { _ = content.Close() }()
	for decoder := xml.NewDecoder(content); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		var element *T
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == name {
			element = new(T)
			err = decoder.DecodeElement(element, &start)
		}
		if err != nil {
			return damagedWorkbook(err)
		}
		if element == nil {
			continue
		}
		if err := visit(element); err != nil {
			return err
		}
	}
}

type xmlRelationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

type xmlWorkbook struct {
	Properties struct {
		From1904 bool `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Sheets []struct {
		Name  string `xml:"name,attr"`
		State string `xml:"state,attr"`
		ID    string `xml:"id,attr"`
	} `xml:"sheets>sheet"`
}

func (b *workbook) readParts() error {
	parts := map[string]string{}
	err := each(b, "xl/_rels/workbook.xml.rels", "Relationship", func(r *xmlRelationship) error {
		part, absolute := strings.CutPrefix(r.Target, "/")
		if !absolute {
			part = path.Join("xl", part)
		}
		parts[r.ID] = part
		switch path.Base(r.Type) {
		case "sharedStrings":
			return b.readSharedStrings(part)
		case "styles":
			return each(b, part, "styleSheet", b.readStyles)
		}
		return nil
	})
	return cmp.Or(err, each(b, "xl/workbook.xml", "workbook", func(w *xmlWorkbook) error {
		b.from1904 = w.Properties.From1904
		for _, s := range w.Sheets {
			if s.State == "" || s.State == "visible" {
				b.sheets = append(b.sheets, sheet{s.Name, parts[s.ID]})
			}
		}
		return nil
	}))
}

func (b *workbook) readSharedStrings(part string) error {
	out := bufio.NewWriter(b.shared)
	err := each(b, part, "si", func(text *xmlText) error {
		written, _ := out.WriteString(text.String()) // Flush returns the error
		b.offsets = append(b.offsets, b.offsets[len(b.offsets)-1]+uint32(written))
		return nil
	})
	if err := out.Flush(); err != nil {
		return noRoom(err)
	}
	return err
}
