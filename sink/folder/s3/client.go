package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"odysync/sink"
)

func connect() (*minio.Core, error) {
	profile, err := readProfile(os.Getenv("AWS_PROFILE"))
	if err != nil {
		return nil, err
	}
	origin, err := profile.endpoint("S3")
	if err != nil {
		return nil, err
	}
	endpoint, err := url.Parse(cmp.Or(origin, "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, sink.Refuse("AWS_ENDPOINT_URL, or a profile's endpoint_url, must be a URL with no path, such as https://storage.example.com")
	}
	creds, err := findCredentials(profile)
	if err != nil {
		return nil, err
	}
	secure := endpoint.Scheme == "https"
	base, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	core, err := minio.NewCore(endpoint.Host, &minio.Options{Creds: creds, Secure: secure, Region: profile.region(), Transport: transport{base}, MaxRetries: attempts})
	if err != nil {
		return nil, sink.Refuse("AWS_ENDPOINT_URL: %w", err)
	}
	return core, nil
}

// findCredentials takes only what the environment points to. The library's own
// chain would end by asking a metadata address that nobody named.
func findCredentials(profile profile) (*credentials.Credentials, error) {
	switch {
	case os.Getenv("AWS_ACCESS_KEY_ID") != "" && os.Getenv("AWS_SECRET_ACCESS_KEY") != "":
		return credentials.NewEnvAWS(), nil
	case os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		endpoint, err := profile.endpoint("STS")
		return credentials.NewIAM(endpoint), err
	case os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") != "", os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != "":
		return credentials.NewIAM(""), nil
	case profile.name != "":
		return profile.credentials()
	}
	return nil, sink.Refuse("there are no S3 credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
		"or AWS_WEB_IDENTITY_TOKEN_FILE and AWS_ROLE_ARN, or AWS_PROFILE")
}

func explain(err error) error {
	if reply, ok := errors.AsType[minio.ErrorResponse](err); ok {
		switch {
		case reply.Code == minio.NoSuchBucket:
			return fmt.Errorf("%w (%s): create it, or check its name", err, reply.Code)
		case reply.StatusCode == http.StatusForbidden:
			return fmt.Errorf("%w (%s): check the credentials, and that they may list, get, put and delete under the prefix", err, reply.Code)
		}
		return fmt.Errorf("%w (%d %s): check the store, AWS_REGION and AWS_ENDPOINT_URL", err, reply.StatusCode, reply.Code)
	}
	if _, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%w: check AWS_ENDPOINT_URL and the network", err)
	}
	return err
}

func statusOf(err error) int {
	reply, _ := errors.AsType[minio.ErrorResponse](err)
	return reply.StatusCode
}
