package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
)

// bar is one line of the display.
type bar struct {
	name        string
	done, total int
	bytes       int64 // downloaded
	drawn       *progressbar.ProgressBar

	// The rate runs from the first count to the last: progressbar's own would
	// take what a resumed run starts with for the work of an instant.
	first           int
	firstAt, lastAt time.Time
}

func (b *bar) move(done, total int) {
	if done == b.done && total == b.total {
		return
	}
	if b.done == 0 || done < b.done {
		b.first, b.firstAt = done, time.Now()
	}
	// A progressbar neither goes back nor goes on past its end.
	if done < b.done || total != b.total || done > total && b.done <= total {
		b.drawn = nil
	}
	if done != b.done {
		b.lastAt = time.Now()
	}
	b.done, b.total = done, total
}

func (b *bar) render() string {
	if b.done == 0 && b.total == 0 {
		return "-"
	}
	if b.drawn == nil {
		end := b.total
		if b.done > b.total {
			end = -1 // a spinner
		}
		b.drawn = progressbar.NewOptions(end,
			progressbar.OptionSetWriter(io.Discard), progressbar.OptionSetWidth(20), progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionShowCount(), progressbar.OptionShowTotalBytes(end > 0),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	}
	_ = b.drawn.Set(b.done) // fails only past the end
	line := strings.TrimRight(strings.TrimLeft(b.drawn.String(), "\r"), " ")
	if took := b.lastAt.Sub(b.firstAt); took >= frameInterval {
		if rate := float64(b.done-b.first) / took.Seconds(); rate >= 1 {
			line += fmt.Sprintf(" %.0f/s", rate)
		} else {
			line += fmt.Sprintf(" %.0f/h", rate*3600)
		}
	}
	if b.bytes > 0 {
		line += " " + humanize.Bytes(uint64(b.bytes))
	}
	return line
}
