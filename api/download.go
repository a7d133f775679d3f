package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"odysync/internal/breaker"
)

const (
	maxRedirects = 10
	// hostPatience is how long another host's rate limit may hold up a file.
	hostPatience = 2 * time.Minute
	// After this many files in a row that a host failed to send, it is asked for no more.
	outageAfter = 50
)

// How the Problem begins when a host has denied a file.
const (
	Gone    = "gone"
	Refused = "refused"
)

// LinkError says why a link gave no file. Problem is in our own words, so it
// holds no secret and reads the same from run to run.
type LinkError struct {
	Problem string
	// MayHaveExpired is set if a fresh link could do better.
	MayHaveExpired bool
}

func (e *LinkError) Error() string { return e.Problem }

// Download is a file as it arrives.
type Download struct {
	Body        io.Reader
	Length      int64 // -1 if the server does not say
	ContentType string
}

// Downloader fetches the files that an API's records link to. It is safe for concurrent use.
//
// A link is not trusted. The key goes only to the API's own origin, where a
// request passes through the API's throttle. Any other origin must obey the
// address rule, and has a throttle of its own.
type Downloader struct {
	api  *host
	rule addressRule

	mu    sync.Mutex
	hosts map[string]*host // by origin
}

type host struct {
	*Client
	outage *breaker.Breaker
	down   atomic.Bool
}

// NewDownloader returns a downloader with the client's key and settings.
func NewDownloader(c *Client) *Downloader {
	d := &Downloader{api: &host{Client: c, outage: breaker.New(outageAfter)}, hosts: map[string]*host{}}
	if origin, err := url.Parse(c.Origin); err == nil {
		d.hosts[originOf(origin)], d.rule.loopback = d.api, isLoopback(origin)
	}
	return d
}

// Close closes the connections to other hosts.
func (d *Downloader) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, h := range d.hosts {
		if transport, ok := h.Transport.(*http.Transport); ok && h != d.api {
			transport.CloseIdleConnections()
		}
	}
}

// Get follows a link and gives the file to save, which is called again if the
// body breaks off. The error is save's own, a *LinkError, or else one that bears
// on every file: the end of ctx, or the API's rate limit.
func (d *Downloader) Get(ctx context.Context, link string, save func(Download) error) error {
	target, err := url.Parse(link)
	withKey := true
	for range maxRedirects + 1 {
		if err != nil {
			return &LinkError{Problem: "not requested: the link is malformed"}
		}
		var h *host
		if h, err = d.hostFor(target); err != nil {
			return err
		}
		withKey = withKey && h == d.api // another host must not steer a request that has the key
		err = h.get(ctx, &download{link: target, withKey: withKey, save: save})
		failure, ok := errors.AsType[*Error](err)
		if !ok || failure.Status/100 != 3 || failure.location == "" {
			return d.explain(ctx, h, err)
		}
		target, err = target.Parse(failure.location)
	}
	return &LinkError{Problem: "the link redirects without end", MayHaveExpired: true}
}

func (d *Downloader) hostFor(link *url.URL) (*host, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	origin := originOf(link)
	if known := d.hosts[origin]; known != nil {
		return known, nil
	}
	if err := d.rule.checkLink(link); err != nil {
		return nil, err
	}
	config, vendor := d.api.Config, d.api.vendor
	config.Origin, config.Key, config.Reserve, config.Log = origin, "", 0, slog.New(slog.DiscardHandler)
	vendor.Name, vendor.Describe = link.Host, func(*Error, []byte) {}
	if d.api.ownTransport {
		transport := newTransport(config)
		d.rule.guard(transport, link)
		config.Transport = transport
	}
	client := New(vendor, config)
	client.throttle.patience = hostPatience
	client.throttle.pacer.width = float64(config.Concurrency) // a file store needs no slow start
	d.hosts[origin] = &host{Client: client, outage: breaker.New(outageAfter)}
	return d.hosts[origin], nil
}

func (h *host) get(ctx context.Context, file *download) error {
	if h.down.Load() {
		return &LinkError{Problem: "not requested: its host is failing"}
	}
	_, err := h.Do(ctx, Request{Background: true, download: file})
	if !errors.Is(err, ErrUnavailable) {
		h.outage.Success()
	} else if h.outage.Failure() {
		h.down.Store(true)
	}
	return err
}

func (d *Downloader) explain(ctx context.Context, h *host, err error) error {
	failure, answered := errors.AsType[*Error](err)
	limited := StatusOf(err) == http.StatusTooManyRequests || !answered && (errors.Is(err, ErrUnavailable) || errors.Is(err, ErrOutOfTime))
	switch {
	case err != nil && ctx.Err() != nil: // what the host said last is about one file, and must not pass for the run's error
		return context.Cause(ctx)
	case limited && h == d.api:
		return err
	case limited:
		return &LinkError{Problem: "its host's rate limit did not lift"}
	case !answered:
		return err
	case failure.Status == http.StatusNotFound, failure.Status == http.StatusGone:
		return &LinkError{Problem: fmt.Sprintf("%s (%d)", Gone, failure.Status), MayHaveExpired: true}
	case failure.Status/100 == 2:
		return &LinkError{Problem: "the download was cut short"}
	case failure.Status != 0 && errors.Is(failure, ErrUnavailable):
		return &LinkError{Problem: fmt.Sprintf("its host failed (%d)", failure.Status)}
	case failure.Status != 0:
		return &LinkError{Problem: fmt.Sprintf("%s (%d)", Refused, failure.Status), MayHaveExpired: true}
	case errors.Is(failure, ErrUnavailable):
		return &LinkError{Problem: "its host did not answer"}
	}
	return &LinkError{Problem: "its host's certificate could not be trusted"}
}

// download is the part of a request that asks for a file.
type download struct {
	link    *url.URL
	withKey bool
	save    func(Download) error
}

// address points a request at the link, whose query goes out byte for byte as it was signed.
func (d *download) address(request *http.Request) {
	request.URL, request.Host = d.link, d.link.Host
	request.Header.Set("Accept", "*/*")
	if d.withKey {
		return
	}
	request.Header.Del("Authorization")
	if password, given := d.link.User.Password(); given {
		request.SetBasicAuth(d.link.User.Username(), password)
	}
}

// receive hands a body to save. From here on, the timeout is for silence.
func (d *download) receive(response *http.Response, timeout *time.Timer, silence time.Duration) error {
	if response.StatusCode != http.StatusOK {
		return final(&LinkError{Problem: fmt.Sprintf("its host sent no whole file (%d)", response.StatusCode)})
	}
	timeout.Stop()
	body := &watchedBody{body: response.Body, timeout: timeout, silence: silence}
	err := d.save(Download{Body: body, Length: response.ContentLength, ContentType: response.Header.Get("Content-Type")})
	return cmp.Or(body.err, final(err))
}

// watchedBody runs a timeout during each read, and remembers a read that failed.
type watchedBody struct {
	body    io.Reader
	timeout *time.Timer
	silence time.Duration
	err     error
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.timeout.Reset(b.silence)
	n, err := b.body.Read(p)
	b.timeout.Stop()
	if err != nil && err != io.EOF {
		b.err = err
	}
	return n, err
}
