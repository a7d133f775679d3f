package html

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"sync"

	"odysync/sink"

	"github.com/dustin/go-humanize/english"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

//go:embed templates
var templateFiles embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"number": number, "plural": english.PluralWord}).ParseFS(templateFiles, "templates/*.html"))
})

// page is what the frame around every page needs.
type page struct {
	Template string
	Title    string
	Site     string            // the archive's title
	Root     string            // leads from the page to the top of the archive
	Sidebar  *conversationList // nil leaves it to the script, or every page would hold a copy
	Current  string            // the link of the conversation that is open
	Body     any
}

func (p page) render() ([]byte, error) {
	var out bytes.Buffer
	err := templates().ExecuteTemplate(&out, p.Template+".html", p)
	return out.Bytes(), err
}

func (s *site) addPage(name string, p page) {
	p.Site = s.Title
	s.addFile(name, p.render)
}

// unanswered lists what could not be found in a stream's records.
func (s *site) unanswered(stream string) (notices []string) {
	for _, question := range s.History.Unanswered {
		if question.Stream == stream {
			notices = append(notices, sink.NotUnderstood(question).Text)
		}
	}
	return notices
}

// addScript stores data as a script, the only kind of file that a page on a disk may read.
func (s *site) addScript(name string, data func() any) {
	s.addFile(name, func() ([]byte, error) {
		encoded, err := json.Marshal(data(), json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.EscapeForJS(true))
		return fmt.Appendf(nil, "document.currentScript.data = %s;\n", encoded), err
	})
}

// pager links one page of a list to its neighbours.
type pager struct {
	Number, Count               int
	First, Previous, Next, Last string // empty at the list's ends
}

// split cuts a list into pages of at most size items, and always gives one. Pages count from 1.
func split[T any](items []T, size int, name func(number, count int) string, add func(name string, items []T, p pager)) {
	count := max(1, (len(items)+size-1)/size)
	for n := 1; n <= count; n++ {
		p := pager{Number: n, Count: count}
		if n > 1 {
			p.First, p.Previous = name(1, count), name(n-1, count)
		}
		if n < count {
			p.Next, p.Last = name(n+1, count), name(count, count)
		}
		add(name(n, count), items[(n-1)*size:min(n*size, len(items))], p)
	}
}

// evenSize spreads items over as few pages as most allows. A conversation opens at its last page, which must not be a stub.
func evenSize(items, most int) int {
	pages := max(1, (items+most-1)/most)
	return max(1, (items+pages-1)/pages)
}

// numbered names a list's pages as in calls.html, calls-2.html.
func numbered(list string) func(number, count int) string {
	return func(number, _ int) string {
		if number == 1 {
			return list + ".html"
		}
		return fmt.Sprintf("%s-%d.html", list, number)
	}
}

// From is the pager for a page that root leads from.
func (p pager) From(root string) pager {
	for _, link := range []*string{&p.First, &p.Previous, &p.Next, &p.Last} {
		if *link != "" {
			*link = root + *link
		}
	}
	return p
}
