package erasure

import (
	"context"
	"slices"
	"strings"

	"odysync/record"
	"odysync/record/history"
)

// planFiles takes out of the index of files each link that the other edits take out of a record.
func (p *Plan) planFiles(ctx context.Context) error {
	theirs, others := map[string]bool{}, map[string]bool{}
	linksLeft := map[[2]string][]record.Link{}
	err := p.source(ctx, record.Media, func(stored history.Stored) error {
		file, err := record.ParseFile(stored.JSON)
		if err != nil {
			return err
		}
		left, edited := p.Edits[file.Stream][file.Record]
		if !edited {
			others[file.SHA256] = true
			return nil
		}
		from := [2]string{file.Stream, file.Record}
		if _, known := linksLeft[from]; !known {
			linksLeft[from], _ = p.reader.Links(file.Stream, left)
		}
		item, stays := itemOf(file, linksLeft[from])
		if !stays {
			theirs[file.SHA256] = true
			p.remove(record.Media, stored.Record)
			return nil
		}
		others[file.SHA256] = true
		if item != file.Item {
			file.Item = item
			p.Edits[record.Media][stored.ID] = file.JSON()
		}
		return nil
	})
	delete(theirs, "") // never saved
	for sum := range theirs {
		if others[sum] {
			p.Counts.SharedFiles++
		} else {
			p.Counts.Files++
		}
	}
	return err
}

// itemOf finds a file's place among the links that are left in its record.
func itemOf(file record.File, links []record.Link) (item string, found bool) {
	isSameLink := func(l record.Link) bool { return l.Field == file.Field && record.Unsigned(l.URL) == file.URL }
	at := slices.IndexFunc(links, func(l record.Link) bool { return l.Item == file.Item && (file.Item != "" || isSameLink(l)) })
	// A message with no id goes by a digest, which changes as the person leaves its recipients.
	if at < 0 && strings.HasPrefix(file.Item, record.DigestPrefix) {
		at = slices.IndexFunc(links, isSameLink)
	}
	if at < 0 {
		return "", false
	}
	return links[at].Item, true
}
