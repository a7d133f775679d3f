// Package monitor tells Prometheus and dead man's switches how a run ended.
//
// Its rules: reporting neither fails a run nor holds it up for long, only a
// good export counts as a success, and no error repeats a URL, which may be a secret.
package monitor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"odysync/api"
	"odysync/checkpoint"
	"odysync/internal/osfile"
)

const (
	attempts   = 3
	retryAfter = 300 * time.Millisecond
)

// Report is how one run ended. What the run could not learn stays zero.
type Report struct {
	Name        string // the user's name for the workspace, if any
	StatePath   string
	StateID     string
	LastSuccess time.Time // the end of the last good export, whichever run reports it
	Streams     []checkpoint.Stream

	Command  string
	ExitCode int
	Outcome  Outcome
	Ended    time.Time
	Took     time.Duration
	Requests api.Stats
}

// Outcome is what a run means to a dead man's switch.
type Outcome int

// The outcomes.
const (
	Neither Outcome = iota
	Success
	Failure
)

// Targets are where to report. Each is optional.
type Targets struct{ MetricsFile, Pushgateway, PingURL string }

// Check finds the settings under which no report could arrive. It calls no URL, since that would count as a report.
func (to Targets) Check() error {
	errs := []error{checkURL("--pushgateway", to.Pushgateway), checkURL("--ping-url", to.PingURL)}
	if folder := filepath.Dir(to.MetricsFile); to.MetricsFile != "" && osfile.CheckWritable(folder) != nil {
		errs = append(errs, fmt.Errorf("--metrics-file: %s is not a folder that this user can write to: choose another", folder))
	}
	return errors.Join(errs...)
}

func checkURL(flag, text string) error {
	if _, err := parseURL(text); err != nil && text != "" {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}

// Send reports to all targets at once, and returns what went wrong by the end of ctx.
func Send(ctx context.Context, r Report, to Targets) (failures []error) {
	outcomes := map[string]chan error{}
	start := func(flag, target string, send func(context.Context, string) error) {
		if target != "" {
			outcome := make(chan error, 1)
			outcomes[flag] = outcome
			go func() { outcome <- send(ctx, target) }()
		}
	}
	start("--metrics-file", to.MetricsFile, r.writeFile)
	start("--pushgateway", to.Pushgateway, r.push)
	start("--ping-url", to.PingURL, r.ping)

	for flag, outcome := range outcomes {
		var err error
		select {
		case err = <-outcome:
		case <-ctx.Done(): // a hung disk heeds no context
			err = errors.New("it did not answer in time")
			if len(outcome) > 0 {
				err = <-outcome
			}
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("could not report to %s: %w", flag, err))
		}
	}
	return failures
}

// ping calls the URL after a success, and its /fail after a failure.
func (r Report) ping(ctx context.Context, target string) error {
	if r.Outcome == Neither {
		return nil
	}
	u, err := parseURL(target)
	if err != nil {
		return err
	}
	if r.Outcome == Failure {
		u = u.JoinPath("fail")
	}
	return call(ctx, http.MethodGet, u, "")
}

func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("it is not a URL: start it with http:// or https://")
	}
	return u, nil
}

func call(ctx context.Context, method string, u *url.URL, body string) error {
	for attempt := 1; ; attempt++ {
		status, err := exchange(ctx, method, u, body)
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err // without the URL
		} else if status >= http.StatusMultipleChoices {
			err = fmt.Errorf("it answered %d %s: check the URL", status, http.StatusText(status))
		}
		worthRetrying := status == 0 || status >= http.StatusInternalServerError
		if !worthRetrying || attempt == attempts || api.Sleep(ctx, retryAfter) != nil {
			return err
		}
	}
}

func exchange(ctx context.Context, method string, u *url.URL, body string) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, method, u.String(), strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("User-Agent", "odysync")
	// A redirect to a sign-in page would pass for success.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return response.StatusCode, nil
}
