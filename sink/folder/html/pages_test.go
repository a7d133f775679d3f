package html_test

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/go-json-experiment/json"

	"odysync/internal/testtool"
	"odysync/record/history"
	"odysync/sink"
	"odysync/sink/folder/html"
)

const (
	business = "+442079460000"
	zoe      = "+447700900123"
)

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

func message(at time.Time, from, text string) string {
	direction, to := "inbound", business
	if from == business {
		direction, to = "outbound", zoe
	}
	return fmt.Sprintf(`{"id":"m%d","createdAt":%q,"direction":%q,"from":%q,"to":%q,"body":%s}`,
		at.Unix(), at.Format(time.RFC3339), direction, from, to, must(json.Marshal(text)))
}

func thread(id string, messages ...string) string {
	return fmt.Sprintf(`{"id":%q,"thread":{"messages":[%s]}}`, id, strings.Join(messages, ","))
}

// withZoe is one conversation, in which she writes a text each hour from noon.
func withZoe(texts ...string) workspace {
	var messages []string
	for i, text := range texts {
		messages = append(messages, message(noon.Add(time.Duration(i)*time.Hour), zoe, text))
	}
	return workspace{
		"contacts":      {`{"id":"z","firstName":"Zoë","lastName":"Brontë","phone":"` + zoe + `","email":"zb@example.com"}`},
		"conversations": {`{"id":"../a/b","participants":["` + zoe + `"]}`},
		"threads":       {thread("../a/b", messages...)},
	}
}

func (w workspace) open(t *testing.T) *tab {
	b := openTab(t, w.write(t, html.Archive{Zone: time.UTC}))
	b.open("index.html")
	return b
}

func numbered(n int) (texts []string) {
	for i := range n {
		texts = append(texts, fmt.Sprintf("note %d.", i))
	}
	return texts
}

func TestALongConversationReadsWithoutJavaScript(t *testing.T) {
	texts := numbered(2001)
	b := withZoe(texts...).open(t)
	must(chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}))
	b.open("index.html")
	b.click("#list .row")
	b.shows(".message > p", texts[1334:]...)
	b.click(".timeline [rel=prev]")
	b.shows(".message > p", texts[667:1334]...)
	b.click(".timeline [rel=prev]")
	b.shows(".message > p", texts[:667]...)
	b.shows(".timeline [rel=prev]")
	b.click(".timeline [rel=next]")
	b.shows(".day:first-of-type", "Wednesday, 1 April 2026")
}

func TestLongListsAreSplitNewestFirst(t *testing.T) {
	w := workspace{}
	for i := range 501 {
		number, at := fmt.Sprintf("+447700900%03d", i), noon.Add(time.Duration(i)*time.Minute)
		w["contacts"] = append(w["contacts"], fmt.Sprintf(`{"id":"p%d","firstName":"%c%03d","phone":%q}`, i, 'A'+i/100, i, number))
		w["threads"] = append(w["threads"], thread(fmt.Sprint(i), message(at, number, "Hello")))
		w["calls"] = append(w["calls"], fmt.Sprintf(`{"id":"k%d","startedAt":%d,"direction":"inbound","from":%q}`, i, at.Unix(), number))
	}
	b := w.open(t)
	b.shows(".totals b", "501", "501", "501", "501")
	b.shows("#list .row:first-child b", "F500")
	b.click("#list .pager a:last-child")
	b.click("#list .row")
	b.shows("h1", "A000")
	b.await(`document.querySelector("#list [aria-current] b")?.textContent === "A000"`)
	b.open("calls-3.html")
	b.shows(".item:last-of-type h3 a", "A000")
	b.open("contacts.html")
	b.click(".letters a:last-child")
	b.shows(":target h3", "F500")
}

func TestWhatIsNotUnderstoodIsShownAsItIs(t *testing.T) {
	b := workspace{
		"contacts": {`{"id":"z","k1":"Zoë"}`},
		"calls":    {`{"id":"k","k2":"a short call"}`},
		"threads":  {thread("a", `{"id":"m","k3":"see you at six"}`), `{"id":"b","thread":{"k4":"see you at seven"}}`},
	}.open(t)
	for _, c := range []struct{ query, fields, remedy string }{
		{"six", "idmk3see you at six", "--field text="},
		{"seven", "k4see you at seven", "--field text="},
		{"short", "idkk2a short call", "--field time=calls."},
		{"zoe", "idzk1Zoë", "--field phone=contacts."},
	} {
		b.open("index.html")
		b.search(c.query)
		b.click("#results a")
		b.shows(":target .fields", c.fields)
		if notices := strings.Join(b.texts(".notice"), " "); !strings.Contains(notices, c.remedy) {
			t.Errorf("the page with %q does not name %s: %q", c.query, c.remedy, notices)
		}
	}
}

func TestWhatIsMissingOrDeletedIsSaid(t *testing.T) {
	w := withZoe("Look")
	w["conversations"][0] = strings.Replace(w["conversations"][0], "{", `{"gone":true,`, 1)
	w["media"] = []string{fmt.Sprintf(`{"id":"f","stream":"threads","record":"../a/b","item":"m%d","type":"image/png","problem":"Ody answered 404"}`, noon.Unix())}
	facts := []sink.Fact{{Name: "Written", Text: "Today"}, {Name: "Calls", Text: "Some may be missing.", Gap: true}}
	b := openTab(t, w.write(t, html.Archive{Title: "History with Zoë", Facts: facts}))
	b.open("index.html")
	b.shows("h1", "History with Zoë")
	b.shows(".gaps dd", "Some may be missing.", "1 attached file could not be included, and each is marked in its place. The commonest cause: Ody answered 404.")
	b.shows(".card:not(.gaps) dd", "Today")
	b.click("#list .row")
	b.shows(".missing", "Picture missing Ody answered 404")
	b.shows(".mark", "Deleted in Ody", "Deleted in Ody")
}

func TestTheChartsCountInLocalTime(t *testing.T) {
	w := withZoe("Hello")
	w["calls"] = []string{`{"id":"k","startedAt":"2026-04-30T23:30:00Z","direction":"inbound","from":"+447700900456"}`}
	b := openTab(t, w.write(t, html.Archive{Zone: time.FixedZone("CEST", 2*60*60)}))
	b.open("index.html")
	b.shows(".totals a", "1 Conversation", "1 Message", "1 Call", "1 Contact")
	b.shows(".chart:first-child td", "Mar 2026", "1", "0", "Apr 2026", "0", "0", "May 2026", "0", "1")
	b.shows(".chart:last-child tr:nth-child(3) td", "01:00", "1")
}

func TestAnEmptyHistoryHasItsPages(t *testing.T) {
	b := workspace{}.open(t)
	b.shows(".totals b", "0", "0", "0", "0")
	b.finds("anything")
	for _, list := range []string{"conversations", "calls", "contacts"} {
		b.click(`.rail a[href="` + list + `.html"]`)
	}
	b.shows(".bar p", "0 contacts")
}

func TestOnAPhoneInTheDarkInArabic(t *testing.T) {
	b := withZoe("مرحبا، هل وصل الطلب؟", strings.Repeat("unbroken", 60)).open(t)
	b.do(chromedp.EmulateViewport(340, 700))
	dark := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: dark}))
	for _, link := range []string{`.rail [href="calls.html"]`, `.rail [href="contacts.html"]`, `.rail [href="index.html"]`, ".totals a", "#list .row"} {
		b.click(link)
		b.await(`document.documentElement.scrollWidth <= 340`)
	}
	b.await(`Array.from(document.querySelectorAll(".message p"), p => getComputedStyle(p).direction).join() === "rtl,ltr"`)
	b.await(`getComputedStyle(document.body).backgroundColor.match(/\d+/g).every(part => part < 50)`)
	b.click(".back")
	b.shows("#list b", "Zoë Brontë")
}

func TestByKeyboardAlone(t *testing.T) {
	b := withZoe("first pear", "second pear").open(t)
	// KeyEvent would type the slash even though the page has taken it.
	must(chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"}))
	b.do(chromedp.KeyEvent("pear"))
	b.await(`document.getElementById("status").textContent === "2 results"`)
	b.follow(chromedp.KeyEvent(kb.ArrowDown + kb.ArrowDown + kb.Enter))
	b.shows(":target p", "first pear")
}

func TestAPrintedGroupNamesEachSender(t *testing.T) {
	w := withZoe()
	w["threads"][0] = thread("../a/b", message(noon, zoe, "Who is in?"), message(noon.Add(time.Minute), "+447700900456", "I am"),
		message(noon.Add(2*time.Minute), business, "So are we"))
	b := w.open(t)
	b.click("#list .row")
	reader := exec.Command(testtool.Path(t, "pdftotext"), "-layout", "-", "-")
	reader.Stdin = strings.NewReader(string(must(chromedp.Run(b.ctx, chromedp.PrintToPDF()))))
	printed := strings.Join(strings.Fields(string(must(reader.Output()))), " ")
	if want := "4 March 2026 Zoë Brontë Who is in? 12:00 +44 7700 900456 I am 12:01 +44 20 7946 0000 So are we 12:02"; !strings.HasSuffix(printed, want) {
		t.Errorf("printed %q, want it to end in %q", printed, want)
	}
	if strings.Contains(printed, "Contacts") {
		t.Errorf("printed the navigation: %q", printed)
	}
}

func TestAFileThatCannotBeStoredFailsTheArchive(t *testing.T) {
	full := errors.New("the disk is full")
	h := must(history.Read(t.Context(), withZoe("Hello").source, history.Options{}))
	for _, failing := range []string{"conversations/", "search/index.js", "index.html"} {
		err := html.Archive{History: h}.Write(t.Context(), func(name string, _ []byte) error {
			if strings.HasPrefix(name, failing) {
				return full
			}
			return nil
		})
		if !errors.Is(err, full) {
			t.Errorf("with %s failing, got error %v", failing, err)
		}
	}
}
