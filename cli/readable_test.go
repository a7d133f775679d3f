package cli

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-vcard"
	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"

	"odysync/api/sandbox"
	"odysync/internal/testtool"
)

func smallBusiness(shape sandbox.Shape) sandbox.Options {
	return sandbox.Options{Seed: 5, Shape: shape, Contacts: 25, Conversations: 20, Calls: 15, Media: sandbox.MediaOptions{Links: sandbox.SignedLinks}}
}

// byHeading keys each row's cells by the first row's.
func byHeading(rows [][]string) (table []map[string]string) {
	for _, row := range rows[1:] {
		cells := map[string]string{}
		for i, cell := range row[:min(len(row), len(rows[0]))] {
			cells[rows[0][i]] = cell
		}
		table = append(table, cells)
	}
	return table
}

// sheetsAsLibreOfficeShowsThem converts a workbook to one CSV file for each sheet.
func sheetsAsLibreOfficeShowsThem(t *testing.T, soffice, workbook string) map[string][]map[string]string {
	t.Helper()
	dir := t.TempDir()
	const everySheetAsShown = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true,false,false,-1" // formulas as typed
	convert := exec.CommandContext(t.Context(), soffice, "-env:UserInstallation=file://"+filepath.ToSlash(dir), "--headless", "--convert-to", everySheetAsShown, "--outdir", dir, workbook)
	if output, err := convert.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	sheets := map[string][]map[string]string{}
	for _, name := range []string{"Contacts", "Messages", "Calls", "About"} {
		text, err := os.ReadFile(filepath.Join(dir, "ody-"+name+".csv"))
		if err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		sheets[name] = byHeading(rows)
	}
	return sheets
}

func TestLibreOfficeShowsTheWorkbookAsTheBusinessIs(t *testing.T) {
	soffice := testtool.Path(t, "soffice")
	chicago, err := time.LoadLocation("America/Chicago")
	if err != nil {
		t.Fatal(err)
	}
	local := func(at time.Time) string { return at.In(chicago).Format(time.DateTime) }
	for _, shape := range sandbox.Shapes {
		t.Run(string(shape), func(t *testing.T) {
			want, got := map[string]string{}, map[string]string{}
			inWorld(t, smallBusiness(shape), func(w *world) {
				for _, text := range []string{`=HYPERLINK("https://example.com","x")`, "007", " <b>_x0041_</b> & more"} {
					w.AddMessage(w.Conversations()[0].ID, sandbox.Message{From: sandbox.BusinessNumber, Text: text})
				}
				w.run(0, "export", "--to", "xlsx:office", "--time-zone", "America/Chicago")
				for _, p := range w.People() {
					want[p.ID] = fmt.Sprint([]string{p.FirstName, p.LastName, p.Email}, p.Numbers)
				}
				for _, c := range w.Conversations() {
					for _, m := range c.Messages {
						want[m.ID] = fmt.Sprint([]string{local(m.Time), m.From, m.Text}, len(m.Files) > 0)
					}
				}
				for _, c := range w.Calls() {
					want[c.ID] = fmt.Sprint([]string{local(c.Time), c.Number}, c.Incoming)
				}
			})
			sheets := sheetsAsLibreOfficeShowsThem(t, soffice, "office/latest/ody.xlsx")
			for _, row := range sheets["Contacts"] {
				got[row["Contact ID"]] = fmt.Sprint([]string{row["First name"], row["Last name"], row["E-mail"]}, strings.Fields(row["Phone"]+" "+row["Phone 2"]))
			}
			for _, row := range sheets["Messages"] {
				from := map[string]string{"Received": row["Number"], "Sent": row["Business number"]}[row["Direction"]]
				got[row["Message ID"]] = fmt.Sprint([]string{row["Date"], from, row["Text"]}, row["File"] == "Picture")
			}
			for _, row := range sheets["Calls"] {
				got[row["Call ID"]] = fmt.Sprint([]string{row["Date"], row["Number"]}, row["Direction"] == "Incoming")
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAWorkbookHasRealDatesWorkingLinksAndNoFormula(t *testing.T) {
	inWorld(t, smallBusiness(sandbox.Flat), func(w *world) {
		w.AddMessage(w.Conversations()[0].ID, sandbox.Message{From: sandbox.BusinessNumber, Text: "=1+1"})
		w.run(0, "export", "--to", "xlsx:office")
		w.run(0, "publish", "--to", "xlsx:office")
		if index := w.lines("office/" + w.manifest("office").Streams["media"].File); len(index) < len(w.Files()) {
			t.Errorf("the index has %d of %d files", len(index), len(w.Files()))
		}
		file, err := excelize.OpenFile("office/latest/ody.xlsx")
		w.check(err)
		defer file.Close()
		rows, err := file.GetRows("Messages", excelize.Options{RawCellValue: true})
		w.check(err)
		links := 0
		for i, row := range byHeading(rows) {
			cell := func(heading string) string {
				name, _ := excelize.CoordinatesToCellName(slices.Index(rows[0], heading)+1, i+2)
				return name
			}
			formula, err := file.GetCellFormula("Messages", cell("Text"))
			if err != nil || formula != "" || strings.Trim(row["Date"], "0123456789.") != "" {
				t.Fatalf("row %v has formula %q: %v", row, formula, err)
			}
			if linked, target, _ := file.GetCellHyperLink("Messages", cell("File")); linked {
				_, err := os.Stat("office/latest/" + target)
				w.check(err)
				links++
			}
		}
		if panes, err := file.GetPanes("Messages"); err != nil || !panes.Freeze || links == 0 {
			t.Errorf("%d links, panes %+v: %v", links, panes, err)
		}
	})
}

func TestAWorkbookShowsTheFieldsThatWereNotUnderstood(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.Put(conversations, `{"id":"t"}`)
		w.PutThread("t", `{"messages":[{"id":"m","wording":"Hello there","createdAt":1772625600}]}`)
		sheet := func(name string) string {
			file, err := excelize.OpenFile("office/latest/ody.xlsx")
			w.check(err)
			defer file.Close()
			rows, err := file.GetRows(name)
			w.check(err)
			return fmt.Sprint(byHeading(rows))
		}
		w.run(0, "export", "--to", "xlsx:office")
		if messages, about := sheet("Messages"), sheet("About"); !strings.Contains(messages, "wording: Hello there") || !strings.Contains(about, "--field text=thread_messages.") {
			t.Errorf("%s\n%s", messages, about)
		}
		w.run(0, "publish", "--to", "xlsx:office", "--field", "text=thread_messages.wording")
		if messages := sheet("Messages"); !strings.Contains(messages, "Text:Hello there") {
			t.Error(messages)
		}
	})
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// cards reads a file with another project's parser.
func (w *world) cards(path string) (cards []vcard.Card) {
	w.t.Helper()
	text, err := os.ReadFile(path)
	w.check(err)
	for line := range strings.Lines(string(text)) {
		if len(line) > 75+len("\r\n") || !strings.HasSuffix(line, "\r\n") {
			w.t.Fatalf("the line %q is not folded as RFC 2426 asks", line)
		}
	}
	decoder := vcard.NewDecoder(bytes.NewReader(text))
	for {
		card, err := decoder.Decode()
		if errors.Is(err, io.EOF) {
			return cards
		}
		w.check(err)
		cards = append(cards, card)
	}
}

func TestAnotherParserReadsTheVCards(t *testing.T) {
	for _, shape := range sandbox.Shapes {
		t.Run(string(shape), func(t *testing.T) {
			inWorld(t, smallBusiness(shape), func(w *world) {
				w.AddPerson(sandbox.Person{Numbers: []string{"+14155550111"}})
				w.AddPerson(sandbox.Person{FirstName: "Line\nEND:VCARD", Company: strings.Repeat("مخبز, النور ", 20) + "Ltd", Numbers: []string{"+14155550112"}})
				w.run(0, "export", "--to", "vcard:phone")
				want, got := map[string]string{}, map[string]string{}
				for _, p := range w.People() {
					name := strings.TrimSpace(p.FirstName + " " + p.LastName)
					if name == "" {
						name = p.Numbers[0]
					}
					want["ody-contact-"+p.ID] = fmt.Sprint([]string{"3.0", name, p.Company, p.Email}, p.Numbers)
				}
				for _, card := range w.cards("phone/latest/contacts.vcf") {
					got[card.Value("UID")] = fmt.Sprint([]string{card.Value("VERSION"), card.Value("FN"), card.Value("ORG"), card.Value("EMAIL")}, card.Values("TEL"))
				}
				if diff := cmp.Diff(want, got); diff != "" {
					t.Error(diff)
				}
			})
		})
	}
}

func TestManyVCardsAlsoComeInParts(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 3001}, func(w *world) {
		w.run(0, "export", "--to", "vcard:phone", "--drop", "contacts.email")
		if calls := w.manifest("phone").Streams[calls]; calls.Coverage != "skipped" {
			t.Errorf("the manifest calls the calls %s", calls.Coverage)
		}
		whole, first, second := w.cards("phone/latest/contacts.vcf"), w.cards("phone/latest/contacts-001.vcf"), w.cards("phone/latest/contacts-002.vcf")
		if len(first) != 3000 || len(whole) != 3001 || !cmp.Equal(whole, append(first, second...)) {
			t.Fatalf("%d cards, in parts of %d and %d", len(whole), len(first), len(second))
		}
		if address := whole[0].Address(); !strings.HasSuffix(address.StreetAddress, "Main Street") || address.PostalCode[0] != '0' || whole[0].Value("EMAIL") != "" {
			t.Errorf("the first card is %v", whole[0])
		}
	})
}
