package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"odysync/api/sandbox"
	"odysync/config"
	"odysync/job"
)

// sandboxCertificate is where --play tls leaves the certificate that a client has to trust.
const sandboxCertificate = "odysync-sandbox.pem"

// sandboxSettings are those of `odysync sandbox`, which no other command shares.
type sandboxSettings struct {
	sandbox.Options
	addr, shape    string
	nights, faults int
	play           []string

	tls        bool
	faultKinds []sandbox.Fault // of --faults; the usual ones if empty
	fileFaults []sandbox.Fault // each breaks one file for good
}

func sandboxCommand() command {
	var settings sandboxSettings
	return command{
		use:   "sandbox",
		short: "Serve a stand-in for Ody and Toden on this machine",
		long: "Serves a stand-in for Ody and Toden on this machine until you press Ctrl-C, and prints its URL.\n" +
			"It takes any well-formed key, such as ody_test_x or sk_test_x, and sends nothing to anyone.\n\n" +
			"What the vendors leave open can be played another way, with --play:" + describeSandboxVariants(),
		example: "  odysync sandbox --contacts 50000 --latency 50ms --faults 5\n" +
			"  ODY_API_KEY=ody_test_x odysync export --ody-url http://127.0.0.1:8700",
		flags: []flagGroup{{"The sandbox", func(_ *config.Config, f *pflag.FlagSet) { settings.flags(f) }}},
		run:   func(in *invocation, ctx context.Context) error { return in.serveSandbox(ctx, settings) },
	}
}

func (s *sandboxSettings) flags(f *pflag.FlagSet) {
	const mostRecords = 10_000_000
	f.StringVar(&s.addr, "addr", "127.0.0.1:8700", "the loopback `HOST:PORT` to serve on; port 0 picks a free one")
	f.StringVar(&s.shape, "shape", string(sandbox.Flat), "the `SHAPE` of the records: flat, nested, snake, or bulk for plain ones that are cheap to serve")
	f.Uint64Var(&s.Seed, "seed", 1, "the same `N` gives the same workspace")
	f.Var(config.Between(&s.Contacts, 2000, 0, mostRecords), "contacts", "contacts in the workspace")
	f.Var(config.Between(&s.Conversations, 300, 0, mostRecords), "conversations", "conversations in the workspace")
	f.Var(config.Between(&s.Calls, 150, 0, mostRecords), "calls", "calls in the workspace; Ody lists the newest 200")
	f.Var(config.Between(&s.nights, 0, 0, 365), "nights", "serve the workspace as it is after this many nights, with 1% changed in each")
	f.Var(config.AtLeast(&s.Latency, 0, 0), "latency", "the time that each reply takes")
	f.Var(config.Between(&s.faults, 0, 0, 100), "faults", "percent of replies that fail, break off or are lost")
	f.Var(config.Between(&s.RateLimit.Requests, 0, 0, math.MaxInt32), "rate-limit", "requests that Ody allows in a window (default no limit)")
	f.Var(config.AtLeast(&s.RateLimit.Window, time.Minute, time.Millisecond), "rate-window", "the length of Ody's window")
	f.Var(config.Between(&s.Toden.RateLimit.Requests, 100, 1, math.MaxInt32), "toden-rate-limit", "requests that Toden allows in a window")
	f.Var(config.AtLeast(&s.Toden.RateLimit.Window, 15*time.Minute, time.Millisecond), "toden-rate-window", "the length of Toden's window")
	f.Var(config.AtLeast(&s.CursorLifetime, 0, 0), "cursor-lifetime", "how long a cursor holds (default for ever)")
	f.StringSliceVar(&s.play, "play", nil, "`WAYS` to differ from the plain contract, from the list above")
}

// resolve applies --shape and --play.
func (s *sandboxSettings) resolve() error {
	switch shape := sandbox.Shape(s.shape); {
	case slices.Contains(sandbox.Shapes, shape):
		s.Shape, s.HideClosed, s.Media.Links = shape, true, sandbox.SignedLinks
	case shape != "bulk":
		return fmt.Errorf("--shape: unknown shape %q: choose from flat, nested, snake, bulk", s.shape)
	}
	for _, name := range s.play {
		if err := s.playVariant(name); err != nil {
			return err
		}
	}
	if host, _, err := net.SplitHostPort(s.addr); err != nil || !config.IsLoopback(host) {
		return fmt.Errorf("--addr %s: the sandbox takes any key, so it serves only on loopback: give an address such as 127.0.0.1:8700", s.addr)
	}
	return nil
}

func (s *sandboxSettings) newSandbox() *sandbox.Server {
	vendors := sandbox.New(s.Options)
	vendors.SetFaults(float64(s.faults)/100, s.faultKinds...)
	for range s.nights {
		vendors.NextDay()
		vendors.Churn(0.01)
	}
	if len(s.fileFaults) > 0 {
		files := vendors.Files()
		for i := range min(len(files), len(s.fileFaults)) {
			vendors.BreakFile(files[i].Name, s.fileFaults[i])
		}
	}
	return vendors
}

// listen also returns the scheme of the sandbox's URL.
func (s *sandboxSettings) listen() (net.Listener, string, error) {
	listener, err := net.Listen("tcp", s.addr)
	if err != nil {
		return nil, "", fmt.Errorf("--addr: %w: choose another port, or 0 for any free one", err)
	}
	if !s.tls {
		return listener, "http", nil
	}
	settings, certificate, err := sandbox.NewTLS()
	if err == nil {
		err = os.WriteFile(sandboxCertificate, certificate, 0o600)
	}
	if err != nil {
		return nil, "", errors.Join(fmt.Errorf("--play tls: %w", err), listener.Close())
	}
	return tls.NewListener(listener, settings), "https", nil
}

// serveSandbox counts a signal as its proper end: there is nothing to resume.
func (in *invocation) serveSandbox(ctx context.Context, settings sandboxSettings) error {
	if err := settings.resolve(); err != nil {
		return job.WithExit(job.ExitSettings, err)
	}
	listener, scheme, err := settings.listen()
	if err != nil {
		return job.WithExit(job.ExitSettings, err)
	}
	if settings.tls {
		in.log.Info("wrote the sandbox's certificate: on Linux, name it in SSL_CERT_FILE to trust it", "file", sandboxCertificate)
	}
	vendors := settings.newSandbox()
	server := &http.Server{Handler: vendors, ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if _, err := fmt.Fprintf(in.stdout, "%s://%s\n", scheme, listener.Addr()); err != nil {
		return errors.Join(err, listener.Close())
	}
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	in.log.Info("the sandbox stopped", "requests", vendors.Requests(), "throttled", vendors.Throttled(),
		"deliveries", len(vendors.Deliveries()), "charges", len(vendors.Charges()))
	return nil
}
