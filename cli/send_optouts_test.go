package cli

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"odysync/api/sandbox"
)

// fetchOptOuts fills the state. Of +1737555010N, 1 is blocked, 2 and 5 have said STOP, 3 took it back, and 4 only seems to have.
func (w *world) fetchOptOuts() {
	thread := func(texts ...string) string {
		var items []string
		for i, text := range texts {
			direction, body, _ := strings.Cut(text, " ")
			items = append(items, fmt.Sprintf(`{"id":"m%d","createdAt":"1999-12-0%dT10:00:00Z","direction":%q,"body":%q}`, i, i+1, direction, body))
		}
		slices.Reverse(items)
		return `{"messages":[` + strings.Join(items, ",") + `]}`
	}
	replies := map[string]string{
		"contacts": `{"nextCursor":null,"contacts":[{"id":"p1","phone":"(737) 555-0101","blocked":true},` +
			`{"id":"p4","phone":"+17375550104","blocked":false},{"id":"p8","phone":"+17375550108","tags":["VIP","do-not-text"]},{"id":"p5","phone":"+17375550105","workPhone":"+17375550109"}]}`,
		"conversations": `{"nextCursor":null,"conversations":[{"id":"c2","phone":"+17375550102"},{"id":"c3","phone":"+17375550103"},` +
			`{"id":"c4","phone":"+17375550104"},{"id":"c5","contactId":"p5"}]}`,
		"c2": thread("inbound START", "inbound  Stop.\n", "inbound Thanks", "outbound START"),
		"c3": thread("inbound STOP", "inbound start"),
		"c4": thread("outbound STOP", "inbound Can you stop by?"),
		"c5": thread("inbound UNSUBSCRIBE"),
	}
	w.Intercept(func(out http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = fmt.Fprint(out, replies[path.Base(r.URL.Path)])
	})
	w.run(0, "fetch", "--streams", "contacts,threads")
	w.Intercept(nil)
}

func TestPeopleWhoOptedOutAreLeftOut(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.fetchOptOuts()
		lines := []string{"to,body,Do Not Text"}
		for i := 1; i <= 7; i++ {
			lines = append(lines, fmt.Sprintf("+1737555010%d,Yo,", i))
		}
		w.saveList(append(lines, "+1 737 555 0107,,TRUE")...)
		w.save("exclude.txt", "737-555-0106\n")
		for _, flags := range [][]string{{"--dry-run"}, nil} {
			w.sendList(0, append(flags, "--exclude", "exclude.txt", "--concurrency", "1")...)
			w.wantSaid("1 opted out: blocked or opted out in Ody", "2 opted out: texted STOP", "1 opted out: listed in --exclude", `2 opted out: by the column "Do Not Text"`)
		}
		w.wantReported("outcome", "excluded", "excluded", "done", "done", "excluded", "excluded", "excluded", "excluded")
		w.wantTexts("+17375550103 Yo", "+17375550104 Yo")

		w.saveList(lines...)
		w.sendList(0, "--exclude", "exclude.txt", "--allow-opted-out")
		w.wantReported("outcome", "done", "done", "done", "done", "done", "excluded", "done")
		w.sendList(0, "--exclude", "exclude.txt")
		w.wantReported("outcome", "done", "done", "done", "done", "done", "excluded", "done")
	})
}

func TestATagAndASTOPFromAnyOfAContactsNumbersCount(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.fetchOptOuts()
		w.saveList("to,body", "+17375550108,Yo", "+17375550109,Yo", "+17375550104,Yo")
		w.sendList(0)
		w.wantReported("outcome", "excluded", "excluded", "done")
	})
}

func TestAnUnknownTextIsNotRetriedOnceItsPersonOptsOut(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.loseReply()
		w.sendList(0, "--exclude", "list.csv")
		w.wantRequests(sandbox.Send, 0, 0)
		w.wantReported("detail", "opted out: listed in --exclude; an earlier attempt may have gone, and is not tried again")
	})
}

func TestConsentColumns(t *testing.T) {
	for _, c := range []struct{ heading, cell, want string }{
		{"SMS Consent", "Yes", "pending"},
		{"SMS Consent", "", "excluded"},
		{"SMS Consent", "maybe", "bad"},
		{"SMS Consent", "#N/A", "bad"},
		{"sms_opt_in", "0", "excluded"},
		{"SMS marketing consent", "Never subscribed", "excluded"},
		{"SMS updates opt-in", "N", "excluded"},
		{"Subscribed", "FALSE", "excluded"},
		{"SMS Consent Source", "", "pending"},
		{"Opt-in date", "", "pending"},
		{"Accepts Email Marketing", "no", "pending"},
		{"Email Opt Out", "true", "pending"},
		{"HasOptedOutOfSms__c", "true", "excluded"},
		{"optedOut", "false", "pending"},
		{"Unsubscribed at", "2026-03-01 10:00", "excluded"},
		{"Unsubscribed at", "", "pending"},
		{"DNC", "x", "excluded"},
		{"Status", "Unsubscribed", "excluded"},
		{"Status", "declined", "pending"},
		{"Tags", "vip;do-not-text", "excluded"},
	} {
		t.Run(c.heading+" "+c.cell, func(t *testing.T) {
			inWorld(t, sandbox.Options{}, func(w *world) {
				w.saveList("to,body,"+c.heading, "+17375550111,Yo,"+c.cell)
				w.try("send", "list.csv", "--batch", "may", "--dry-run", "--report", "report.csv")
				w.wantReported("outcome", c.want)
			})
		})
	}
}

func TestExcludeFiles(t *testing.T) {
	for _, c := range []struct{ name, file, refusal string }{
		{name: "bare numbers", file: "+17375550111\r\n+17375550199\r\n"},
		{name: "no plus", file: "17375550111"},
		{name: "a heading that we do not know", file: "Do not text these\n\n(737) 555-0111 ext 4\n"},
		{name: "names and dates, and no header", file: "Ida;737 555 0111;2026-03-01\n"},
		{name: "two phone columns", file: "Id,Home Phone,Mobile\n1234567,+17375550199,+17375550198 ::: +17375550111\n8,,\n"},
		{name: "a label that is like a heading", file: "Mobile,+17375550111\n"},
		{name: "a note beside the first number", file: "+17375550111 moved\n+17375550199\n", refusal: "row 1"},
		{name: "JSON", file: `{"phones":["+17375550199","+17375550111"]}`},
		{name: "a rounded number", file: "phone\n+17375550199\n1.73756E+10\n", refusal: "row 3 was rounded"},
		{name: "a rounded number first", file: "1.73756E+10\n+17375550199\n", refusal: "row 1 was rounded"},
		{name: "half a number", file: "+17375550199\n555-0111\n", refusal: "row 2"},
		{name: "no numbers", file: "email\nida@example.com\n", refusal: "no phone number"},
		{name: "empty", refusal: "empty"},
	} {
		t.Run(c.name, func(t *testing.T) {
			inWorld(t, sandbox.Options{}, func(w *world) {
				w.saveList("to,body", "+17375550111,Yo", "+17375550112,Yo")
				w.save("exclude", c.file)
				if c.refusal == "" {
					w.sendList(0, "--exclude", "exclude")
					w.wantTexts("+17375550112 Yo")
					return
				}
				w.sendList(2, "--exclude", "exclude", "--skip-bad-rows")
				w.wantSaid(c.refusal)
				w.wantTexts()
			})
		})
	}
}

func TestSTOPIsFoundInEveryShape(t *testing.T) {
	for _, shape := range []sandbox.Shape{sandbox.Flat, sandbox.Nested, sandbox.Snake} {
		t.Run(string(shape), func(t *testing.T) {
			inWorld(t, sandbox.Options{Shape: shape, Contacts: 100, Conversations: 80}, func(w *world) {
				w.run(0, "fetch", "--streams", "threads")
				list, want := []string{"to,body"}, []string{}
				for _, c := range w.Conversations() {
					if len(c.Numbers) > 1 || c.Closed || slices.Contains(list, c.Numbers[0]+",Yo") {
						continue
					}
					outcome := "pending"
					if slices.ContainsFunc(c.Messages, func(m sandbox.Message) bool { return m.Text == "STOP" }) {
						outcome = "excluded"
					}
					list, want = append(list, c.Numbers[0]+",Yo"), append(want, outcome)
				}
				w.saveList(list...)
				w.sendList(0, "--dry-run")
				w.wantSaid("texted STOP")
				w.wantReported("outcome", want...)
			})
		})
	}
}
