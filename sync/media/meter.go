package media

import (
	"io"
	"sync/atomic"
)

// Meter counts a run's downloads as they go. It is safe for concurrent use.
type Meter struct{ done, total, bytes atomic.Int64 }

// Read returns how many links have been dealt with, how many have been found so far, and how many bytes have arrived.
func (m *Meter) Read() (done, total int, bytes int64) {
	return int(m.done.Load()), int(m.total.Load()), m.bytes.Load()
}

func (m *Meter) expect(links int) { m.total.Add(int64(links)) }
func (m *Meter) settled()         { m.done.Add(1) }

// Write counts bytes that have arrived.
func (m *Meter) Write(data []byte) (int, error) {
	m.bytes.Add(int64(len(data)))
	return len(data), nil
}

func (m *Meter) count(r io.Reader) io.Reader { return io.TeeReader(r, m) }
