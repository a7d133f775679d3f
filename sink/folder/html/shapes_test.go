package html_test

import (
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"odysync/api/sandbox"
	"odysync/cli"
)

const markup = `<img src=x onerror=alert(1)></p></script><script>alert(2)</script> &amp; quince`

// addMaya adds a person with a picture, a voicemail and markup in her history.
func addMaya(ody *sandbox.Server) {
	const number = "+14155550199"
	var picture, sound string
	for _, file := range ody.Files() {
		switch filepath.Ext(file.Name) {
		case ".jpg":
			picture = file.Name
		case ".wav":
			sound = file.Name
		}
	}
	evening := time.Date(2026, 3, 5, 2, 30, 0, 0, time.UTC)
	ody.AddPerson(sandbox.Person{FirstName: "Maya", LastName: "<b>Ítō</b>", Numbers: []string{number}})
	ody.AddConversation(sandbox.Conversation{Numbers: []string{number}, Messages: []sandbox.Message{
		{Time: evening, From: number, Text: markup, Files: []string{picture}},
		{Time: evening.Add(14 * time.Hour), From: sandbox.BusinessNumber, Text: "Good morning", Status: "delivered"},
	}})
	ody.AddCall(sandbox.Call{Time: evening.Add(time.Hour), Number: number, Incoming: true, Voicemail: sound, VoicemailText: "About the medlar"})
	transcript := ody.AddFile(".txt", []byte("Caller: Is the <i>loquat</i> in?\n"))
	ody.AddCall(sandbox.Call{Time: evening.Add(15 * time.Hour), Number: number, Seconds: 75, Transcript: transcript})
}

// copyToStick copies a folder as a memory stick would take it: to another place, and without its links.
func copyToStick(t *testing.T, from string) string {
	to := filepath.Join(t.TempDir(), "my stick #1")
	check(fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.Mkdir(filepath.Join(to, name), 0o700)
		case entry.Type().IsRegular():
			return os.WriteFile(filepath.Join(to, name), must(os.ReadFile(filepath.Join(from, name))), 0o600)
		}
		return nil
	}))
	check(os.RemoveAll(from))
	return to
}

func TestAnExportInEachShape(t *testing.T) {
	t.Setenv("ODY_API_KEY", "ody_test_archive")
	for _, shape := range sandbox.Shapes {
		t.Run(string(shape), func(t *testing.T) {
			ody := sandbox.New(sandbox.Options{
				Seed: 1, Shape: shape, Contacts: 20, Conversations: 14, Calls: 14, Media: sandbox.MediaOptions{Links: sandbox.SignedLinks},
			})
			addMaya(ody)
			server, dir := httptest.NewServer(ody), t.TempDir()
			defer server.Close()
			if exit := cli.Main(t.Context(), []string{
				"export", "--quiet", "--ody-url", server.URL, "--state", dir + "/state.db", "--to", "html:" + dir + "/archive", "--time-zone", "America/Chicago",
			}); exit != 0 {
				t.Fatalf("the export exited with %d", exit)
			}

			if index := must(filepath.Glob(dir + "/archive/*-*/media.jsonl")); len(index) != 1 {
				t.Errorf("the run has %d indexes of files, want 1", len(index))
			}

			b := openTab(t, copyToStick(t, dir+"/archive"))
			b.open("index.html")
			b.shows(".overview header data", "+1 512-555-0100")
			b.shows(".chart h2", "Messages and calls by month", "Calls by hour of the day")
			b.shows(".gaps")
			b.shows("#list .row:first-child b", "Maya <b>Ítō</b>")

			b.finds("maya ito", "Maya <b>Ítō</b>: +1 415-555-0199", "Maya <b>Ítō</b>: +1 415-555-0199")
			b.finds("medlar", "Maya <b>Ítō</b>: About the medlar")
			b.finds("loquat", "Maya <b>Ítō</b>: Caller: Is the <i>loquat</i> in?")
			b.finds("quince", "Maya <b>Ítō</b>: "+markup)
			b.click("#results a")
			b.shows("h1", "Maya <b>Ítō</b>")
			b.shows(":target > p", markup)
			b.shows(".day", "Wednesday, 4 March 2026", "Thursday, 5 March 2026")
			b.shows(".timeline > div > small", "8:30 PM", "9:30 PM", "10:30 AM · delivered", "11:30 AM · 1 min 15 s")
			b.shows(".event", "Voicemail", "Outgoing call")
			b.shows(".message.out > p", "Good morning")
			b.await(`document.querySelector(":target img").naturalWidth > 0`)
			b.await(`document.querySelector(".call audio").duration > 0`)
			b.await(`document.querySelector("#results [aria-current] mark")?.textContent === "quince"`)

			b.click(`.rail a[href$="calls.html"]`)
			b.await(`Array.from(document.querySelectorAll("audio")).every(audio => audio.duration > 0)`)
			b.click(".item h3 a")
			b.shows(":target .event", "Outgoing call")
			b.click(`.rail a[href$="contacts.html"]`)
			b.shows(".bar p", "21 contacts")
			b.await(`document.querySelector(".item .avatar img").naturalWidth > 0`)

			b.open("index.html")
			b.click("#list .row")
			if pdf := must(chromedp.Run(b.ctx, chromedp.PrintToPDF())); !strings.Contains(string(pdf), "/Subtype /Image") {
				t.Error("the printed conversation has no picture")
			}
		})
	}
}
