package s3

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net/http"

	"github.com/minio/minio-go/v7"

	"odysync/sink"
	"odysync/sink/folder"
)

// commitAttempts bounds the tries after a 409, which says only that another write was under way.
const commitAttempts = 5

func (s *store) Commit(ctx context.Context, _ string, old, manifest []byte) error {
	var refusal error
	for range commitAttempts {
		current, etag, err := s.get(ctx, folder.ManifestName)
		switch {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return err
		case bytes.Equal(current, manifest): // a retry after a lost reply fails against its own first attempt
			return nil
		case !bytes.Equal(current, old):
			return sink.ErrOvertaken
		}
		var options minio.PutObjectOptions
		switch status := statusOf(refusal); {
		case status == http.StatusPreconditionFailed, status == http.StatusNotImplemented:
			// The manifest is unchanged, so there is no rival: this store cannot judge the condition.
			return s.putWhole(ctx, folder.ManifestName, manifest, options)
		case old == nil:
			options.SetMatchETagExcept("*")
		default:
			options.SetMatchETag(etag)
		}
		refusal = s.putWhole(ctx, folder.ManifestName, manifest, options)
		if status := statusOf(refusal); status != http.StatusPreconditionFailed && status != http.StatusNotImplemented && status != http.StatusConflict {
			return refusal
		}
	}
	return refusal
}
