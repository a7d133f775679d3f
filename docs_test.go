package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock    = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	markdownLink = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func prose(t *testing.T, page string) string { return codeBlock.ReplaceAllString(read(t, page), "") }

// anchors are those that GitHub gives to a page's headings.
func anchors(t *testing.T, page string) (all []string) {
	for _, title := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		all = append(all, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
	}
	return all
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	t.Parallel()
	top, _ := filepath.Glob("*.md")
	manual, _ := filepath.Glob("docs/*.md")
	linked := map[string]bool{}
	for _, page := range slices.Concat(top, manual) {
		for _, link := range markdownLink.FindAllStringSubmatch(prose(t, page), -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
				linked[target] = true
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link[1], err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s, but there is no such heading", page, link[1])
			}
		}
	}
	if len(manual) == 0 {
		t.Error("found no page under docs")
	}
	for _, page := range manual {
		if !linked[page] {
			t.Errorf("no page links to %s", page)
		}
	}
}

func TestContributingListsEveryFuzzTarget(t *testing.T) {
	t.Parallel()
	guide, target := read(t, "CONTRIBUTING.md"), regexp.MustCompile(`(?m)^func (Fuzz\w+)`)
	var found int
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		for _, name := range target.FindAllStringSubmatch(read(t, path), -1) {
			found++
			if command := "go test ./" + filepath.ToSlash(filepath.Dir(path)) + " -fuzz " + name[1] + "\n"; !strings.Contains(guide, command) {
				t.Errorf("CONTRIBUTING.md lacks %s", command)
			}
		}
		return nil
	})
	if listed := strings.Count(guide, " -fuzz "); err != nil || listed != found {
		t.Errorf("CONTRIBUTING.md lists %d fuzz targets, and there are %d: %v", listed, found, err)
	}
}
