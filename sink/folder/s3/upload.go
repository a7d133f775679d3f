package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"
	"golang.org/x/sync/errgroup"
)

const (
	// smallFile is the most that goes in one request. A streamed upload takes three, and a part's worth of memory.
	smallFile = 1 << 20
	// partSize allows 80 GB to a file, at S3's 10,000 parts.
	partSize = 8 << 20
)

// errCutOff stands in for a writer's own error, which the library might take for the end of the file.
var errCutOff = errors.New("the file was cut off")

// Put uploads a file while it is being written.
func (s *store) Put(ctx context.Context, name string, fill func(io.Writer) error) error {
	reader, writer := io.Pipe()
	var uploading errgroup.Group
	uploading.Go(func() error {
		err := s.upload(ctx, name, reader)
		reader.CloseWithError(err)
		return err
	})
	if err := fill(writer); err != nil {
		writer.CloseWithError(errCutOff)
		_ = uploading.Wait() // if it failed first, that is the error which fill got
		return err
	}
	return errors.Join(writer.Close(), uploading.Wait())
}

func (s *store) upload(ctx context.Context, name string, content io.Reader) error {
	start, err := io.ReadAll(io.LimitReader(content, smallFile))
	if err != nil {
		return err
	}
	if len(start) < smallFile {
		return s.putWhole(ctx, name, start, minio.PutObjectOptions{})
	}
	return s.withClient(func(client *minio.Core) error {
		_, err := client.Client.PutObject(ctx, s.bucket, s.prefix+name, io.MultiReader(bytes.NewReader(start), content), -1, minio.PutObjectOptions{
			PartSize:             partSize,
			DisableContentSha256: true, // not every store knows signing by chunks
			// Object Lock demands a checksum. To Google the library streams without parts, and cannot add one.
			SendContentMd5: !s3utils.IsGoogleEndpoint(*client.EndpointURL()),
		})
		return err
	})
}

// putWhole signs the SHA-256 with the request, and adds the MD5 that Object Lock demands.
func (s *store) putWhole(ctx context.Context, name string, data []byte, options minio.PutObjectOptions) error {
	options.DisableContentSha256 = true
	md5Sum, sha256Sum := md5.Sum(data), sha256.Sum256(data)
	return s.withClient(func(client *minio.Core) error {
		_, err := client.PutObject(ctx, s.bucket, s.prefix+name, bytes.NewReader(data), int64(len(data)),
			base64.StdEncoding.EncodeToString(md5Sum[:]), hex.EncodeToString(sha256Sum[:]), options)
		return err
	})
}
