package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"odysync/api/sandbox"
	"odysync/internal/browser"
	"odysync/internal/osfile"

	"github.com/chromedp/chromedp"
)

// archive publishes the archive, and keeps the first for the workloads that browse it.
func archive(workspace sandbox.Options) job {
	return onHistory(workspace, func(t *turn, held sandbox.Options) error {
		if err := wantMessages(held).check(func(string) (int, error) { return countBubbles(t.path("archive")) }); err != nil {
			return err
		}
		_, err := t.input("archive", func(path string) error { return os.Rename(t.path("archive"), path) })
		return err
	}, "publish", "--to", "html:archive")
}

// openArchive times a new Chromium from the request for the first page until that has loaded.
func openArchive(workspace sandbox.Options) job {
	return browse(workspace, func(tab context.Context, opening time.Duration) (time.Duration, error) {
		listed, err := chromedp.Run(tab, chromedp.Evaluate[int](`document.querySelectorAll("#list a.row").length`))
		if err == nil && listed == 0 {
			err = errors.New("the first page lists no conversation")
		}
		return opening, err
	})
}

// searchArchive times the first search on the first page, until the page has said what it found.
func searchArchive(workspace sandbox.Options, query string, wantHits bool) job {
	return browse(workspace, func(tab context.Context, _ time.Duration) (time.Duration, error) {
		began := time.Now()
		hits, err := browser.Search(tab, query)
		if err == nil && (len(hits) > 0) != wantHits {
			err = fmt.Errorf("a search for %q found %d hits", query, len(hits))
		}
		return time.Since(began), err
	})
}

func browse(workspace sandbox.Options, use func(tab context.Context, opening time.Duration) (time.Duration, error)) job {
	return func(t *turn) (sample, error) {
		dir, err := t.input("archive", func(string) error {
			_, err := archive(workspace)(t)
			return err
		})
		if err != nil {
			return sample{}, err
		}
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
		defer cancel()
		tab, stop, err := browser.Start(ctx, "chromium")
		if err != nil {
			return sample{}, err
		}
		defer stop()
		began := time.Now()
		if err := chromedp.Do(tab, chromedp.Navigate(osfile.URL(filepath.Join(dir, "index.html")))); err != nil {
			return sample{}, err
		}
		took, err := use(tab, time.Since(began))
		return sample{wall: took}, err
	}
}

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
