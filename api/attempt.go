package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"time"
)

// attempt makes one exchange and judges it. The reply is never nil.
func (c *Client) attempt(ctx context.Context, r *Request, turn ticket, id string) (*Reply, error) {
	reply := &Reply{RequestID: id}
	err := c.exchange(ctx, r, turn, reply)
	c.throttle.release(turn)
	if err != nil && ctx.Err() != nil {
		return reply, context.Cause(ctx)
	}
	if own, ok := errors.AsType[finalError](err); ok {
		return reply, own.error
	}

	failure := &Error{Vendor: c.vendor.Name, Status: reply.Status, RequestID: reply.RequestID}
	var certificate *tls.CertificateVerificationError
	switch {
	case reply.Status >= http.StatusMultipleChoices:
		failure.classify(c.vendor.retries(r, reply.Status))
		failure.location = reply.Header.Get("Location")
		c.vendor.Describe(failure, reply.Body)
	case errors.As(err, &certificate):
		failure.what, failure.Remedy = "could not be trusted", "check the URL and this machine's CA certificates"
	case err != nil && !errors.Is(err, ErrOversized):
		failure.what, failure.kind, failure.retried = "did not answer in full", ErrUnavailable, true
		failure.Remedy = "check the network and --timeout, then run again"
		if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
			failure.what, failure.Remedy = "could not be reached", "check the network and the URL, then run again"
		}
	default:
		if err == nil && r.Accept != nil {
			err = r.Accept(reply)
		}
		if err == nil {
			return reply, nil
		}
		failure.what, failure.kind, failure.retried = "sent a reply that cannot be used", ErrMalformed, true
		if errors.Is(err, ErrOversized) {
			failure.kind, failure.retried = errors.Join(ErrMalformed, ErrOversized), false
		}
		failure.Remedy = "run `odysync doctor`, and report it if it lasts"
	}
	if err != nil {
		failure.Message = err.Error()
	}
	failure.scrub(append([]string{c.Key}, r.Secrets...))
	return reply, failure
}

// finalError is a failure on our own side, which ends a request as it is.
type finalError struct{ error }

func final(err error) error {
	if err == nil {
		return nil
	}
	return finalError{err}
}

// exchange goes to the transport directly: following a redirect would take the key elsewhere.
func (c *Client) exchange(parent context.Context, r *Request, turn ticket, reply *Reply) error {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	defer cancel(nil)
	timeout := time.AfterFunc(c.Timeout, func() { cancel(context.DeadlineExceeded) })
	defer timeout.Stop()
	defer context.AfterFunc(parent, func() {
		_ = Sleep(ctx, r.Grace)
		cancel(nil)
	})()

	response, err := c.send(ctx, r, reply.RequestID)
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		reply.Status, reply.Header = response.StatusCode, response.Header
		reply.RequestID = cmp.Or(response.Header.Get("X-Request-Id"), reply.RequestID)
	}
	c.throttle.learn(turn, reply)
	switch {
	case err != nil:
	case r.download != nil && reply.Status/100 == 2:
		err = r.download.receive(response, timeout, c.Timeout)
	default:
		err = reply.read(response)
	}
	if err != nil && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return fmt.Errorf("timed out after %s", c.Timeout.Round(time.Millisecond))
	}
	return err
}

func (c *Client) send(ctx context.Context, r *Request, id string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, c.Origin+r.Path, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	request.GetBody = nil // or the transport would replay a POST unseen
	request.URL.RawQuery = r.Query.Encode()
	request.Header = http.Header{
		"Accept":        {"application/json"},
		"Authorization": {"Bearer " + c.Key},
		"User-Agent":    {c.UserAgent},
		"X-Request-Id":  {id},
	}
	if r.Body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	maps.Copy(request.Header, r.Header)
	if r.download != nil {
		r.download.address(request)
	}
	return c.Transport.RoundTrip(request)
}
