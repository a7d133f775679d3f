package folder

import (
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

// putFile stores a file and returns its name and the checksum of the stored bytes.
func (s *Sink) putFile(ctx context.Context, run string, file File) (name, checksum string, err error) {
	compression := s.Compress
	if file.Packed {
		compression = None
	}
	name, digest := run+"/"+file.Name+extensions[compression], sha256.New()
	err = s.Store.Put(ctx, name, func(stored io.Writer) error {
		// Reading the state, hashing and storing each get a goroutine.
		return relay(stored, func(stored io.Writer) error {
			return compression.apply(io.MultiWriter(digest, stored), func(plain io.Writer) error {
				return relay(plain, func(w io.Writer) error { return file.Write(ctx, w) })
			})
		})
	})
	return name, hex.EncodeToString(digest.Sum(nil)), err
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
