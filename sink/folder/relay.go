package folder

import (
	"cmp"
	"io"
)

const (
	chunkSize = 128 << 10
	chunks    = 3
)

// relay passes what fill writes on to a writer, in large chunks and in another
// goroutine, so that neither side waits while the other works.
func relay(to io.Writer, fill func(io.Writer) error) error {
	r := &relayWriter{full: make(chan []byte, chunks), spent: make(chan spentChunk, chunks)}
	for range chunks - 1 {
		r.spent <- spentChunk{}
	}
	done := make(chan error)
	go func() {
		var err error
		for chunk := range r.full {
			if err == nil && len(chunk) > 0 {
				_, err = to.Write(chunk)
			}
			r.spent <- spentChunk{chunk[:0], err}
		}
		done <- err
	}()
	err := fill(r)
	if err == nil {
		r.full <- r.chunk
	}
	close(r.full)
	return cmp.Or(err, <-done)
}

type relayWriter struct {
	spentChunk
	full  chan []byte
	spent chan spentChunk
}

type spentChunk struct {
	chunk []byte
	err   error
}

func (r *relayWriter) Write(data []byte) (int, error) {
	for rest := data; r.err == nil; {
		fits := min(len(rest), chunkSize-len(r.chunk))
		if r.chunk, rest = append(r.chunk, rest[:fits]...), rest[fits:]; len(rest) == 0 {
			return len(data), nil
		}
		r.full <- r.chunk
		if r.spentChunk = <-r.spent; r.chunk == nil {
			r.chunk = make([]byte, 0, chunkSize)
		}
	}
	return 0, r.err
}
