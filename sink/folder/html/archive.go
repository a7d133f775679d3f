// Package html is the archive: a business's phone history as a small site that
// needs no server and no network.
//
// Its rules: every page reads without JavaScript, customers' text reaches a page only
// through html/template, and every link is relative, so the folder can be moved.
package html

import (
	"cmp"
	"context"
	"embed"
	"io"
	"io/fs"
	"time"

	"golang.org/x/sync/errgroup"

	"odysync/record/history"
	"odysync/sink"
	"odysync/sink/folder"
)

// filesAtOnce hides the wait for a disk or a bucket, and bounds the pages in memory.
const filesAtOnce = 32

//go:embed assets
var assets embed.FS

// Archive is a history, and how to present it.
type Archive struct {
	History *history.History
	Title   string         // "Phone history" if empty
	Facts   []sink.Fact    // what the first page says of the data
	Zone    *time.Location // nil means the machine's
	// Media leads from the archive's folder to the one that files' paths count from. It is empty or ends in a slash.
	Media string
	// CopyFile, if set, gives a file by the last part of its path, so that a transcript in one can be shown and searched.
	CopyFile func(w io.Writer, name string) error
}

// Write puts every file of the archive.
func (a Archive) Write(ctx context.Context, put folder.Put) error {
	_, err := a.write(ctx, put)
	return err
}

// site is an archive in the making. Only rendering and storing leave the calling goroutine.
type site struct {
	Archive
	clock  clock
	files  *errgroup.Group
	put    folder.Put
	ctx    context.Context // ends when a file fails
	search *searchIndex
	totals totals

	photos         map[string]string // by contact id
	ownPhones      map[string]phone
	conversations  []listed                 // newest first, once all are written
	conversationOf map[string]listed        // a contact's newest, by contact id
	callLinks      map[*history.Call]string // to its place in a conversation
}

// write returns the first page, too.
func (a Archive) write(ctx context.Context, put folder.Put) (first page, err error) {
	a.Title = cmp.Or(a.Title, "Phone history")
	s := &site{
		Archive: a, clock: newClock(a.Zone, a.History.OwnNumbers), put: put, totals: newTotals(),
		photos: map[string]string{}, ownPhones: map[string]phone{},
		conversationOf: map[string]listed{}, callLinks: map[*history.Call]string{},
	}
	s.files, s.ctx = errgroup.WithContext(ctx)
	s.files.SetLimit(filesAtOnce)
	s.search = newSearchIndex(s.addScript)

	first, err = s.addAll()
	// A file's failure comes first, since it is what cancels the reading.
	return first, cmp.Or(s.files.Wait(), err)
}

// addAll goes in this order because each step links to what the ones before it wrote.
func (s *site) addAll() (first page, err error) {
	contacts, err := s.readContacts()
	if err != nil {
		return page{}, err
	}
	if err := s.History.EachThread(s.ctx, s.addConversation); err != nil {
		return page{}, err
	}
	newest := s.addConversationList()
	s.addCallList()
	s.addContactList(contacts)
	s.search.finish()
	first = s.overview(newest)
	s.addPage(folder.FirstPage, first)
	return first, s.addAssets()
}

func (s *site) addAssets() error {
	names, err := fs.Glob(assets, "assets/*")
	for _, name := range names {
		s.addFile(name, func() ([]byte, error) { return assets.ReadFile(name) })
	}
	return err
}

// addFile makes and stores a file in the background.
func (s *site) addFile(name string, content func() ([]byte, error)) {
	s.files.Go(func() error {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		data, err := content()
		if err != nil {
			return err
		}
		return s.put(name, data)
	})
}
