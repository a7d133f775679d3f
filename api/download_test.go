package api_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"odysync/api"
	"odysync/api/ody"
	"odysync/api/sandbox"
)

// downloaderOf reaches handler in memory, whatever host a link names.
func downloaderOf(handler http.HandlerFunc) (*api.Downloader, *ody.Client) {
	server := sandbox.New(sandbox.Options{})
	server.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) { handler(w, r) })
	client := ody.New(api.Config{
		Origin: "https://api.example.com", Key: "the-key", Transport: server.Transport(), Concurrency: 4, Timeout: 30 * time.Second, Retries: 2,
	})
	return api.NewDownloader(client.Client), client
}

func download(t *testing.T, d *api.Downloader, link string) (content string, err error) {
	err = d.Get(t.Context(), link, func(file api.Download) error {
		data, err := io.ReadAll(file.Body)
		content = string(data)
		return err
	})
	return content, err
}

func TestTheKeyStaysAtItsOrigin(t *testing.T) {
	hops := []string{
		"https://API.example.com:443/1", "https://api.example.com/2", "https://api.example.com:8443/3",
		"https://files.example.com/a%2Fb?z=1&sig=a%2Bb~", "https://api.example.com/5",
	}
	var seen []string
	downloader, client := downloaderOf(func(w http.ResponseWriter, r *http.Request) {
		seen = append(seen, r.URL.RequestURI()+" "+r.Header.Get("Authorization")+r.Referer())
		if len(seen) < len(hops) {
			http.Redirect(w, r, hops[len(seen)], http.StatusFound)
		}
	})
	if _, err := download(t, downloader, hops[0]); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"/1 Bearer the-key", "/2 Bearer the-key", "/3 ", "/a%2Fb?z=1&sig=a%2Bb~ ", "/5 "}, seen); diff != "" {
		t.Error(diff)
	}
	if got := client.Stats().Requests; got != 3 {
		t.Errorf("%d requests passed through the API's throttle, want the 3 to its origin", got)
	}
}

func TestWhyALinkGivesNoFile(t *testing.T) {
	status := func(code int, header ...string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if header != nil {
				w.Header().Set(header[0], header[1])
			}
			w.WriteHeader(code)
			_, _ = fmt.Fprint(w, r.URL)
		}
	}
	cases := []struct {
		name     string
		handler  http.HandlerFunc
		want     api.LinkError
		requests int64
	}{
		{"gone", status(404), api.LinkError{Problem: "gone (404)", MayHaveExpired: true}, 1},
		{"refused", status(403), api.LinkError{Problem: "refused (403)", MayHaveExpired: true}, 1},
		{"a failing host", status(503), api.LinkError{Problem: "its host failed (503)"}, 3},
		{"not ready", status(202), api.LinkError{Problem: "its host sent no whole file (202)"}, 1},
		{"half a body", status(200, "Content-Length", "9999"), api.LinkError{Problem: "the download was cut short"}, 3},
		{"a long rate limit", status(429, "Retry-After", "600"), api.LinkError{Problem: "its host's rate limit did not lift"}, 1},
		{"a redirect to plain HTTP", status(302, "Location", "http://files.example.com/"), api.LinkError{Problem: "not requested: the link is not HTTPS"}, 1},
		{"a redirect to a local name", status(302, "Location", "https://localhost/"), api.LinkError{Problem: "not requested: the link leads to a private address"}, 1},
		{"a malformed redirect", status(302, "Location", "https://%zz/?sig=1"), api.LinkError{Problem: "not requested: the link is malformed"}, 1},
		{"a circle of redirects", status(302, "Location", "/again"), api.LinkError{Problem: "the link redirects without end", MayHaveExpired: true}, 11},
		{"silence", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, api.LinkError{Problem: "its host did not answer"}, 3},
		{"silence midway", func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, "half")
			<-r.Context().Done()
		}, api.LinkError{Problem: "the download was cut short"}, 3},
	}
	for _, c := range cases {
		inVirtualTime(t, c.name, func(t *testing.T) {
			var requests atomic.Int64
			downloader, _ := downloaderOf(func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				c.handler(w, r)
			})
			_, err := download(t, downloader, "https://files.example.com/a?sig=secret")
			if got, ok := errors.AsType[*api.LinkError](err); !ok || *got != c.want || requests.Load() != c.requests {
				t.Errorf("got %#v after %d requests", err, requests.Load())
			}
		})
	}
}

func TestARefusalAsTheRunStopsIsNotTheRunsError(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	client := ody.New(api.Config{Origin: "https://api.example.com", Concurrency: 1, Timeout: time.Minute, Transport: refusingAs(stop)})
	err := api.NewDownloader(client.Client).Get(ctx, "https://files.example.com/a", func(api.Download) error { return nil })
	if !errors.Is(err, context.Canceled) || errors.Is(err, api.ErrRefused) {
		t.Fatalf("got %v, want only the stop", err)
	}
}

// refusingAs is a transport that answers 403 just as it stops the run.
type refusingAs func()

func (stop refusingAs) RoundTrip(*http.Request) (*http.Response, error) {
	stop()
	return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
}

func TestASlowDownloadOutlastsTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		downloader, _ := downloaderOf(func(w http.ResponseWriter, _ *http.Request) {
			for range 100 {
				time.Sleep(20 * time.Second)
				_, _ = io.WriteString(w, "x")
			}
		})
		if got, err := download(t, downloader, "https://files.example.com/a"); err != nil || got != strings.Repeat("x", 100) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestAHostThatIsDownIsLeftAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var requests atomic.Int64
		downloader, _ := downloaderOf(func(w http.ResponseWriter, r *http.Request) {
			if r.Host == "down.example.com" {
				requests.Add(1)
				w.WriteHeader(http.StatusBadGateway)
			}
		})
		for range 200 {
			_, _ = download(t, downloader, "https://down.example.com/a")
		}
		if _, err := download(t, downloader, "https://up.example.com/a"); err != nil || requests.Load() != 50*3 {
			t.Errorf("%d requests to the failing host, and the other gave %v", requests.Load(), err)
		}
	})
}

func TestTheAPIsOwnRateLimitIsNoFaultOfALink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		downloader, _ := downloaderOf(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "86400")
			w.WriteHeader(http.StatusTooManyRequests)
		})
		if _, err := download(t, downloader, "https://api.example.com/a"); !errors.Is(err, api.ErrUnavailable) {
			t.Errorf("got %v", err)
		}
	})
}

func TestARedirectToASecondLoopbackOrigin(t *testing.T) {
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "file"+r.Header.Get("Authorization"))
	}))
	defer store.Close()
	origin := httptest.NewServer(http.RedirectHandler(store.URL, http.StatusTemporaryRedirect))
	defer origin.Close()
	downloader := api.NewDownloader(ody.New(api.Config{Origin: origin.URL, Key: "the-key", Concurrency: 1, Timeout: time.Minute}).Client)
	defer downloader.Close()
	if got, err := download(t, downloader, origin.URL+"/a"); got != "file" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
