package cli

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jmoiron/sqlx"
	"github.com/minio/minlz"
	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
)

const (
	zeldaNumber = "+14155550777"
	zeldaWork   = "+14155550778"
	bobNumber   = "+14155550888"
)

// zeldaMarks are in all that is hers, and in nothing else.
var zeldaMarks = regexp.MustCompile(`(?i)zelda|quixote|555.{0,2}077[78]`)

// zelda is someone to forget, with the ids of her records.
type zelda struct{ contact, duplicate, alone, deleted, group, call string }

func (w *world) addZelda() (z zelda) {
	picture := func(content string) []string { return []string{w.AddFile(".jpg", []byte("\xff\xd8\xff\xe0"+content))} }
	z.contact = w.AddPerson(sandbox.Person{
		FirstName: "Zelda", LastName: "Quixote", Numbers: []string{zeldaNumber, zeldaWork}, Email: "zelda@example.com", Photo: picture("zelda's face")[0],
	})
	z.duplicate = w.AddPerson(sandbox.Person{FirstName: "Zelda", LastName: "Quixote", Numbers: []string{zeldaNumber}})
	z.alone = w.AddConversation(sandbox.Conversation{Numbers: []string{zeldaNumber}, Messages: []sandbox.Message{
		{From: zeldaNumber, Text: "findme: this is Zelda", Files: slices.Concat(picture("zelda's garden"), picture("a leaflet"))},
		{From: sandbox.BusinessNumber, Text: "Hello Zelda"},
	}})
	z.deleted = w.AddConversation(sandbox.Conversation{Numbers: []string{zeldaWork}, Messages: []sandbox.Message{{From: zeldaWork, Text: "Zelda at work"}}})
	z.group = w.AddConversation(sandbox.Conversation{Numbers: []string{zeldaNumber, bobNumber}, Messages: []sandbox.Message{
		{From: zeldaNumber, Text: "findme: Zelda's first word", Files: picture("zelda's dog")},
		{From: bobNumber, Text: "findme: Bob's word", Files: picture("a leaflet")},
		{From: sandbox.BusinessNumber, Text: "A word to both"},
		{From: zeldaNumber, Text: "Zelda's last word"},
	}})
	z.call = w.AddCall(sandbox.Call{Number: zeldaNumber, Incoming: true, Voicemail: w.AddFile(".mp3", []byte("ID3 zelda's voice")), VoicemailText: "Zelda here"})
	return z
}

// holders lists the files, and the state's unpacked blocks, in which marks match.
func (w *world) holders(marks *regexp.Regexp) (found []string) {
	w.t.Helper()
	note := func(place string, content []byte) {
		if at := marks.FindIndex(content); at != nil {
			found = append(found, fmt.Sprintf("%s: %q", place, content[max(at[0]-60, 0):min(at[1]+60, len(content))]))
		}
	}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		note(path, content)
		return err
	})
	if err != nil {
		w.t.Fatal(err)
	}
	for _, body := range w.column("odysync.db", "SELECT body FROM bodies") {
		_, length := binary.Uvarint([]byte(body))
		plain, err := minlz.Decode(nil, []byte(body[length:len(body)-crc32.Size]))
		if err != nil {
			w.t.Fatal(err)
		}
		note("a block", plain)
	}
	return found
}

func (w *world) wantNoTrace(marks *regexp.Regexp) {
	w.t.Helper()
	if found := w.holders(marks); len(found) > 0 {
		w.t.Fatalf("the person is still in\n%s", strings.Join(found, "\n"))
	}
}

func (w *world) column(file, query string) (values []string) {
	w.t.Helper()
	db := sqlx.MustOpen("sqlite3", file)
	defer db.Close()
	if err := db.Select(&values, query); err != nil {
		w.t.Fatal(err)
	}
	return values
}

// others is every exported record that has nothing to do with her. Only her conversations have search hits.
func (w *world) others(z zelda) map[string]string {
	all := map[string]string{}
	for _, stream := range []string{contacts, conversations, calls, threads, "media"} {
		for _, line := range w.lines("export/latest/" + stream + ".jsonl") {
			if !slices.ContainsFunc([]string{z.contact, z.duplicate, z.alone, z.group, z.call, `"stream":"messages"`}, func(id string) bool { return strings.Contains(line, id) }) {
				all[stream+" "+gjson.Get(line, "id").String()] = line
			}
		}
	}
	return all
}

func (w *world) wantNoChanges() {
	w.t.Helper()
	for stream, entry := range w.manifest("export").Streams {
		if entry.Counts != nil && entry.Added+entry.Changed+entry.Deleted > 0 {
			w.t.Errorf("%s: %+v, want no change", stream, *entry.Counts)
		}
	}
}

func (w *world) receipt() string {
	return regexp.MustCompile(`erasure-\d+-\w+`).FindString(w.output)
}

func inEachShape(t *testing.T, options sandbox.Options, test func(*world)) {
	for _, options.Shape = range sandbox.Shapes {
		t.Run(string(options.Shape), func(t *testing.T) {
			t.Setenv("ODYSYNC_STATE", "odysync.db")
			inWorld(t, options, test)
		})
	}
}

var (
	fewCustomers = sandbox.Options{Contacts: 6, Conversations: 6, Calls: 4}
	everywhere   = []string{"--to", "jsonl:export", "--to", "sqlite:ody.sqlite", "--to", "html:archive", "--changes", "--keep", "1"}
)

func with(flags []string, args ...string) []string { return append(args, flags...) }

func TestForgetLeavesNoTraceAndChangesNobodyElse(t *testing.T) {
	inEachShape(t, fewCustomers, func(w *world) {
		z := w.addZelda()
		export := with(everywhere, "export", "--search", "findme")
		w.run(0, export...)
		w.Edit(contacts, z.contact)
		w.Delete(conversations, z.deleted)
		w.run(0, export...)
		before, groupBefore := w.others(z), w.exported(threads)[z.group]
		if len(w.holders(zeldaMarks)) < 10 {
			w.t.Fatal("the marks must be found before they are erased")
		}

		w.run(0, "forget", "--person", "(415) 555-0777", "--region", "US", "--yes")
		w.wantSaid("2 contacts, 2 conversations, 5 messages, 1 call, 2 search hits, and 4 files", "1 group stays", "1 file of theirs stays",
			"--to jsonl:export --keep 1", "--to sqlite:ody.sqlite\n", "backup", "Ody itself")
		receipt := w.receipt()
		w.run(0, "status")
		w.wantSaid(receipt, "html:archive, jsonl:export, sqlite:ody.sqlite")

		w.run(0, with(everywhere, "publish")...)
		w.wantNoTrace(zeldaMarks)
		if diff := cmp.Diff(before, w.others(z)); diff != "" {
			w.t.Errorf("other people's records (-before +after):\n%s", diff)
		}
		wantFeed := []string{fmt.Sprintf(`{"op":"deleted","id":%q,"record":{"id":%[1]q}}`, z.call)}
		if feed := w.lines("export/latest/calls.changes.jsonl"); !slices.Equal(feed, wantFeed) {
			w.t.Errorf("the feed of calls is %q, want %q", feed, wantFeed)
		}
		texts := w.column("ody.sqlite", "SELECT _raw FROM thread_messages WHERE conversation_id = '"+z.group+"'")
		if all := strings.Join(texts, ""); len(texts) != 2 || !strings.Contains(all, "Bob's word") || !strings.Contains(all, "A word to both") {
			w.t.Errorf("the group's rows are %q, want the two that others wrote", texts)
		}
		if len(w.holders(regexp.MustCompile("a leaflet"))) != 3 {
			w.t.Error("the file that Bob sent too must stay in the state and in both folders")
		}
		w.run(0, "status", "--json")
		if waiting := gjson.Get(w.output, "erasures.0.waiting").Raw; waiting != "[]" {
			w.t.Errorf("still waiting: %s", waiting)
		}

		for _, again := range [][]string{nil, export, with([]string{"--full"}, export...)} {
			if again != nil {
				w.ExpireLinks()
				w.run(0, again...)
				w.wantNoChanges()
				w.wantNoTrace(zeldaMarks)
				w.wantRequests(threads, 0, len(w.exported(threads)))
				if downloads := w.FileRequests(); len(downloads) > 0 {
					w.t.Errorf("downloads: %v", downloads)
				}
			}
			for _, stream := range []string{contacts, conversations, calls, messages, threads, "media"} {
				w.wantCoverage(stream, "complete")
			}
			if erased := w.manifest("export").Streams[contacts].Erased; erased != 2 {
				w.t.Errorf("the manifest counts %d erased contacts, want 2", erased)
			}
		}

		w.run(0, "forget", "--person", zeldaNumber, "--yes")
		w.wantSaid("were erased on", receipt)
		w.run(2, "extract", "--person", "+1 415 555 0777 x", "nobody")
		w.wantNoTrace(zeldaMarks)

		w.run(0, "forget", "--lift", receipt)
		w.run(0, export...)
		if got := w.exported(threads); len(got) != w.Count(conversations) || sandbox.Comparable(got[z.group]) != sandbox.Comparable(groupBefore) {
			w.t.Errorf("after --lift there are %d threads, and the group's is\n%s\nwant\n%s", len(got), got[z.group], groupBefore)
		}
		w.wantCounts(contacts, 8, 2, 0, 0)
	})
}

func TestForgetReachesRowsThatTheRunDoesNotWrite(t *testing.T) {
	t.Setenv("ODYSYNC_HASH_KEY", "0123456789abcdef0123456789abcdef")
	sqlite := []string{"--to", "sqlite:ody.sqlite"}
	for _, c := range []struct {
		name      string
		flags     []string
		meanwhile func(w *world, z zelda)
		last      []string
	}{
		{name: "streams that are left out", last: []string{"--streams", "calls"}},
		{name: "hashed numbers", flags: []string{"--hash", "thread_messages.from"}, last: []string{"--streams", "calls"}},
		{name: "a group that Ody has deleted", meanwhile: func(w *world, z zelda) {
			w.Delete(conversations, z.group)
			w.run(0, with(sqlite, "export")...)
		}},
		{name: "rows of a state that was lost", meanwhile: func(w *world, z zelda) {
			w.Delete(conversations, z.deleted)
			w.Delete(conversations, z.group)
			w.Delete(contacts, z.duplicate)
			if err := errors.Join(os.Remove("odysync.db"), os.RemoveAll("odysync.db.media")); err != nil {
				w.t.Fatal(err)
			}
			w.run(0, with(sqlite, "export", "--take-over")...)
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			inEachShape(t, fewCustomers, func(w *world) {
				z, flags := w.addZelda(), slices.Concat(sqlite, c.flags)
				w.run(0, with(flags, "export")...)
				if c.meanwhile != nil {
					c.meanwhile(w, z)
				}
				count := func() []string { return w.column("ody.sqlite", "SELECT count(*) FROM thread_messages") }
				want := w.column("ody.sqlite", "SELECT count(*) - 5 FROM thread_messages")
				w.run(0, "forget", "--person", z.contact, "--yes")
				w.run(0, slices.Concat([]string{"publish"}, flags, c.last)...)
				w.wantNoTrace(zeldaMarks)
				if got := count(); !slices.Equal(got, want) {
					w.t.Errorf("%s messages are left, want %s", got, want)
				}
			})
		})
	}
}

func TestForgetOfMessagesThatOdyNoLongerReturns(t *testing.T) {
	options := fewCustomers
	options.ThreadCap = 4
	inEachShape(t, options, func(w *world) {
		z := w.addZelda()
		w.run(0, "export", "--keep", "1")
		w.AddMessage(z.group, sandbox.Message{From: bobNumber, Text: "Bob again"})
		w.run(0, "export", "--keep", "1")
		w.run(0, "forget", "--person", "Zelda@Example.com", "--yes")
		w.run(0, "export", "--keep", "1", "--full", "--search", "findme")
		w.wantNoTrace(zeldaMarks)
		if hits := w.lines("export/latest/messages.jsonl"); len(hits) != 1 || !strings.Contains(hits[0], "Bob's word") {
			w.t.Errorf("a new search found %q, want only Bob's word", hits)
		}
	})
}

func TestNewRecordsOfAForgottenPersonAreStored(t *testing.T) {
	inEachShape(t, fewCustomers, func(w *world) {
		z := w.addZelda()
		w.run(0, "export", "--keep", "1")
		w.run(0, "forget", "--person", zeldaNumber, "--yes")
		call := w.AddCall(sandbox.Call{Number: zeldaNumber, Incoming: true})
		w.AddMessage(z.group, sandbox.Message{From: zeldaNumber, Text: "Zelda is back"})
		w.run(0, "export", "--keep", "1")
		if group := w.exported(threads)[z.group]; w.exported(calls)[call] == "" || !strings.Contains(group, "is back") || strings.Contains(group, "last word") {
			w.t.Fatalf("want her new call and only her new message, and the group is %s", group)
		}
		w.run(0, "forget", "--person", zeldaNumber, "--yes")
		w.run(0, "export", "--keep", "1", "--full")
		w.wantNoTrace(zeldaMarks)
		w.wantCoverage(threads, "complete")
	})
}

func TestErasedCallsLeaveNoGap(t *testing.T) {
	inWorld(t, sandbox.Options{Shape: sandbox.Flat, Contacts: 3, Conversations: 3, Calls: 2, CallsPerReply: 3}, func(w *world) {
		w.addZelda()
		w.run(0, "export")
		w.run(0, "forget", "--person", zeldaNumber, "--yes")
		w.Add(calls, 2) // hers is now the only one that was listed before
		w.run(0, "export")
		w.wantCoverage(calls, "complete")
	})
}

func TestForgetRefuses(t *testing.T) {
	inWorld(t, sandbox.Options{Shape: sandbox.Flat, Contacts: 3, Conversations: 3}, func(w *world) {
		w.addZelda()
		w.AddConversation(sandbox.Conversation{Numbers: []string{bobNumber}, Messages: []sandbox.Message{{From: bobNumber, Text: "Call her at 5 (415) 555-0777"}}})
		w.run(0, "export")
		for _, c := range []struct {
			said string
			args []string
		}{
			{"business's own number", []string{"--person", sandbox.BusinessNumber, "--yes"}},
			{"no contact, conversation or call", []string{"--person", "+14155550999", "--yes"}},
			{"say who is meant", []string{"--yes"}},
			{"no erasure has that receipt", []string{"--lift", "erasure-1"}},
			{"pass --yes", []string{"--person", zeldaNumber}},
		} {
			w.run(2, with(c.args, "forget")...)
			w.wantSaid(c.said)
		}
		w.wantSaid("Zelda Quixote", "1 mention")
		w.run(0, "publish")
		w.wantNoChanges()
	})
}

func TestAnIDThatIsTheNumberIsErasedToo(t *testing.T) {
	t.Setenv("ODYSYNC_STATE", "odysync.db")
	inWorld(t, sandbox.Options{Contacts: 3, Conversations: 3}, func(w *world) {
		w.Put(contacts, `{"id":"+14155550777","firstName":"Zelda","phone":"+14155550777"}`)
		w.run(0, with(everywhere, "export")...)
		w.run(0, "forget", "--person", zeldaNumber, "--yes")
		w.run(0, with(everywhere, "export")...)
		w.wantNoTrace(zeldaMarks)
		if previous := w.manifest("export").Previous; previous != "" {
			w.t.Errorf("the feeds claim to follow %s, though they cannot name what went", previous)
		}
	})
}

func TestAFieldNamedByTheNumberLeavesTheColumns(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 3, Conversations: 3}, func(w *world) {
		w.Put(conversations, `{"id":"g","participants":["+14155550777","+14155550888"],"+14155550777":"read"}`)
		w.PutThread("g", `{"messages":[]}`)
		w.run(0, "export", "--to", "csv:sheets")
		w.run(0, "forget", "--person", zeldaNumber, "--yes")
		w.run(0, "export", "--to", "csv:sheets", "--keep", "1")
		w.wantNoTrace(zeldaMarks)
	})
}

func TestAForgottenPersonIsNotTextedAgain(t *testing.T) {
	t.Setenv("ODYSYNC_STATE", "odysync.db")
	inWorld(t, sandbox.Options{Shape: sandbox.Flat, Contacts: 3, Conversations: 3}, func(w *world) {
		w.addZelda()
		list := filepath.Join(w.t.TempDir(), "list.csv")
		if err := os.WriteFile(list, []byte("to,text\n"+zeldaNumber+",Hello Zelda\n"), 0o600); err != nil {
			w.t.Fatal(err)
		}
		w.run(0, "fetch")
		w.run(0, "send", list, "--batch", "spring", "--yes")
		w.run(0, "forget", "--person", zeldaNumber, "--yes")
		w.wantNoTrace(zeldaMarks)
		w.run(0, "send", list, "--batch", "spring", "--yes")
		w.wantSaid("1 already done")
		w.run(0, "send", list, "--batch", "summer", "--yes")
		w.wantSaid("erased with forget")
		if sent := w.Deliveries(); len(sent) != 1 {
			w.t.Errorf("%d texts were sent, want 1", len(sent))
		}
	})
}

func TestForgetNamesWhatItCannotClear(t *testing.T) {
	inWorld(t, sandbox.Options{Shape: sandbox.Flat, Contacts: 3, Conversations: 3}, func(w *world) {
		w.addZelda()
		w.run(0, "fetch")
		w.run(0, "backup", "backup.db")
		w.run(0, "restore", "backup.db", "--replace")
		w.check(os.WriteFile("list.csv", []byte("key,to,body\nfor-"+zeldaNumber+","+zeldaNumber+",Hello\n"), 0o600))
		w.FailNext(sandbox.Send, sandbox.LateDropped)
		w.run(75, "send", "list.csv", "--yes", "--retries", "0")
		w.run(0, "forget", "--person", zeldaNumber, "--yes")
		w.wantSaid("odysync.db.replaced-", "1 sent row whose outcome is unknown", "the key of 1 sent row")
	})
}
