package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"
)

// partSize allows 80 GB to a file, at S3's 10,000 parts.
const partSize = 8 << 20

// Put sends a small file in one request, and a large one in parts as it is
// written. Remove clears the parts of one that fails.
func (s *store) Put(ctx context.Context, name string, fill func(io.Writer) error) error {
	u := &upload{store: s, ctx: ctx, key: s.prefix + name}
	err := fill(u)
	if err == nil && u.id == "" {
		return s.putWhole(ctx, name, u.filling, minio.PutObjectOptions{})
	}
	if err == nil {
		err = u.sendPart()
	}
	if err := cmp.Or(err, u.inFlight.Wait()); err != nil {
		return err
	}
	return s.request(ctx, func(ctx context.Context, client *minio.Core) error {
		_, err := client.CompleteMultipartUpload(ctx, s.bucket, u.key, u.id, u.parts, minio.PutObjectOptions{})
		return err
	})
}

func (s *store) putWhole(ctx context.Context, name string, data []byte, options minio.PutObjectOptions) error {
	options.DisableContentSha256 = true
	return s.request(ctx, func(ctx context.Context, client *minio.Core) error {
		_, err := client.PutObject(ctx, s.bucket, s.prefix+name, bytes.NewReader(data), int64(len(data)), "", checksum(data), options)
		return err
	})
}

// checksum is signed with the request, and the store checks the body against it.
// It takes the place of the library's signing by chunks, which not every store knows.
func checksum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// upload fills one part while it sends the one before.
type upload struct {
	*store
	ctx              context.Context
	key, id          string
	parts            []minio.CompletePart
	filling, sending []byte
	inFlight         errgroup.Group
}

func (u *upload) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if len(u.filling) == partSize {
			if err := u.sendPart(); err != nil {
				return 0, err
			}
		}
		if len(u.filling) > 0 && cap(u.filling) < partSize {
			u.filling = append(make([]byte, 0, partSize), u.filling...)
		}
		fits := min(len(rest), partSize-len(u.filling))
		u.filling, rest = append(u.filling, rest[:fits]...), rest[fits:]
	}
	return len(data), nil
}

func (u *upload) sendPart() error {
	err := u.inFlight.Wait()
	if err == nil && u.id == "" {
		err = u.request(u.ctx, func(ctx context.Context, client *minio.Core) (err error) {
			u.id, err = client.NewMultipartUpload(ctx, u.bucket, u.key, minio.PutObjectOptions{})
			return err
		})
	}
	if err != nil {
		return err
	}
	u.filling, u.sending = u.sending[:0], u.filling
	u.inFlight.Go(func() error {
		return u.request(u.ctx, func(ctx context.Context, client *minio.Core) error {
			part, err := client.PutObjectPart(ctx, u.bucket, u.key, u.id, len(u.parts)+1, bytes.NewReader(u.sending), int64(len(u.sending)),
				minio.PutObjectPartOptions{Sha256Hex: checksum(u.sending), DisableContentSha256: true})
			u.parts = append(u.parts, minio.CompletePart{PartNumber: part.PartNumber, ETag: part.ETag})
			return err
		})
	})
	return nil
}
