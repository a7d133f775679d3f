package html_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"odysync/internal/browser"
	"odysync/internal/osfile"
	"odysync/internal/testtool"
	"odysync/record"
	"odysync/record/history"
	"odysync/sink/folder/html"
)

// workspace has each stream's records. One with "gone":true has been deleted in Ody.
type workspace map[string][]string

func (w workspace) source(_ context.Context, stream string, visit func(history.Stored) error) error {
	for _, json := range w[stream] {
		r := record.Record{ID: gjson.Get(json, "id").String(), JSON: []byte(json)}
		if err := visit(history.Stored{Record: r, Deleted: gjson.Get(json, "gone").Bool()}); err != nil {
			return err
		}
	}
	return nil
}

// write returns the folder of the workspace's archive.
func (w workspace) write(t *testing.T, a html.Archive) string {
	t.Helper()
	dir := t.TempDir()
	a.History = must(history.Read(t.Context(), w.source, history.Options{}))
	check(a.Write(t.Context(), func(name string, data []byte) error {
		check(os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o700))
		return os.WriteFile(filepath.Join(dir, name), data, 0o600)
	}))
	return dir
}

// tab is a browser on an archive.
type tab struct {
	*testing.T
	ctx context.Context
	top string // the folder's URL
}

// hangsAfter ends a test that waits for something which never comes.
const hangsAfter = 2 * time.Minute

func startTab(t *testing.T, dir string) *tab {
	ctx, cancel := context.WithTimeout(context.Background(), hangsAfter)
	t.Cleanup(cancel)
	ctx, stop, err := browser.Start(ctx, testtool.Path(t, "chromium"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return &tab{t, ctx, osfile.URL(dir) + "/"}
}

// openTab fails the test on any console message, dialog, or request that leaves the folder.
func openTab(t *testing.T, dir string) *tab {
	b := startTab(t, dir)
	var mu sync.Mutex
	var problems []string
	check(chromedp.Listen(b.ctx, func(event any) {
		if problem := b.problemIn(event); problem != "" {
			mu.Lock()
			defer mu.Unlock()
			problems = append(problems, problem)
		}
	}))
	t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		equal(t, "what the browser reported", problems, nil)
	})
	return b
}

func (b *tab) problemIn(event any) string {
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		// The browser draws its own players from data: URLs.
		if url := e.Request.URL; !strings.HasPrefix(url, b.top) && !strings.HasPrefix(url, "data:image/svg+xml") {
			return "a request for " + url
		}
	case *log.EventEntryAdded:
		return e.Entry.Text + " " + e.Entry.URL
	case *runtime.EventExceptionThrown:
		return e.ExceptionDetails.Text + " " + e.ExceptionDetails.Exception.Description
	case *runtime.EventConsoleAPICalled, *page.EventJavascriptDialogOpening:
		return fmt.Sprintf("%T", e)
	}
	return ""
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func (b *tab) open(name string) {
	b.Helper()
	b.do(chromedp.Navigate(b.top + name))
}

// follow does something that leads to another page, and waits for that to load.
func (b *tab) follow(step chromedp.Action[chromedp.Void]) {
	b.Helper()
	if _, err := chromedp.Run(b.ctx, chromedp.WaitEvent(page.LoadEventFired, nil, step)); err != nil {
		b.Fatal(err)
	}
}

func (b *tab) click(selector string) {
	b.Helper()
	b.follow(b.pointAt(selector))
}

// pointAt is a click of the mouse on the first match, which fails if something covers it.
func (b *tab) pointAt(selector string) chromedp.Action[chromedp.Void] {
	b.Helper()
	at, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]float64](fmt.Sprintf(`(target => {
		target.scrollIntoView({block: "center"});
		const box = target.getBoundingClientRect(), at = [box.x + box.width / 2, box.y + box.height / 2];
		if (!target.contains(document.elementFromPoint(...at))) throw new Error("it is hidden or covered");
		return at;
	})(document.querySelector(%q))`, selector)))
	if err != nil {
		b.Fatalf("%s: %v", selector, err)
	}
	return chromedp.MouseClickXY(at[0], at[1])
}

// await waits until an expression is true.
func (b *tab) await(expression string) {
	b.Helper()
	if _, err := chromedp.Run(b.ctx, chromedp.Poll[chromedp.Void](expression)); err != nil {
		b.Fatalf("%s: %v", expression, err)
	}
}

func (b *tab) texts(selector string) []string {
	b.Helper()
	return must(chromedp.Run(b.ctx, chromedp.Evaluate[[]string](fmt.Sprintf("Array.from(document.querySelectorAll(%q), e => e.textContent)", selector))))
}

func (b *tab) shows(selector string, want ...string) {
	b.Helper()
	equal(b.T, selector, b.texts(selector), want)
}

func (b *tab) search(query string) []browser.Result {
	b.Helper()
	return must(browser.Search(b.ctx, query))
}

// finds checks the results' titles and texts, each as "title: text".
func (b *tab) finds(query string, want ...string) {
	b.Helper()
	var got []string
	for _, result := range b.search(query) {
		got = append(got, result.Title+": "+result.Text)
	}
	equal(b.T, "results for "+query, got, want)
}

// must and check are for steps that are not under test; the panic's trace tells which one failed.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal(t *testing.T, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s (-want +got):\n%s", what, cmp.Diff(want, got))
	}
}
