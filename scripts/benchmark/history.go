package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"odysync/api/sandbox"
)

// onHistory times a command on a state that holds a workspace's threads, and then checks its output.
func onHistory(workspace sandbox.Options, check func(t *turn, held sandbox.Options) error, args ...string) job {
	return func(t *turn) (sample, error) {
		if _, err := t.fillState(workspace, history); err != nil {
			return sample{}, err
		}
		took, err := t.run(t.odysync, args...)
		if err != nil {
			return took, err
		}
		return took, check(t, t.scale(workspace))
	}
}

func publishHistory(workspace sandbox.Options, format string) reference {
	return reference{"its " + strings.ToUpper(format) + " publish", func(t *turn) (sample, error) {
		want, err := t.fillState(workspace, history)
		if err != nil {
			return sample{}, err
		}
		to, err := folder(format)(t)
		if err != nil {
			return sample{}, err
		}
		return t.deliver(to, want, "publish")
	}}
}

func wantMessages(held sandbox.Options) counts {
	return counts{"messages": held.Conversations * held.ThreadLength}
}

func workbook(workspace sandbox.Options) job {
	return onHistory(workspace, func(t *turn, held sandbox.Options) error {
		return wantMessages(held).check(func(string) (int, error) { return countSheet(t.path("book/latest/ody.xlsx"), "Messages") })
	}, "publish", "--to", "xlsx:book")
}

// libreOffice converts the rows of our own Messages sheet from CSV to a workbook.
func libreOffice(workspace sandbox.Options) reference {
	return reference{"LibreOffice", func(t *turn) (sample, error) {
		held := t.scale(workspace)
		// The first conversion also sets up LibreOffice's profile, which is not what is being timed.
		profile := "-env:UserInstallation=file://" + filepath.Join(t.dir, "libreoffice")
		rows, err := t.input("messages.csv", func(path string) error {
			if _, err := workbook(workspace)(t); err != nil {
				return err
			}
			if err := sheetToCSV(t.path("book/latest/ody.xlsx"), "Messages", path); err != nil {
				return err
			}
			_, err := t.run("soffice", profile, "--headless", "--terminate_after_init")
			return err
		})
		if err != nil {
			return sample{}, err
		}
		const commaQuoteUTF8 = "--infilter=CSV:44,34,76"
		took, err := t.run("soffice", profile, "--headless", commaQuoteUTF8, "--convert-to", "xlsx", rows)
		if err != nil {
			return took, err
		}
		return took, wantMessages(held).check(func(string) (int, error) { return countSheet(t.path("messages.xlsx"), "messages") })
	}}
}

// eachRow reads a sheet, its header included.
func eachRow(path, sheet string, use func(cells []string) error) error {
	book, err := excelize.OpenFile(path)
	if err != nil {
		return err
	}
	defer book.Close()
	rows, err := book.Rows(sheet)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		cells, err := rows.Columns()
		if err == nil {
			err = use(cells)
		}
		if err != nil {
			return err
		}
	}
	return rows.Error()
}

func countSheet(path, sheet string) (rows int, err error) {
	const header = 1
	err = eachRow(path, sheet, func([]string) error { rows++; return nil })
	return rows - header, err
}

func sheetToCSV(book, sheet, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := csv.NewWriter(file)
	err = eachRow(book, sheet, out.Write)
	out.Flush()
	return errors.Join(err, out.Error(), file.Close())
}

// someone returns the number of the newest contact, who has one conversation.
func (t *turn) someone(workspace sandbox.Options) string {
	people, holders := sandbox.New(t.scale(workspace)).People(), map[string]int{}
	for _, person := range people {
		for _, number := range person.Numbers {
			holders[number]++
		}
	}
	// A number that two contacts share would be refused.
	at := slices.IndexFunc(people, func(p sandbox.Person) bool { return len(p.Numbers) == 1 && holders[p.Numbers[0]] == 1 })
	return people[at].Numbers[0]
}

func extract(workspace sandbox.Options) job {
	return func(t *turn) (sample, error) {
		return onHistory(workspace, func(t *turn, held sandbox.Options) error {
			return counts{"messages": held.ThreadLength}.check(func(string) (int, error) { return countBubbles(t.path("person")) })
		}, "extract", "--person", t.someone(workspace), "person")(t)
	}
}

func forget(workspace sandbox.Options) job {
	return func(t *turn) (sample, error) {
		number := t.someone(workspace)
		return onHistory(workspace, func(t *turn, held sandbox.Options) error {
			if _, err := t.run(t.odysync, "publish"); err != nil {
				return err
			}
			left, err := os.ReadFile(t.path("export/latest/threads.jsonl"))
			if err != nil {
				return err
			}
			if threads := bytes.Count(left, []byte("\n")); threads != held.Conversations-1 || bytes.Contains(left, []byte(number)) {
				return fmt.Errorf("%d of %d threads are left, and want all but that of %s", threads, held.Conversations, number)
			}
			return nil
		}, "forget", "--person", number, "--yes")(t)
	}
}
