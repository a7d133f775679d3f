package main

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
)

// countPublished counts the records in the file that the manifest names for a
// stream, and checks its change feed if it has one. locate gives a local path
// for a name in the destination.
func countPublished(stream string, locate func(name string) (string, error)) (int, error) {
	path, err := locate("manifest.json")
	if err != nil {
		return 0, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	var manifest struct {
		Streams map[string]struct {
			File, Changes           string
			Added, Changed, Deleted int
		}
	}
	if err := json.Unmarshal(text, &manifest); err != nil {
		return 0, err
	}
	count := func(name string) (int, error) {
		path, err := locate(name)
		if err != nil {
			return 0, err
		}
		return countRecords(path)
	}
	entry := manifest.Streams[stream]
	if entry.File == "" {
		return 0, errors.New("the manifest names no file")
	}
	if entry.Changes != "" {
		want := counts{"changes": entry.Added + entry.Changed + entry.Deleted}
		if err := want.check(func(string) (int, error) { return count(entry.Changes) }); err != nil {
			return 0, err
		}
	}
	return count(entry.File)
}

// countRecords reads a file by what its name ends in. One that says nothing is JSON lines.
func countRecords(path string) (int, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if filepath.Ext(path) == ".parquet" {
		return countParquet(file)
	}
	return countText(filepath.Base(path), file)
}

func countText(name string, text io.Reader) (n int, err error) {
	switch extension := filepath.Ext(name); extension {
	case ".gz":
		unpacked, err := gzip.NewReader(text)
		if err != nil {
			return 0, err
		}
		return countText(strings.TrimSuffix(name, extension), unpacked)
	case ".zst":
		unpacked, err := zstd.NewReader(text)
		if err != nil {
			return 0, err
		}
		defer unpacked.Close()
		return countText(strings.TrimSuffix(name, extension), unpacked)
	case ".csv":
		return countCSV(text)
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 1<<20), 64<<20)
	for lines.Scan() {
		n++
	}
	return n, lines.Err()
}

func countCSV(text io.Reader) (int, error) {
	rows := csv.NewReader(text)
	rows.ReuseRecord = true
	if _, err := rows.Read(); err != nil {
		return 0, fmt.Errorf("reading the header: %w", err)
	}
	for n := 0; ; n++ {
		if _, err := rows.Read(); errors.Is(err, io.EOF) {
			return n, nil
		} else if err != nil {
			return 0, err
		}
	}
}

func countParquet(file *os.File) (int, error) {
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	table, err := parquet.OpenFile(file, info.Size())
	if err != nil {
		return 0, err
	}
	return int(table.NumRows()), nil
}
