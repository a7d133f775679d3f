package doctor

import (
	"context"
	"errors"
	"slices"

	"github.com/dustin/go-humanize"

	"odysync/api"
	"odysync/checkpoint"
	"odysync/checkpoint/files"
	"odysync/record"
	"odysync/sync/media"
)

// linksTried allows for a few files that are gone.
const linksTried = 3

// checkMedia tries a download from the links that the other checks have met. It saves nothing.
func (c *Checkup) checkMedia(ctx context.Context) error {
	if len(c.links) == 0 {
		c.okf(record.Media, "no download was tried, as the records seen link to no file")
		return nil
	}
	downloader := api.NewDownloader(c.Client.Client)
	defer downloader.Close()
	var failure *api.LinkError
	for _, link := range c.links[:min(len(c.links), linksTried)] {
		ctx, cancel := context.WithTimeoutCause(ctx, 2*c.Client.Timeout, &api.LinkError{Problem: "its host did not answer in time"})
		mediaType, err := media.Try(ctx, downloader, link)
		cancel()
		if err == nil {
			c.okf(record.Media, "a download works, and gave %s", mediaType)
			return nil
		}
		if !errors.As(err, &failure) {
			return err
		}
	}
	c.warnf(record.Media, "no file could be downloaded (%s), so media will be partial: check that this machine may reach other hosts than Ody's", failure.Problem)
	return nil
}

func (c *Checkup) checkRoomForMedia(dir string, free uint64) {
	if !slices.Contains(c.Streams, record.Media) {
		return
	}
	reserve := checkpoint.DiskReserve(c.State)
	if free <= reserve {
		c.warnf(record.Media, "no file will be downloaded, as %s must stay free for the records: make room in %s", humanize.Bytes(reserve), dir)
		return
	}
	c.okf(record.Media, "files go to %s, which has room for %s more; a file destination keeps its own copy of each", files.Beside(c.State), humanize.Bytes(free-reserve))
}
