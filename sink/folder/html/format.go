package html

import (
	"context"

	"odysync/record"
	"odysync/sink"
	"odysync/sink/folder"
)

// Format is the archive as a destination.
var Format = folder.Format{Extension: ".html", ShowsDeleted: true, IndexAsJSONL: true, Files: noFiles, Site: writeRun}

func noFiles(*sink.Publication) ([]folder.File, error) { return nil, nil }

// listOf names the page at which each stream starts.
var listOf = map[string]string{
	record.Contacts: "contacts.html", record.Calls: "calls.html",
	record.Conversations: "conversations.html", record.Threads: "conversations.html", record.Messages: "conversations.html",
}

func writeRun(ctx context.Context, p *sink.Publication, put folder.Put) (folder.Site, error) {
	h, err := p.History(ctx)
	if err != nil {
		return folder.Site{}, err
	}
	first, err := Archive{History: h, Facts: p.About(h), Zone: p.TimeZone(), Media: "../", CopyFile: p.CopyFile}.write(ctx, put)
	if err != nil {
		return folder.Site{}, err
	}
	// The top gets the first page itself, not a redirect, so that a bookmark always shows the newest run.
	first.Root = p.Manifest.Run + "/"
	top, err := first.render()
	return folder.Site{Top: top, PageOf: listOf}, err
}
