package cli

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"odysync/api"
	"odysync/internal/osfile"
	"odysync/record"
	"odysync/sync/media"
)

const (
	frameInterval = 100 * time.Millisecond
	logInterval   = 30 * time.Second
)

// display owns standard error. On a terminal it keeps a bar for each piece of
// work below the log; elsewhere it logs the same counts now and then.
type display struct {
	out  io.Writer
	live bool

	mu    sync.Mutex
	bars  []*bar
	frame []string     // the lines on the screen
	files *media.Meter // moves the bar of media, if there is one
}

func newDisplay(out io.Writer, animate bool) *display {
	return &display{out: out, live: animate && obeysEscapeCodes(out)}
}

func obeysEscapeCodes(out io.Writer) bool {
	return isTerminal(out) && os.Getenv("TERM") != "dumb" && osfile.EnableEscapeCodes(out.(*os.File))
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// report moves a bar, adding it if it is new. The total is a guess, or 0.
func (d *display) report(name string, done, total int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.bars, func(b *bar) bool { return b.name == name })
	if i < 0 {
		i, d.bars = len(d.bars), append(d.bars, &bar{name: name})
	}
	d.bars[i].move(done, total)
}

func (d *display) watchFiles(meter *media.Meter) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.files = meter
}

func (d *display) readFiles() {
	for _, b := range d.bars {
		if b.name == record.Media && d.files != nil {
			done, total, bytes := d.files.Read()
			b.move(done, total)
			b.bytes = bytes
		}
	}
}

// show displays the bars, and the client's waits, until stop is called.
func (d *display) show(client *api.Client, log *slog.Logger) (stop func()) {
	interval, refresh := logInterval, func() { d.logCounts(log) }
	if d.live {
		interval, refresh = frameInterval, func() { d.draw(client.Stats().ResumeAt) }
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for tick := time.Tick(interval); ; refresh() {
			select {
			case <-tick:
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
		d.mu.Lock()
		defer d.mu.Unlock()
		d.bars = nil
		d.repaint("", nil)
	}
}

func (d *display) logCounts(log *slog.Logger) {
	var counts []any
	d.mu.Lock()
	d.readFiles()
	for _, b := range d.bars {
		counts = append(counts, b.name, b.done)
		if b.bytes > 0 {
			counts = append(counts, b.name+"_bytes", b.bytes)
		}
	}
	d.mu.Unlock()
	log.Info("progress", counts...)
}

func (d *display) draw(resumeAt time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.readFiles()
	var frame []string
	for _, b := range d.bars {
		frame = append(frame, fmt.Sprintf("%-13s %s", b.name, b.render()))
	}
	if wait := time.Until(resumeAt); wait > 0 {
		frame = append(frame, fmt.Sprintf("waiting for the rate limit: %s", (wait+time.Second-1).Truncate(time.Second)))
	}
	d.repaint("", frame)
}

// println writes a line above the bars.
func (d *display) println(line string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.repaint(line+"\n", d.frame)
}

func (d *display) repaint(text string, frame []string) {
	if len(d.frame) > 0 {
		text = fmt.Sprintf("\r\x1b[%dA\x1b[J", len(d.frame)) + text
	}
	if len(frame) > 0 {
		text += "\x1b[?7l" + strings.Join(frame, "\n") + "\x1b[?7h\n" // a line that wrapped would not be erased
	}
	d.frame = frame
	_, _ = io.WriteString(d.out, text) // there is nowhere left to report a failure
}
