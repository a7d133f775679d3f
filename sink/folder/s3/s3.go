// Package s3 stores a file destination in a bucket, at AWS or in a compatible store.
//
// Its rule: a bucket has no lock, so the manifest is replaced only on condition
// that it is still the one that the run started from.
package s3

import (
	"context"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"
	"golang.org/x/sync/errgroup"

	"odysync/sink"
	"odysync/sink/folder"
)

const removalsAtOnce = 16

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

func (s *store) withClient(use func(*minio.Core) error) error {
	client, err := s.client()
	if err != nil {
		return err
	}
	return explain(use(client))
}

func (*store) Check() error { return nil }

func (*store) Lock() (func(), error) { return func() {}, nil }

func (s *store) Read(ctx context.Context, name string) ([]byte, error) {
	data, _, err := s.get(ctx, name)
	return data, err
}

func (s *store) get(ctx context.Context, name string) (data []byte, etag string, err error) {
	err = s.withClient(func(client *minio.Core) error {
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

func (s *store) List(ctx context.Context, dir string) (names []string, err error) {
	inside := strings.TrimPrefix(path.Join(s.prefix, dir)+"/", "/")
	err = s.withClient(func(client *minio.Core) error {
		for object := range client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: inside}) {
			if object.Err != nil {
				return object.Err
			}
			names = append(names, strings.TrimSuffix(strings.TrimPrefix(object.Key, inside), "/"))
		}
		return ctx.Err()
	})
	return names, err
}

func (s *store) Remove(ctx context.Context, name string) error {
	return s.withClient(func(client *minio.Core) error {
		return client.RemoveObject(ctx, s.bucket, s.prefix+name, minio.RemoveObjectOptions{})
	})
}

func (s *store) RemoveFolder(ctx context.Context, name string) error {
	inside := s.prefix + name + "/"
	return s.withClient(func(client *minio.Core) error {
		if err := s.removeObjects(ctx, client, inside); err != nil {
			return err
		}
		// No reader sees unfinished uploads, so a policy that forbids this is no failure.
		uploads, _ := client.ListMultipartUploads(ctx, s.bucket, inside, "", "", "", 1000)
		for _, upload := range uploads.Uploads {
			_ = client.AbortMultipartUpload(ctx, s.bucket, upload.Key, upload.UploadID)
		}
		return ctx.Err()
	})
}

// removeObjects makes a request for each, since not every store can delete in batches.
func (s *store) removeObjects(ctx context.Context, client *minio.Core, prefix string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(removalsAtOnce)
	for object := range client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		group.Go(func() error {
			if object.Err != nil {
				return object.Err
			}
			return client.RemoveObject(ctx, s.bucket, object.Key, minio.RemoveObjectOptions{})
		})
	}
	return group.Wait()
}

// KeepsRemoved asks in two ways, since the credentials need not be allowed to read the bucket's settings.
func (s *store) KeepsRemoved(ctx context.Context) bool {
	client, err := s.client()
	if err != nil {
		return false
	}
	if versioning, err := client.GetBucketVersioning(ctx, s.bucket); err == nil && versioning.Status != "" {
		return true
	}
	info, err := client.StatObject(ctx, s.bucket, s.prefix+folder.ManifestName, minio.StatObjectOptions{})
	return err == nil && info.VersionID != "" && info.VersionID != "null"
}
