package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheDisplay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		d := &display{out: &screen, live: true}
		for _, step := range []struct {
			done, total int
			wait        time.Duration
			want        string
		}{
			{0, 0, 0, "contacts      -"},
			{4000, 8000, 0, "(4000/8000)\x1b"}, // what a resumed run starts with is no rate
			{4200, 8000, 0, "(4200/8000) 200/s"},
			{8200, 8000, 0, "(8200) 2100/s"},
			{200, 8200, 90 * time.Second, "(200/8200)\nwaiting for the rate limit: 1m30s"},
		} {
			screen.Reset()
			d.report("contacts", step.done, step.total)
			if d.draw(time.Now().Add(step.wait)); !strings.Contains(screen.String(), step.want) {
				t.Errorf("want %q in %q", step.want, screen.String())
			}
			time.Sleep(time.Second)
		}
	})
}
