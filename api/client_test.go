package api_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"odysync/api"
	"odysync/api/ody"
	"odysync/api/sandbox"
	"odysync/record"
)

func connect(server *sandbox.Server, reserve int) *ody.Client {
	return ody.New(api.Config{
		Origin: "http://127.0.0.1:1", Key: "ody_live_0123456789abcdef", Transport: server.Transport(),
		Concurrency: 32, Reserve: reserve, Timeout: 30 * time.Second, Retries: 2,
	})
}

func inVirtualTime(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

// burst makes n requests at once, and returns how long they took.
func burst(ctx context.Context, client *ody.Client, n int) (time.Duration, error) {
	began := time.Now()
	var group errgroup.Group
	group.SetLimit(64)
	for range n {
		group.Go(func() error {
			calls, _ := record.StreamNamed(record.Calls)
			_, err := client.Page(ctx, calls, ody.Query{})
			return err
		})
	}
	err := group.Wait()
	return time.Since(began), err
}

func TestQuotaHeadersPreventEvery429(t *testing.T) {
	for _, limit := range []sandbox.RateLimit{
		{Requests: 1, Window: time.Second}, {Requests: 5, Window: time.Second}, {Requests: 40, Window: 2 * time.Second},
		{Requests: 100, Window: 15 * time.Minute}, {Requests: 50, Window: time.Hour},
	} {
		styles := []sandbox.QuotaHeaders{sandbox.QuotaSeconds, sandbox.QuotaEpoch, sandbox.QuotaCombined, sandbox.QuotaPolicy}
		for variant := range 32 { // every mix of the four choices below
			limit.Headers = styles[variant%4]
			limit.Aligned = variant/4%2 == 1
			reserve := []int{0, 10}[variant/8%2]
			skew := []time.Duration{-10 * time.Minute, 10 * time.Minute}[variant/16]
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(time.Duration(variant) * 137 * time.Millisecond)
				server := sandbox.New(sandbox.Options{RateLimit: limit, ClockSkew: skew, Latency: 30 * time.Millisecond})
				took, err := burst(t.Context(), connect(server, reserve), 4*limit.Requests)
				if err != nil || server.Throttled() > 0 || took > 5*(limit.Window+2*time.Second) {
					t.Errorf("%+v, reserve %d, skew %s: %d refusals in %s: %v", limit, reserve, skew, server.Throttled(), took, err)
				}
			})
		}
	}
}

func TestAServerThatRoundsItsResetDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := sandbox.New(sandbox.Options{})
		var opened time.Time
		var used int
		server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			time.Sleep(10 * time.Millisecond)
			if time.Since(opened) >= 3*time.Second {
				opened, used = time.Now(), 0
			}
			if used++; used > 10 {
				t.Error("the limit was passed")
			}
			w.Header().Set("RateLimit-Remaining", fmt.Sprint(10-used))
			w.Header().Set("RateLimit-Reset", fmt.Sprint(int((3*time.Second - time.Since(opened)).Seconds())))
			next.ServeHTTP(w, r)
		})
		client := connect(server, 0)
		for range 50 {
			if _, err := burst(t.Context(), client, 1); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestTheReserveIsLeftAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := sandbox.New(sandbox.Options{RateLimit: sandbox.RateLimit{Requests: 100, Window: time.Minute}, Latency: time.Millisecond})
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Second)
		defer cancel()
		if _, err := burst(ctx, connect(server, 25), 300); !errors.Is(err, api.ErrOutOfTime) || server.Requests() != 3*75 {
			t.Errorf("%d requests in three windows, want %d: %v", server.Requests(), 3*75, err)
		}
	})
}

func TestOne429PausesEveryone(t *testing.T) {
	const skew = -10 * time.Minute
	cases := []struct {
		name, retryAfter string
		least            time.Duration
	}{
		{"seconds", "7", 7 * time.Second},
		{"a date by the server's clock", "date", 20 * time.Second},
		{"zero", "0", 100 * time.Millisecond},
		{"a word", "soon", 100 * time.Millisecond},
		{"below zero", "-5", 100 * time.Millisecond},
	}
	for _, c := range cases {
		retryAfter, least := c.retryAfter, c.least
		inVirtualTime(t, c.name, func(t *testing.T) {
			server, began := sandbox.New(sandbox.Options{}), time.Now()
			server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if server.Requests() > 1 {
					if early := least - time.Since(began); early > 0 {
						t.Errorf("Retry-After %s: a request came %s early", retryAfter, early)
					}
					next.ServeHTTP(w, r)
					return
				}
				w.Header().Set("Date", began.Add(skew).UTC().Format(http.TimeFormat))
				w.Header().Set("Retry-After", strings.Replace(retryAfter, "date", began.Add(skew+least).UTC().Format(http.TimeFormat), 1))
				w.WriteHeader(http.StatusTooManyRequests)
			})
			if took, err := burst(t.Context(), connect(server, 10), 10); err != nil || took > least+time.Second {
				t.Errorf("Retry-After %s: took %s: %v", retryAfter, took, err)
			}
		})
	}
}

func TestAnHourOf429sEndsTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := sandbox.New(sandbox.Options{})
		server.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.WriteHeader(http.StatusTooManyRequests)
		})
		took, err := burst(t.Context(), connect(server, 10), 3)
		if !errors.Is(err, api.ErrUnavailable) || took.Round(5*time.Minute) != time.Hour || server.Requests() > 400 {
			t.Errorf("%d requests in %s: %v", server.Requests(), took, err)
		}
	})
}

func TestRetriesCanBeTraced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := sandbox.New(sandbox.Options{})
		server.SetFaults(1, sandbox.Internal)
		var ids []string
		server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			ids = append(ids, r.Header.Get("X-Request-Id"))
			next.ServeHTTP(w, r)
		})
		_, err := burst(t.Context(), connect(server, 10), 1)
		stem := regexp.MustCompile(`^[\w-]{16,60}-`).FindString(ids[0])
		if got, want := strings.Join(ids, " "), fmt.Sprintf("%[1]s1 %[1]s2 %[1]s3", stem); got != want || !strings.Contains(err.Error(), "500 internal, request "+ids[2]) {
			t.Errorf("sent %s, and failed with: %v", got, err)
		}
	})
}

func TestARedirectIsNotFollowed(t *testing.T) {
	server := sandbox.New(sandbox.Options{})
	server.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, "http://127.0.0.1:2/elsewhere", http.StatusTemporaryRedirect)
	})
	if _, err := burst(t.Context(), connect(server, 10), 1); api.StatusOf(err) != http.StatusTemporaryRedirect || server.Requests() != 1 {
		t.Errorf("%d requests: %v", server.Requests(), err)
	}
}
