package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/xuri/excelize/v2"

	"odysync/api/sandbox"
)

// send submits a list of texts, with the ledger synced as always.
func send(rows int) job {
	return func(t *turn) (sample, error) {
		s := t.serve(sandbox.Options{Latency: latency})
		took, err := t.send(s, rows, ".csv", "--yes", "--concurrency", strconv.Itoa(concurrency))
		if err != nil {
			return took, err
		}
		return took, counts{"texts": t.sized(rows)}.check(func(string) (int, error) { return len(s.Deliveries()), nil })
	}
}

// plan reads and checks a list of texts without submitting any.
func plan(rows int, extension string) job {
	return func(t *turn) (sample, error) {
		took, err := t.send(t.serve(sandbox.Options{}), rows, extension, "--dry-run")
		if err != nil {
			return took, err
		}
		return took, counts{"planned rows": t.sized(rows)}.check(func(string) (int, error) { return countRecords(t.path("stdout")) })
	}
}

func (t *turn) send(s site, rows int, extension string, flags ...string) (sample, error) {
	rows = t.sized(rows)
	write := map[string]func(string, int) error{".csv": writeCSV, ".xlsx": writeXLSX}[extension]
	file, err := t.input(fmt.Sprint("texts-", rows, extension), func(path string) error { return write(path, rows) })
	if err != nil {
		return sample{}, err
	}
	return t.run(t.odysync, append([]string{"send", file, "--ody-url", s.origin, "--batch", "new-number"}, flags...)...)
}

// textRow is the header for 0, and otherwise a text to a recipient of its own.
func textRow(n int) (to, body string) {
	if n == 0 {
		return "to", "body"
	}
	return fmt.Sprint("+1512", 2_000_000+n), fmt.Sprintf("Hello, customer %d! From Monday our number is (512) 555-0100. À bientôt.", n)
}

func writeCSV(path string, rows int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	table := make([][]string, rows+1)
	for n := range table {
		to, body := textRow(n)
		table[n] = []string{to, body}
	}
	return errors.Join(csv.NewWriter(file).WriteAll(table), file.Close())
}

// writeXLSX sets cell by cell, which puts the texts in the table of shared
// strings as Excel does. A stream writer would inline them, and be easier to read.
func writeXLSX(path string, rows int) error {
	book := excelize.NewFile()
	defer book.Close()
	for n := range rows + 1 {
		to, body := textRow(n)
		if err := book.SetSheetRow("Sheet1", fmt.Sprint("A", n+1), &[]string{to, body}); err != nil {
			return err
		}
	}
	return book.SaveAs(path)
}
