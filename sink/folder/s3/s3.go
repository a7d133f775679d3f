// Package s3 stores a file destination in a bucket, at AWS or in a compatible store.
//
// Its rule: a bucket has no lock, so the manifest is replaced only on condition
// that it is still the one that the run started from.
package s3

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"odysync/sink"
	"odysync/sink/folder"
)

// requestTimeout ends a request whose body stalls. It is ample for one part on a slow line.
const requestTimeout = 10 * time.Minute

// Location is a prefix in a bucket.
type Location struct{ bucket, prefix string }

// Parse reads s3://bucket/prefix.
func Parse(url string) (Location, error) {
	bucket, prefix, _ := strings.Cut(strings.TrimPrefix(url, "s3://"), "/")
	if err := s3utils.CheckValidBucketName(bucket); err != nil || strings.Contains(bucket, ":") {
		return Location{}, sink.Refuse("an S3 destination needs a valid bucket name and no keys, as in jsonl:s3://bucket/prefix")
	}
	return Location{bucket, strings.TrimLeft(path.Clean("/"+prefix)+"/", "/")}, nil
}

func (l Location) String() string { return "s3://" + l.bucket + "/" + l.prefix }

// Store returns the store. It reads the AWS_* variables when it is first used.
func (l Location) Store() folder.Store { return &store{l, sync.OnceValues(connect)} }

type store struct {
	Location
	client func() (*minio.Core, error)
}

// request runs a few calls that belong together.
func (s *store) request(ctx context.Context, do func(context.Context, *minio.Core) error) error {
	client, err := s.client()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return explain(do(ctx, client))
}

func (*store) Check() error { return nil }

func (*store) Lock() (func(), error) { return func() {}, nil }

func (s *store) Read(ctx context.Context, name string) ([]byte, error) {
	data, _, err := s.get(ctx, name)
	return data, err
}

func (s *store) get(ctx context.Context, name string) (data []byte, etag string, err error) {
	err = s.request(ctx, func(ctx context.Context, client *minio.Core) error {
		body, info, _, err := client.GetObject(ctx, s.bucket, s.prefix+name, minio.GetObjectOptions{})
		if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
			return fs.ErrNotExist
		} else if err != nil {
			return err
		}
		defer body.Close()
		etag = info.ETag
		data, err = io.ReadAll(body)
		return err
	})
	return data, etag, err
}

func (s *store) List(ctx context.Context) (names []string, err error) {
	err = s.request(ctx, func(ctx context.Context, client *minio.Core) error {
		for object := range client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: s.prefix}) {
			if object.Err != nil {
				return object.Err
			}
			names = append(names, strings.TrimSuffix(strings.TrimPrefix(object.Key, s.prefix), "/"))
		}
		return ctx.Err()
	})
	return names, err
}

func (s *store) Commit(ctx context.Context, _ string, old, manifest []byte) error {
	var condition minio.PutObjectOptions
	if old == nil {
		condition.SetMatchETagExcept("*")
	} else {
		current, etag, err := s.get(ctx, folder.ManifestName)
		if err != nil {
			return err
		}
		if !bytes.Equal(current, old) {
			return sink.ErrOvertaken
		}
		condition.SetMatchETag(etag)
	}
	err := s.putWhole(ctx, folder.ManifestName, manifest, condition)
	switch statusOf(err) {
	case http.StatusNotImplemented: // a store without conditional writes
		return s.putWhole(ctx, folder.ManifestName, manifest, minio.PutObjectOptions{})
	case http.StatusPreconditionFailed, http.StatusConflict:
		// A retry after a lost reply fails against its own first attempt.
		if current, err := s.Read(ctx, folder.ManifestName); err != nil || bytes.Equal(current, manifest) {
			return err
		}
		return sink.ErrOvertaken
	}
	return err
}

func (s *store) Remove(ctx context.Context, name string) error {
	return s.request(ctx, func(ctx context.Context, client *minio.Core) error {
		if strings.HasPrefix(name, ".") { // a marker, the one kind of file that is removed alone
			return client.RemoveObject(ctx, s.bucket, s.prefix+name, minio.RemoveObjectOptions{})
		}
		inside := s.prefix + name + "/"
		for object := range client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: inside, Recursive: true}) {
			if object.Err != nil {
				return object.Err
			}
			if err := client.RemoveObject(ctx, s.bucket, object.Key, minio.RemoveObjectOptions{}); err != nil {
				return err
			}
		}
		// No reader sees unfinished uploads, so a policy that forbids this is no failure.
		uploads, _ := client.ListMultipartUploads(ctx, s.bucket, inside, "", "", "", 1000)
		for _, upload := range uploads.Uploads {
			_ = client.AbortMultipartUpload(ctx, s.bucket, upload.Key, upload.UploadID)
		}
		return ctx.Err()
	})
}
