package folder

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"odysync/sink"
)

const (
	// FirstPage is the file of a site that a person opens. The top of the destination has the newest run's.
	FirstPage = "index.html"
	// pageList names a site's files in the form of sha256sum, since they are too many for the manifest.
	pageList = "pages.sha256"
	// ownPageMark is in every first page of ours.
	ownPageMark = `<meta name="generator" content="odysync">`
)

// Put stores a file under a name with slashes in it. Several calls may run at once.
type Put func(name string, data []byte) error

// Site is what a format reports once it has put a run's pages.
type Site struct {
	Top    []byte            // the first page, for the top of the destination
	PageOf map[string]string // the page at which each stream starts
}

// checkFirstPage keeps a run from replacing the first page of someone's own site.
func (s *Sink) checkFirstPage(ctx context.Context) error {
	if s.Format.Site == nil {
		return nil
	}
	page, err := s.Store.Read(ctx, FirstPage)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && !bytes.Contains(page, []byte(ownPageMark)):
		return sink.Refuse("its %s is not odysync's: move that away, or choose another folder", FirstPage)
	}
	return err
}

// putSite stores a run's pages and their list, none of which is compressed, since a browser could not open it.
// It returns the first page for the top, or nil if the format is no site.
func (s *Sink) putSite(ctx context.Context, p *sink.Publication) (top []byte, err error) {
	if s.Format.Site == nil {
		return nil, nil
	}
	run, sums := p.Manifest.Run+"/", map[string]string{}
	var reporting sync.Mutex
	site, err := s.Format.Site(ctx, p, func(name string, data []byte) error {
		sum := fmt.Sprintf("%x", sha256.Sum256(data))
		reporting.Lock()
		sums[run+name] = sum
		p.Written.Files++
		p.Written.Bytes += int64(len(data))
		reporting.Unlock()
		return s.putBytes(ctx, run+name, data)
	})
	if err != nil {
		return nil, err
	}
	for _, stream := range p.Streams {
		if page, has := site.PageOf[stream]; has {
			Describes(p.Manifest.Streams[stream])(Stored{Name: run + page, SHA256: sums[run+page]})
		}
	}
	done := func(list Stored) {
		p.Manifest.Pages = &sink.Pages{Files: len(sums), List: list.Name, SHA256: list.SHA256}
	}
	return site.Top, s.putFiles(ctx, p, []File{checksumFile(pageList, sums, done)})
}

// putFirstPage comes after the commit and before pruning, so the page at the top leads to a whole run.
func (s *Sink) putFirstPage(ctx context.Context, p *sink.Publication, top []byte) error {
	if top == nil && p.Last != nil && p.Last.Pages != nil { // another format has taken the folder over
		return s.Store.Remove(ctx, FirstPage)
	}
	if top == nil {
		return nil
	}
	p.Written.Open = strings.TrimRight(s.Where, "/") + "/" + FirstPage
	return s.putBytes(ctx, FirstPage, top)
}
