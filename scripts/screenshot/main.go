// Command screenshot makes docs/archive.png from the demo. Run it at the top of the checkout, with chromium on PATH.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"odysync/cli"
	"odysync/internal/browser"
	"odysync/internal/osfile"
)

const (
	output        = "docs/archive.png"
	width, height = 1280, 935
	openNewest    = `document.querySelector("#list .row").click()`
	// The list has come, and the players know their length.
	settled = `document.querySelector("#list .row") && Array.from(document.querySelectorAll("audio")).every(audio => audio.duration > 0)`
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	dir, err := os.MkdirTemp("", "odysync-screenshot-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	archive := filepath.Join(dir, "archive")
	export := []string{"export", "--demo", "--quiet", "--state", filepath.Join(dir, "state.db"), "--to", "html:" + archive, "--time-zone", "America/Chicago"}
	if exit := cli.Main(ctx, export); exit != 0 {
		return fmt.Errorf("the demo exited with %d", exit)
	}
	picture, err := photograph(ctx, osfile.URL(filepath.Join(archive, "index.html")))
	if err != nil {
		return err
	}
	return os.WriteFile(output, picture, 0o644)
}

func photograph(ctx context.Context, firstPage string) ([]byte, error) {
	tab, stop, err := browser.Start(ctx, "chromium")
	if err != nil {
		return nil, err
	}
	defer stop()
	if err := chromedp.Do(tab, chromedp.EmulateViewport(width, height), chromedp.Navigate(firstPage)); err != nil {
		return nil, err
	}
	if _, err := chromedp.Run(tab, chromedp.WaitEvent(page.LoadEventFired, nil, chromedp.Evaluate[chromedp.Void](openNewest))); err != nil {
		return nil, err
	}
	// A player fades its spinner out, and tells nobody when that is over.
	if err := chromedp.Do(tab, chromedp.Poll[chromedp.Void](settled), chromedp.Sleep(time.Second)); err != nil {
		return nil, err
	}
	return chromedp.Run(tab, chromedp.CaptureScreenshot())
}
