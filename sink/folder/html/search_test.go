package html_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"odysync/internal/browser"
	"odysync/sink/folder/html"
)

func TestSearchInAnyScript(t *testing.T) {
	cases := []struct{ name, text, query string }{
		{"accents and case", "Un CAFÉ crème", "cafe CREME"},
		{"an accent only in the query", "manana", "mañana"},
		{"a sharp s", "Hauptstraße 5", "STRASSE"},
		{"a Turkish i", "İstanbul'da ılık", "istanbul ILIK"},
		{"a final sigma", "ο δρόμος", "ΔΡΟΜΟΣ"},
		{"Cyrillic", "Спасибо большое", "спасибо"},
		{"Arabic vowels, behind a prefix", "وَالحَدِيقَة جميلة", "حديقة"},
		{"Arabic digits", "رقم ٤٧١١", "4711"},
		{"Hebrew points", "שָׁלוֹם", "שלום"},
		{"Chinese", "我想预约明天上午", "预约"},
		{"one character", "我的猫很好", "猫"},
		{"Japanese in half width", "ガーデンの予約です", "ｶﾞｰﾃﾞﾝ"},
		{"Thai", "ขอบคุณมากครับ", "มาก"},
		{"Korean", "감사합니다", "감사"},
		{"Hindi", "बहुत धन्यवाद", "धन्यवाद"},
		{"an emoji", "So pretty 🌻", "🌻"},
		{"a curly apostrophe", "It won’t fit", "won't"},
		{"a pattern's signs", "Is (a+b)* $5?", "(a+b)*"},
		{"a phrase", "red wheel barrow", `"wheel barrow"`},
	}
	texts := []string{"barrow wheel", "two\nlines\u2028and\ta tab"}
	for _, c := range cases {
		texts = append(texts, c.text)
	}
	b := withZoe(texts...).open(t)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { (&tab{t, b.ctx, b.top}).finds(c.query, "Zoë Brontë: "+c.text) })
	}
	b.finds("wheel barrow", "Zoë Brontë: red wheel barrow", "Zoë Brontë: barrow wheel")
	b.finds("two tab", "Zoë Brontë: two lines\u2028and\ta tab")
	b.finds("cafe barrow")
	b.finds(`""`)
}

func TestSearchForANumberInAnySpelling(t *testing.T) {
	w := withZoe("Hello")
	w["calls"] = []string{`{"id":"k","startedAt":"2026-03-04T12:00:00Z","direction":"inbound","from":"+447700900456"}`}
	b := w.open(t)
	const found = "Zoë Brontë: +44 7700 900123" // her conversation, then her contact
	for _, query := range []string{zoe, "07700 900123", "+44 (0)7700 900-123", "0044 7700900123", "900123", "bronte zoe"} {
		b.finds(query, found, found)
	}
	b.finds("zb@example.com", found)
	b.finds("07700900456", "+44 7700 900456: Incoming call · 4 Mar 2026")
	b.click("#results a")
	b.shows(":target h3", "+44 7700 900456")
}

// The filters must never hide a text, whatever its bytes, and the script must fold it as the index did.
func TestEveryPartOfATextIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var texts []string
	for range 30 {
		var letters []rune
		for range 6 {
			block := []rune{0xc0, 0x140, 0x391, 0x410, 0x620, 0x650, 0x905, 0x1e80, 0x3041, 0x4e00, 0xac00, 0xfb50, 0xff21, 0x1f330}[random.IntN(14)]
			letters = append(letters, block+random.Int32N(48))
		}
		texts = append(texts, string(letters))
	}
	b := withZoe(texts...).open(t)
	for _, text := range texts {
		query := string([]rune(text)[1:])
		if results := b.search(query); len(results) != 1 || results[0].Text != text {
			t.Errorf("%+q found %+q, want %+q", query, results, text)
		}
	}
}

func TestManyHitsComeNewestFirstAndLeadToTheirPage(t *testing.T) {
	texts := numbered(1500) // over three months and two pages
	b := withZoe(texts...).open(t)
	b.search("note")
	b.shows("#status", "More than 100 results")
	for shown := 200; shown <= len(texts); shown += 100 {
		b.do(b.pointAt("#results button"))
		b.await(fmt.Sprintf(`document.querySelectorAll("#results a").length === %d && !document.querySelector("#results button").disabled`, shown))
	}
	for i, text := range b.texts("#results span") {
		if want := texts[len(texts)-1-i]; text != want {
			t.Fatalf("result %d is %q, want %q", i, text, want)
		}
	}
	b.shows("#results button:not([hidden])")
	b.search(`"note 500."`)
	b.click("#results a")
	b.shows(":target p", "note 500.")
	b.await(`(box => box.top > 70 && box.bottom < innerHeight)(document.querySelector(":target").getBoundingClientRect())`)
}

func TestASearchLoadsOnlyWhatMayMatchAndSaysWhatIsLost(t *testing.T) {
	texts := numbered(1500)
	texts[0] = "a zucchini"
	dir := withZoe(texts...).write(t, html.Archive{})
	for _, shard := range must(filepath.Glob(filepath.Join(dir, "search", "[0-9]*.js"))) {
		if !strings.Contains(string(must(os.ReadFile(shard))), "zucchini") {
			check(os.Remove(shard))
		}
	}
	b := startTab(t, dir)
	b.open("index.html")
	b.finds("zucchini", "Zoë Brontë: a zucchini")
	if _, err := browser.Search(b.ctx, "note"); err == nil || !strings.Contains(err.Error(), "Copy the whole folder again") {
		t.Errorf("a search of lost files ended in %v", err)
	}
}
