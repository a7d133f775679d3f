package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"
)

// attempt makes one exchange and judges it. The reply is never nil.
func (c *Client) attempt(ctx context.Context, r *Request, ticket ticket, id string) (*Reply, error) {
	reply := &Reply{RequestID: id}
	err := c.exchange(ctx, r, reply)
	c.throttle.learn(ticket, reply)
	c.throttle.release(ticket)
	if err != nil && ctx.Err() != nil {
		return reply, context.Cause(ctx)
	}

	failure := &Error{Vendor: c.vendor.Name, Status: reply.Status, RequestID: reply.RequestID}
	var certificate *tls.CertificateVerificationError
	switch {
	case reply.Status >= http.StatusMultipleChoices:
		failure.classify(c.vendor.retries(r, reply.Status))
		c.vendor.Describe(failure, reply.Body)
	case errors.As(err, &certificate):
		failure.what, failure.Remedy = "could not be trusted", "check the URL and this machine's CA certificates"
	case err != nil && !errors.Is(err, ErrOversized):
		failure.what, failure.kind, failure.retried = "did not answer in full", ErrUnavailable, true
		failure.Remedy = "check the network and --timeout, then run again"
	default:
		if err == nil && r.Accept != nil {
			err = r.Accept(reply)
		}
		if err == nil {
			return reply, nil
		}
		failure.what, failure.kind, failure.retried = "sent a reply that cannot be used", ErrMalformed, !errors.Is(err, ErrOversized)
		failure.Remedy = "run `odysync doctor`, and report it if it lasts"
	}
	if err != nil {
		failure.Message = err.Error()
	}
	failure.scrub(append([]string{c.Key}, r.Secrets...))
	return reply, failure
}

// exchange goes to the transport directly: following a redirect would take the key elsewhere.
func (c *Client) exchange(parent context.Context, r *Request, reply *Reply) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(parent), c.Timeout)
	defer cancel()
	defer context.AfterFunc(parent, func() {
		_ = Sleep(ctx, r.Grace)
		cancel()
	})()

	request, err := c.build(ctx, r, reply.RequestID)
	if err != nil {
		return err
	}
	response, err := c.Transport.RoundTrip(request)
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		reply.Status, reply.Header = response.StatusCode, response.Header
		reply.RequestID = cmp.Or(response.Header.Get("X-Request-Id"), reply.RequestID)
		err = reply.read(response)
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("timed out after %s", c.Timeout.Round(time.Millisecond))
	}
	return err
}

func (c *Client) build(ctx context.Context, r *Request, id string) (*http.Request, error) {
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
	return request, nil
}
