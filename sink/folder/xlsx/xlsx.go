// Package xlsx is the workbook that an office opens: contacts, messages and
// calls, with names beside numbers and times in the reader's zone.
//
// Its rules: no cell is a formula, and whatever passes one of Excel's limits
// goes on in another cell or sheet.
package xlsx

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/xuri/excelize/v2"

	"odysync/record"
	"odysync/record/history"
	"odysync/sink"
	"odysync/sink/folder"
)

// FileName is the workbook's name in its folder.
const FileName = "ody.xlsx"

// Format is the workbook as a destination.
var Format = folder.Format{Extension: ".xlsx", ShowsDeleted: true, IndexAsJSONL: true, Files: files}

func files(p *sink.Publication) ([]folder.File, error) {
	write := func(ctx context.Context, w io.Writer) error {
		h, err := p.History(ctx)
		if err != nil {
			return err
		}
		return Write(ctx, w, h, Options{About: p.About(h), TimeZone: p.TimeZone(), ToTop: "../"})
	}
	done := func(stored folder.Stored) {
		for _, stream := range p.Streams {
			if stream != record.Media {
				folder.Describes(p.Manifest.Streams[stream])(stored)
			}
		}
	}
	return []folder.File{{Name: FileName, Packed: true, Write: write, Done: done}}, nil
}

// Options are what a workbook needs beside the history.
type Options struct {
	About    []sink.Fact
	TimeZone *time.Location
	ToTop    string // leads from the workbook's folder to the one that has media/
}

// workbook is one being written.
type workbook struct {
	file   *excelize.File
	styles styles
	limits limits
	zone   *time.Location
	toTop  string
}

// Write writes a history as a workbook.
func Write(ctx context.Context, out io.Writer, h *history.History, o Options) error {
	return write(ctx, out, h, o, excelLimits)
}

func write(ctx context.Context, out io.Writer, h *history.History, o Options, l limits) (err error) {
	w := &workbook{file: excelize.NewFile(), limits: l, zone: o.TimeZone, toTop: o.ToTop}
	defer func() { err = errors.Join(err, w.file.Close()) }() // which removes its temporary files
	if w.styles, err = newStyles(w.file); err != nil {
		return err
	}
	if err := w.file.SetSheetName(w.file.GetSheetName(0), contactsSheet); err != nil {
		return err
	}
	for _, addSheet := range []func(context.Context, *history.History) error{w.addContacts, w.addMessages, w.addCalls} {
		if err := addSheet(ctx, h); err != nil {
			return err
		}
	}
	if err := w.addAbout(o.About); err != nil {
		return err
	}
	return w.file.Write(out)
}

func (w *workbook) newStream(name string, columns []column) (*excelize.StreamWriter, error) {
	if _, err := w.file.NewSheet(name); err != nil {
		return nil, err
	}
	stream, err := w.file.NewStreamWriter(name)
	// From the right, since excelize puts each width before those that it has, and Excel wants them in order.
	for i := len(columns); i > 0 && err == nil; i-- {
		err = stream.SetColWidth(i, i, columns[i-1].width)
	}
	return stream, err
}

func (w *workbook) addAbout(facts []sink.Fact) error {
	s, err := w.newSheet("About", []column{{"About", 24}, {"This workbook", 120}})
	if err != nil {
		return err
	}
	for _, fact := range append(facts,
		sink.Fact{Name: "Long texts", Text: "A text that is too long for one cell goes on in the last columns of its row."},
		sink.Fact{Name: "Full sheets", Text: "A sheet that is full goes on in another, such as Messages 2."},
		sink.Fact{Name: "Files", Text: "Links to pictures and recordings work as long as the folder named media stays where it is."},
	) {
		if err := s.add(fact.Name, fact.Text); err != nil {
			return err
		}
	}
	return s.end()
}
