// Package browser drives a headless Chromium over the archive, for tests, benchmarks and the README's screenshot.
package browser

import (
	"context"
	"slices"

	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"
)

// Start opens a tab in a new browser, which looks for nothing on the network. It ends with stop or with ctx.
func Start(ctx context.Context, program string) (tab context.Context, stop func(), err error) {
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.WindowSize(1280, 800),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
	})
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	tab, closeTab := chromedp.NewContext(ctx)
	stop = func() {
		closeTab()
		stopBrowser()
	}
	if err := chromedp.Do(tab); err != nil {
		stop()
		return nil, nil, err
	}
	return tab, stop, nil
}

// Result is one row of a search's results.
type Result struct{ Title, Text, URL string }

// search enters a query as if it were pasted, and waits until the page says how it ended.
const search = `async (query) => {
	const [box, status] = [document.getElementById("search"), document.getElementById("status")];
	box.value = query;
	box.dispatchEvent(new Event("input"));
	while (status.textContent === "Searching…") await new Promise((resume) => setTimeout(resume, 10));
	if (!/results?$/.test(status.textContent)) throw new Error(status.textContent);
	return Array.from(document.querySelectorAll("#results a"), (row) => (
		{Title: row.querySelector("b").textContent, Text: row.querySelector("span").textContent, URL: row.href}));
}`

// Search runs a search on the archive's page that is open.
func Search(tab context.Context, query string) ([]Result, error) {
	quoted, err := json.Marshal(query)
	if err != nil {
		return nil, err
	}
	return chromedp.Run(tab, chromedp.Evaluate[[]Result]("("+search+")("+string(quoted)+")", chromedp.EvalAwaitPromise))
}
