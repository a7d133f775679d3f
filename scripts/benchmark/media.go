package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"odysync/api/sandbox"
	"odysync/record"
)

// download fetches the contacts and their files into a new state. Like its references, it writes each file once.
func download(workspace sandbox.Options) job {
	return func(t *turn) (sample, error) {
		s := t.serve(workspace)
		took, err := t.fetch(s, []string{sandbox.Contacts, record.Media}, "--state", "saved/odysync.db")
		if err != nil {
			return took, err
		}
		return took, s.checkFiles(t.path("saved"))
	}
}

// checkFiles requires each of the workspace's files, byte for byte, under any name in a folder.
func (s site) checkFiles(dir string) error {
	missing := map[string]bool{}
	for _, file := range s.Files() {
		missing[s.SHA256(file.Name)] = true
	}
	all := len(missing)
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		sum, err := checksum(path)
		delete(missing, sum)
		return err
	})
	if err == nil && (all == 0 || len(missing) > 0) {
		err = fmt.Errorf("%d of %d files were saved", all-len(missing), all)
	}
	return err
}

func checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

// wget downloads the same files one after another, from a list of their links.
func wget(workspace sandbox.Options) reference {
	return downloader("wget -i", workspace, "wget --quiet --no-proxy --directory-prefix saved --input-file links")
}

// curl does the least that saving a file by its checksum takes.
func curl(workspace sandbox.Options) reference {
	return downloader("curl, tee, sha256sum", workspace, `mkdir saved; curl --silent --fail --noproxy '*' "$(cat links)" | tee saved/file | sha256sum`)
}

func downloader(name string, workspace sandbox.Options, script string) reference {
	return reference{name, func(t *turn) (sample, error) {
		s := t.serve(workspace)
		links, err := s.links()
		if err != nil {
			return sample{}, err
		}
		if err := os.WriteFile(t.path("links"), []byte(strings.Join(links, "\n")), 0o600); err != nil {
			return sample{}, err
		}
		took, err := t.run("sh", "-c", script)
		if err != nil {
			return took, err
		}
		return took, s.checkFiles(t.path("saved"))
	}}
}

// links returns the signed links in the list of contacts, whatever its shape.
func (s site) links() ([]string, error) {
	links := map[string]bool{}
	err := s.eachContactsPage(func(page []byte) {
		tokens := json.NewDecoder(bytes.NewReader(page))
		for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
			if text, _ := token.(string); strings.Contains(text, sandbox.SignatureMark) {
				links[text] = true
			}
		}
	})
	return slices.Collect(maps.Keys(links)), err
}

// quietNight is a second night on which nothing has changed but the links' signatures.
func quietNight(workspace sandbox.Options) job {
	return func(t *turn) (sample, error) {
		s := t.serve(workspace)
		withMedia := append([]string{record.Media}, history...)
		if _, err := t.fetch(s, withMedia); err != nil {
			return sample{}, err
		}
		if err := s.checkFiles(t.work); err != nil {
			return sample{}, err
		}
		s.ResetCounters()
		took, err := t.export(s, withMedia)

		// Besides its pages, a sweep reads the first again and may ask for closed conversations.
		const extraRequests = 10
		held := t.scale(workspace)
		took.tallies = []tally{
			{"list requests", s.Requests(lists...), listPages(held) + extraRequests},
			{"thread requests", s.Requests(sandbox.Threads), (held.Conversations*3 + 99) / 100},
			{"downloads", len(s.FileRequests()), 0},
		}
		return took, err
	}
}
