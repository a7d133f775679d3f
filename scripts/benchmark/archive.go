package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
)

// bubble opens each message on the archive's pages.
const bubble = `class="message`

// countBubbles counts the messages on the pages under a folder.
func countBubbles(dir string) (n int, err error) {
	err = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".html" {
			return err
		}
		page, err := os.ReadFile(path)
		n += bytes.Count(page, []byte(bubble))
		return err
	})
	return n, err
}
