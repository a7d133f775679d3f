package main

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/mattn/go-sqlite3"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// destination is where a run publishes, and a way to count the live records there.
type destination struct {
	flags []string
	count func(stream string) (int, error)
}

// opener makes an empty destination that lasts for a turn.
type opener func(*turn) (destination, error)

var errNoServer = errors.New("its server is not running: use scripts/bench, which starts it")

func folder(format string) opener {
	return func(t *turn) (destination, error) {
		return destination{
			flags: []string{"--to", format + ":" + t.path("export")},
			count: func(stream string) (int, error) {
				return countPublished(stream, func(name string) (string, error) { return t.path("export/" + name), nil })
			},
		}, nil
	}
}

func bucket(format string) opener {
	return func(t *turn) (destination, error) {
		endpoint, err := url.Parse(os.Getenv("TEST_S3_ENDPOINT"))
		if err != nil || endpoint.Host == "" {
			return destination{}, errNoServer
		}
		store, err := minio.New(endpoint.Host, &minio.Options{Creds: credentials.NewEnvAWS(), Region: os.Getenv("AWS_REGION")})
		if err != nil {
			return destination{}, err
		}
		ctx, name := context.Background(), filepath.Base(t.work)
		if err := store.MakeBucket(ctx, name, minio.MakeBucketOptions{}); err != nil {
			return destination{}, err
		}
		t.cleanups = append(t.cleanups, func() (err error) {
			for failure := range store.RemoveObjects(ctx, name, store.ListObjects(ctx, name, minio.ListObjectsOptions{Recursive: true}), minio.RemoveObjectsOptions{}) {
				err = errors.Join(err, failure.Err)
			}
			return err
		})
		download := func(file string) (string, error) {
			local := t.path("download/" + file)
			return local, store.FGetObject(ctx, name, "export/"+file, local, minio.GetObjectOptions{})
		}
		return destination{
			flags: []string{"--to", format + ":s3://" + name + "/export"},
			count: func(stream string) (int, error) { return countPublished(stream, download) },
		}, nil
	}
}

func sqliteFile(t *turn) (destination, error) {
	file := t.path("warehouse.db")
	return destination{
		flags: []string{"--to", "sqlite:" + file},
		count: func(stream string) (int, error) { return countRows("sqlite3", file, stream) },
	}, nil
}

func postgresSchema(t *turn) (destination, error) {
	server, schema := os.Getenv("TEST_POSTGRES_URL"), filepath.Base(t.work)
	if server == "" {
		return destination{}, errNoServer
	}
	t.cleanups = append(t.cleanups, func() error {
		return withDatabase("pgx", server, func(db *sql.DB) error {
			_, err := db.Exec("DROP SCHEMA IF EXISTS " + schema + " CASCADE")
			return err
		})
	})
	return destination{
		flags: []string{"--to", server, "--schema", schema},
		count: func(stream string) (int, error) { return countRows("pgx", server, schema+"."+stream) },
	}, nil
}

func countRows(driver, source, table string) (n int, err error) {
	err = withDatabase(driver, source, func(db *sql.DB) error {
		return db.QueryRow("SELECT count(*) FROM " + table + " WHERE _deleted_at IS NULL").Scan(&n)
	})
	return n, err
}

// withDatabase holds no connection beyond use, so none is open while a run is timed.
func withDatabase(driver, source string, use func(*sql.DB) error) error {
	db, err := sql.Open(driver, source)
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close())
}
