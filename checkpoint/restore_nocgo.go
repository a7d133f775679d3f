//go:build !cgo

package checkpoint

import (
	"context"
	"errors"

	"github.com/jmoiron/sqlx"
)

// copyPages lets the package be type-checked without cgo, when the driver has no backup API and opens no state.
func copyPages(context.Context, *sqlx.DB, *sqlx.DB) error { return errors.ErrUnsupported }
