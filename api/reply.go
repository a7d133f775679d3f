package api

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
)

const maxReply = 64 << 20

var errTooLarge = fmt.Errorf("%w: over %d MB", ErrOversized, maxReply>>20)

// Reply is a whole HTTP reply.
type Reply struct {
	Status    int
	Header    http.Header
	Body      []byte
	RequestID string
}

func (r *Reply) read(response *http.Response) error {
	if response.ContentLength > maxReply {
		return errTooLarge
	}
	var body bytes.Buffer
	body.Grow(int(max(response.ContentLength, 0)) + bytes.MinRead)
	if _, err := body.ReadFrom(io.LimitReader(response.Body, maxReply+1)); err != nil {
		return err
	}
	if body.Len() > maxReply {
		return errTooLarge
	}
	r.Body = body.Bytes()
	return nil
}
