package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"odysync/api/sandbox"
)

func (w *world) save(path, content string) {
	w.t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		w.t.Fatal(err)
	}
}

// wantTexts takes each as "NUMBER TEXT", in the order of delivery.
func (w *world) wantTexts(want ...string) {
	w.t.Helper()
	var got []string
	for _, d := range w.Deliveries() {
		got = append(got, d.To+" "+d.Body)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Fatalf("texts (-want +got):\n%s\n%s", diff, w.output)
	}
}

func TestListsAsPeopleHaveThem(t *testing.T) {
	const hi = "Hi {{First Name}}"
	for _, c := range []struct {
		name, list string
		flags      []string
		exit       int
		texts      []string
		said       string
	}{
		{name: "an address book", flags: []string{"--template", hi, "--skip-bad-rows"}, exit: 4,
			list:  "First Name,Phone 1 - Label,Phone 1 - Value\nIda,Mobile,+1 737-555-0111\nJo,Mobile,+1 737-555-0112 ::: +1 737-555-0113\nKit,,",
			texts: []string{"+17375550111 Hi Ida"}, said: "row 3: to is not one phone number"},
		{name: "two phone columns", list: "Work Phone,Cell,Message\n7375550111,7375550112,Yo", exit: 2,
			said: `--column "to=Work Phone" or --column "to=Cell"`},
		{name: "one of them chosen", list: "Work Phone,Cell,Message\n7375550111 x2,7375550112,Yo", flags: []string{"--column", "TO=cell"},
			texts: []string{"+17375550112 Yo"}},
		{name: "a column's own name wins", list: "to,Phone,body,Message\n7375550111,7375550112,Yo,No", texts: []string{"+17375550111 Yo"}},
		{name: "somebody else's phone", list: "Emergency Phone,body\n7375550111,Yo", exit: 2, said: "--column to=HEADING"},
		{name: "a number that is an id", list: "Customer Number,SMS\n7375550111,yes", exit: 2, said: "no column is named to or body"},
		{name: "a mistyped heading", list: "Cell,body\n7375550111,Yo", flags: []string{"--column", "to=Cel"}, exit: 2, said: `did you mean "Cell"`},
		{name: "a mistyped name", list: "Cell,body\n7375550111,Yo", flags: []string{"--set", "bdoy=Yo"}, exit: 2, said: "no such column"},
		{name: "a shop's customers", flags: []string{"--template", "{{ first_name }}, order {{Id}} is at {{shop}}", "--set", "shop=Pine St"},
			list:  "Id,First Name,Default Address Phone,Phone,Accepts Email Marketing,Accepts SMS Marketing\n'12,Ida,,'+17375550111,no,yes\n'13,,,'+17375550112,yes,no",
			texts: []string{"+17375550111 Ida, order 12 is at Pine St"}, said: `1 opted out: by the column "Accepts SMS Marketing"`},
		{name: "a legacy code page in a column that is not read", list: "Name,Mobile Phone,body\nRen\xe9e,(737) 555-0111,Yo", texts: []string{"+17375550111 Yo"}},
		{name: "numbers alone, under a title", list: "Phone numbers\n\nName;Mobile\nIda;7375550111", flags: []string{"--template", "Yo"}, texts: []string{"+17375550111 Yo"}},
		{name: "one column", list: "Mobile\n7375550111", flags: []string{"--set", "body=Yo"}, texts: []string{"+17375550111 Yo"}},
		{name: "contacts as JSON", flags: []string{"--template", hi},
			list:  `{"firstName":"Ida","phoneNumbers":[{"label":"home","value":"+17375550111"}]}` + "\n" + `{"firstName":"Jo","phoneNumbers":["+17375550112"],"blocked":true}`,
			texts: []string{"+17375550111 Hi Ida"}},
		{name: "contacts with nested fields", flags: []string{"--template", hi},
			list: "id,firstName,defaultFields\n" +
				`1,Ida,"{""phones"":[{""type"":""work"",""number"":""+17375550110""},{""type"":""mobile"",""number"":""+17375550111""}]}"` + "\n" +
				`2,Jo,"{""phone"":""+17375550112"",""optedOut"":true}"`,
			texts: []string{"+17375550111 Hi Ida"}},
		{name: "an unknown field", list: "to,First Name\n7375550111,Ida", flags: []string{"--template", "Hi {{Frist Name}}", "--skip-bad-rows"}, exit: 2, said: `did you mean "First Name"`},
		{name: "an unknown field in JSON", list: `{"to":"7375550111"}`, flags: []string{"--template", hi, "--skip-bad-rows"}, exit: 2, said: "no column is named"},
		{name: "an empty field", list: "to,First Name\n7375550111, ", flags: []string{"--template", hi}, exit: 2, said: "row 2: {{First Name}} is empty"},
		{name: "a null field", list: "to,First Name\n7375550111,NULL", flags: []string{"--template", hi}, exit: 2, said: "missing value"},
		{name: "a field in single braces", list: "to,name\n7375550111,Ida", flags: []string{"--template", "Hi {name}"}, exit: 2, said: "double braces"},
		{name: "a merge field in the body", list: "to,body\n7375550111,Hi *|FNAME|*", exit: 2, said: "--template"},
		{name: "a column of calling codes", list: "Dial Code,to,body\n+91,9845012345,Yo\n,7375550111,Yo", texts: []string{"+919845012345 Yo", "+17375550111 Yo"}},
		{name: "a country that --region contradicts", list: "Country,to,body\nUnited Kingdom,2079460958,Yo", exit: 2, said: "the row's country"},
		{name: "a split text found at the end", list: "to,body,note\n7375550111,Hi, Ida\n7375550112,Yo", flags: []string{"--skip-bad-rows"}, exit: 4,
			texts: []string{"+17375550112 Yo"}, said: "row 2: may have a text that its comma has split"},
	} {
		t.Run(c.name, func(t *testing.T) {
			inWorld(t, sandbox.Options{}, func(w *world) {
				w.saveList(c.list)
				w.sendList(c.exit, append(c.flags, "--region", "US", "--concurrency", "1")...)
				w.wantSaid(c.said)
				w.wantTexts(c.texts...)
			})
		})
	}
}

func TestOurOwnContactsFileIsAListInEveryShape(t *testing.T) {
	for _, shape := range sandbox.Shapes {
		for _, format := range []string{"csv", "jsonl"} {
			t.Run(fmt.Sprint(shape, " ", format), func(t *testing.T) {
				inWorld(t, sandbox.Options{Shape: shape, Contacts: 40}, func(w *world) {
					w.run(0, "export", "--streams", "contacts", "--to", format+":export")
					w.run(0, "send", "export/latest/contacts."+format, "--batch", "may", "--template", "Hi {{First Name}}", "--yes")
					var want, got []string
					for _, person := range w.People() {
						if !person.OptedOut {
							want = append(want, person.Numbers[0]+" Hi "+person.FirstName)
						}
					}
					for _, d := range w.Deliveries() {
						got = append(got, d.To+" "+d.Body)
					}
					if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" || len(want) < 25 {
						w.t.Errorf("texts (-want +got):\n%s\n%s", diff, w.output)
					}
				})
			})
		}
	}
}

func TestOfAContactsNumbersTheLikeliestGetsTheText(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveList("id,firstName,homePhone,phone,mobilePhone", "a,Ida,+17375550101,+17375550102,+17375550103", "b,Jo,+17375550104,+17375550105,", "c,Kai,+17375550106,,")
		w.sendList(0, "--template", "Hi {{firstName}}", "--concurrency", "1")
		w.wantTexts("+17375550103 Hi Ida", "+17375550105 Hi Jo", "+17375550106 Hi Kai")
	})
}

func TestTheFilledTextIsWhatIsFrozen(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveList("to,name,body", "+17375550111,Ida,Hi Ida")
		w.sendList(0, "--template", "Hi {{name}}")
		w.sendList(0)
		w.sendList(4, "--template", "Hello {{name}}")
		w.wantReported("outcome", "conflict")
		w.wantDeliveries(1)
	})
}

func TestManyBadRowsWithOneCauseTakeAFewLines(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		lines := []string{"Name,to,body", "Ida,+17375550111,Yo", "Jo,,Yo"}
		for i := range 500 {
			lines = append(lines, fmt.Sprintf("P%d,737555%04[1]d,Yo", i))
		}
		w.saveList(lines...)
		w.sendList(2)
		w.wantSaid("row 3: to is empty", "row 6: to has no country code", "497 more rows", "501 bad rows")
		if strings.Count(w.output, "\n") > 6 {
			w.t.Error(w.output)
		}
		got := fmt.Sprint(w.reported("outcome")[:3], w.reported("name")[:3], w.reported("to")[:3])
		if want := "[pending bad bad] [Ida Jo P0] [+17375550111  7375550000]"; got != want {
			w.t.Errorf("reported %s, want %s", got, want)
		}
		w.wantDeliveries(0)
		w.sendList(4, "--skip-bad-rows")
		w.wantTexts("+17375550111 Yo")
	})
}

func TestAReportReplacesOnlyAReport(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveList("to,body", "+17375550111,NULL")
		w.save("report.csv", "to,body\n")
		w.sendList(2, "--dry-run")
		w.wantSaid("not a report")
		if w.lines("report.csv")[0] != "to,body" {
			w.t.Fatal("the file was replaced")
		}
		w.save("report.csv", "\ufeffrow;outcome;to\n")
		w.sendList(2, "--dry-run")
		w.wantReported("outcome", "bad")
	})
}

func TestThePlanCanBeJudged(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) { // at midnight in London, 18:00 in Austin
		w.saveList("to,body", "+15125550111,"+strings.Repeat("a", 161), "+442079460958,Yo", "+15125550112,We’re open", "+15125550113,Last")
		w.sendList(0, "--dry-run")
		w.wantSaid("to +442079460958: Yo", "to +15125550112: We’re open", "5 SMS segments", "U+2019, row 4", "1 recipient at night")
		if strings.Count(w.output, "Sample:") != 3 {
			w.t.Error(w.output)
		}
	})
}
