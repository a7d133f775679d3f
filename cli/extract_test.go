package cli

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"odysync/api/sandbox"
)

// everyByte is the text of all files under a folder, with workbooks unpacked.
func (w *world) everyByte(dir string) string {
	w.t.Helper()
	var all strings.Builder
	var addAll func(files fs.FS)
	addAll = func(files fs.FS) {
		w.check(fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			file, err := files.Open(name)
			w.check(err)
			defer file.Close()
			if strings.HasSuffix(name, ".xlsx") {
				workbook, err := zip.OpenReader(filepath.Join(dir, name))
				w.check(err)
				defer workbook.Close()
				addAll(workbook)
			}
			_, err = io.Copy(&all, file)
			return err
		}))
	}
	addAll(os.DirFS(dir))
	return all.String()
}

func (w *world) wantOnly(dir string, present, absent []string) {
	w.t.Helper()
	all := w.everyByte(dir)
	for _, marker := range present {
		if !strings.Contains(all, marker) {
			w.t.Errorf("%s lacks %s", dir, marker)
		}
	}
	for _, marker := range absent {
		if strings.Contains(all, marker) {
			w.t.Errorf("%s holds %s", dir, marker)
		}
	}
}

// plantMaya adds a person with two numbers, whose history lies around 4 and 5 March in Chicago, and a stranger.
func (w *world) plantMaya() {
	const mobile, home, stranger = "+14155550111", "+14155550112", "+14155550133"
	march := func(day, hour, minute int) time.Time {
		return time.Date(2025, time.March, day, hour, minute, 0, 0, time.FixedZone("", -6*3600))
	}
	file := func(content string) string { return w.AddFile(".wav", []byte("RIFF\x00\x00\x00\x00WAVEfmt "+content)) }
	w.AddPerson(sandbox.Person{FirstName: "Maya", LastName: "Quill", Email: "maya@example.com", Numbers: []string{mobile, home}})
	w.AddPerson(sandbox.Person{FirstName: "Strangername", Numbers: []string{stranger}})
	w.AddConversation(sandbox.Conversation{Numbers: []string{mobile}, Messages: []sandbox.Message{
		{Time: march(3, 23, 59), From: mobile, Text: "tooearly", Files: []string{file("earlyfile")}},
		{Time: march(4, 0, 0), From: mobile, Text: "firstminute", Files: []string{file("theirfile")}},
		{Time: march(5, 23, 59), From: sandbox.BusinessNumber, Text: "lastminute"},
		{Time: march(6, 0, 0), From: mobile, Text: "toolate"},
	}})
	w.AddConversation(sandbox.Conversation{Numbers: []string{home, "+14155550144"}, Messages: []sandbox.Message{{Time: march(4, 9, 0), From: "+14155550144", Text: "inthegroup"}}})
	w.AddConversation(sandbox.Conversation{Numbers: []string{stranger}, Messages: []sandbox.Message{
		{Time: march(4, 9, 0), From: stranger, Text: "strangertext " + mobile, Files: []string{file("strangerfile")}},
	}})
	w.AddCall(sandbox.Call{Time: march(5, 9, 0), Number: home, Incoming: true, Voicemail: file("theirvoicemail"), VoicemailText: "callmeback"})
	w.AddCall(sandbox.Call{Time: march(7, 9, 0), Number: home, Incoming: true, Voicemail: file("latefile"), VoicemailText: "latecall"})
}

func TestAnExtractHoldsOnePersonBetweenTwoDatesAndNothingElse(t *testing.T) {
	for _, shape := range sandbox.Shapes {
		t.Run(string(shape), func(t *testing.T) {
			inWorld(t, smallBusiness(shape), func(w *world) {
				w.plantMaya()
				w.run(0, "fetch")
				t.Setenv("ODY_API_KEY", "")
				w.run(0, "extract", "--person", "(415) 555-0111", "--region", "us", "--since", "2025-03-04", "--until", "5 March 2025", "--time-zone", "America/Chicago", "case")
				w.wantSaid("3 messages in 2 conversations, 1 call and 2 files")
				absent := []string{"tooearly", "toolate", "earlyfile", "latefile", "latecall", "strangertext", "strangerfile", "Strangername", "5550133"}
				for _, other := range w.Conversations()[3:] {
					absent = append(absent, other.ID, other.Numbers[0])
				}
				w.wantOnly("case", []string{"Maya Quill", "firstminute", "lastminute", "inthegroup", "theirfile", "theirvoicemail", "callmeback"}, absent)
				w.wantOnly("case/records", []string{"firstminute", "callmeback", "maya@example.com"}, nil)

				listed := w.lines("case/SHA256SUMS")
				sum := func(name string) string {
					data, err := os.ReadFile("case/" + name)
					w.check(err)
					return fmt.Sprintf("%x", sha256.Sum256(data))
				}
				w.wantSaid(sum("SHA256SUMS"))
				var want []string
				w.check(fs.WalkDir(os.DirFS("case"), ".", func(name string, entry fs.DirEntry, err error) error {
					if err == nil && !entry.IsDir() && name != "SHA256SUMS" {
						want = append(want, sum(name)+"  "+name)
					}
					return err
				}))
				w.check(sameSet("SHA256SUMS", listed, want))
			})
		})
	}
}

func TestAnExtractFollowsRedactionAndLeavesOutWhatWasDeleted(t *testing.T) {
	inWorld(t, smallBusiness(sandbox.Flat), func(w *world) {
		w.plantMaya()
		w.run(0, "fetch")
		w.run(0, "extract", "--person", "+14155550112", "--drop", "contacts.email", "redacted")
		w.wantOnly("redacted", []string{"firstminute"}, []string{"maya@example.com", "theirfile"})

		w.Delete(conversations, w.Conversations()[1].ID)
		w.run(0, "fetch")
		w.run(0, "extract", "--person", "maya@example.com", "live")
		w.wantOnly("live", []string{"firstminute"}, []string{"inthegroup"})
		w.run(0, "extract", "--person", "maya@example.com", "--include-deleted", "all")
		w.wantOnly("all", []string{"inthegroup", "Deleted in Ody"}, nil)
	})
}

func TestAnExtractThatCannotBeMadeWritesNothing(t *testing.T) {
	inWorld(t, smallBusiness(sandbox.Snake), func(w *world) {
		w.plantMaya()
		w.run(0, "export")
		for _, c := range []struct{ args, want string }{
			{"--person +14155550199 case", "no contact, conversation or call"},
			{"--person " + sandbox.BusinessNumber + " case", "the business's own number"},
			{"--person 4155550111 case", "--region"},
			{"case", "--person"},
			{"--person maya@example.com --since 03/04/2025 case", "year first"},
			{"--person maya@example.com --since 2025-03-05 --until 2025-03-04 case", "later than --until"},
			{"--person maya@example.com export", "not empty"},
		} {
			w.run(2, append([]string{"extract"}, strings.Fields(c.args)...)...)
			w.wantSaid(c.want)
			if _, err := os.Stat("case"); err == nil {
				t.Fatalf("%s made the folder", c.args)
			}
		}
	})
}
