package folder

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Compression is how text files are compressed.
type Compression string

// The compressions.
const (
	None Compression = ""
	Gzip Compression = "gzip"
	Zstd Compression = "zstd"
)

var extensions = map[Compression]string{Gzip: ".gz", Zstd: ".zst"}

// bufferSize turns a format's many small writes into few large ones.
const bufferSize = 128 << 10

// Stored is a file as it lies in the store.
type Stored struct {
	Name   string // from the top of the destination
	SHA256 string
	Bytes  int64
}

func (s *Sink) putFile(ctx context.Context, run string, file File) (Stored, error) {
	compression := s.Compress
	if file.Packed {
		compression = None
	}
	name := run + "/" + file.Name + extensions[compression]
	digest, size := sha256.New(), byteCounter(0)
	err := s.Store.Put(ctx, name, func(stored io.Writer) error {
		return compression.apply(io.MultiWriter(stored, digest, &size), func(plain io.Writer) error {
			buffered := bufio.NewWriterSize(plain, bufferSize)
			if err := file.Write(ctx, buffered); err != nil {
				return err
			}
			return buffered.Flush()
		})
	})
	return Stored{Name: name, SHA256: hex.EncodeToString(digest.Sum(nil)), Bytes: int64(size)}, err
}

type byteCounter int64

func (c *byteCounter) Write(data []byte) (int, error) {
	*c += byteCounter(len(data))
	return len(data), nil
}

func (c Compression) apply(to io.Writer, fill func(io.Writer) error) (err error) {
	var w io.WriteCloser
	switch c {
	case Gzip:
		w = gzip.NewWriter(to)
	case Zstd:
		w, err = zstd.NewWriter(to, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
	default:
		return fill(to)
	}
	if err != nil {
		return err
	}
	return cmp.Or(fill(w), w.Close())
}
