package cli

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
	"odysync/checkpoint"
	"odysync/record"
	"odysync/sink"
)

// files is what the nights know of the workspace's files, by their names in the sandbox.
type files struct {
	broken      map[string]int  // nights until each is mended
	saved       map[string]bool // by the last publish
	missed      map[string]int  // runs that could have saved each
	hasProblems bool            // in the last publish
	verified    map[string]bool // a name and a path whose bytes have been read
}

// breakFiles sometimes spoils a file that the export has yet to save, for a few nights.
func (n *nights) breakFiles() {
	for name := range n.files.broken {
		if n.files.broken[name]--; n.files.broken[name] == 0 {
			n.MendFile(name)
		}
	}
	unsaved := slices.DeleteFunc(slices.Clone(n.history.now().files), func(f sandbox.File) bool { return n.files.saved[f.Name] })
	if len(unsaved) > 0 && n.chance(30) {
		name := oneOf(n.random, unsaved...).Name
		n.files.broken[name] = 1 + n.random.IntN(3)
		n.BreakFile(name, oneOf(n.random, sandbox.NotFound, sandbox.Forbidden, sandbox.HalfBody, sandbox.HTMLPage, sandbox.Unavailable))
	}
}

// checkDownloads follows every run.
func (n *nights) checkDownloads() {
	for _, request := range n.FileRequests() {
		// A contact's picture has a second link in their conversation, which may come on a later night.
		again := n.files.saved[request.Name] && path.Ext(request.Name) != ".png"
		if request.Authorization != "" || request.Name == sandbox.Decoy || again {
			n.fail("the host of the files saw %+v (saved before: %t)", request, again)
		}
	}
	if n.said(sandbox.SignatureMark) {
		n.fail("a link's signature is in the output")
	}
}

func (n *nights) checkMedia(entry *sink.Entry, finished bool) {
	saved, problems := n.readIndex(entry)
	// The records have been held against the truth, so their links are the ones that count.
	for _, file := range n.history.now().files {
		switch {
		case saved[file.Name] || !strings.Contains(n.held[file.Stream][file.Record], file.Name):
		case n.files.saved[file.Name]:
			n.fail("the file %+v has been lost", file)
		case entry.Coverage == checkpoint.Complete:
			n.fail("media is complete, but lacks %+v", file)
		case finished && problems[file.Name] == "":
			n.fail("the index gives no cause for the lack of %+v", file)
		case n.hadRoomToSpare(finished) && !n.cannotBeHad(file):
			// A passing fault, such as a sign-in page, may cost a file one run, and by bad luck two.
			if n.files.missed[file.Name]++; n.files.missed[file.Name] > 2 {
				n.fail("the file %+v is there to be had, but: %s", file, problems[file.Name])
			}
		}
	}
	n.files.saved, n.files.hasProblems = saved, len(problems) > 0
	if entry.Coverage != checkpoint.Complete {
		n.checkReason(record.Media, entry.Reason, finished)
	}
}

// cannotBeHad is whether a file is broken, or Ody no longer shows the record that would renew its link.
func (n *nights) cannotBeHad(file sandbox.File) bool {
	messages := n.history.now().conversations[file.Record].Messages
	at := slices.IndexFunc(messages, func(m sandbox.Message) bool { return m.ID == file.Message })
	return n.files.broken[file.Name] > 0 ||
		file.Stream == calls && n.isOutOfView(file.Record) ||
		n.scenario.capsForGood() && at >= 0 && at < len(messages)-n.scenario.ThreadCap
}

// readIndex checks each saved file's bytes, and returns the others' problems.
func (n *nights) readIndex(entry *sink.Entry) (saved map[string]bool, problems map[string]string) {
	saved, problems = map[string]bool{}, map[string]string{}
	if entry.File == "" {
		return saved, problems
	}
	for _, line := range n.lines("export/" + entry.File) {
		row := gjson.GetMany(line, "url", "path", "sha256", "problem")
		name, at := path.Base(row[0].Str), row[1].Str
		if strings.Contains(line+entry.Reason, sandbox.SignatureMark) || (at == "") == (row[3].Str == "") {
			n.fail("the index has %s", line)
		}
		if at == "" {
			problems[name] = row[3].Str
			continue
		}
		saved[name] = true
		_, err := os.Stat("export/" + at)
		n.check(err)
		if !n.files.verified[name+at] {
			content, err := os.ReadFile("export/" + at)
			n.check(err)
			if want := n.SHA256(name); fmt.Sprintf("%x", sha256.Sum256(content)) != want || row[2].Str != want {
				n.fail("%s is not Ody's file byte for byte", line)
			}
			n.files.verified[name+at] = true
		}
	}
	return saved, problems
}
