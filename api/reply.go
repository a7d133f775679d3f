package api

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"sync"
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

// Pages would otherwise be most of what an export allocates.
var spareBodies = sync.Pool{New: func() any { return new([]byte) }}

// Release lets a later reply use this one's memory. Calling it is optional;
// afterwards, neither the body nor any slice of it may be read.
func (r *Reply) Release() { spareBodies.Put(&r.Body) }

func (r *Reply) read(response *http.Response) error {
	if response.ContentLength > maxReply {
		return errTooLarge
	}
	body := bytes.NewBuffer((*spareBodies.Get().(*[]byte))[:0])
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
