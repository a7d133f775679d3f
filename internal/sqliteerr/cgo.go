//go:build cgo

package sqliteerr

import (
	"errors"

	"github.com/mattn/go-sqlite3"
)

// Code returns the result of the SQLite error that err is or wraps.
func Code(err error) Result {
	failure, _ := errors.AsType[sqlite3.Error](err)
	return Result(failure.Code)
}

// IsBare reports whether err comes straight from SQLite, with nothing wrapped around it.
func IsBare(err error) bool {
	_, bare := err.(sqlite3.Error) //nolint:errorlint // wrapped errors are the ones to tell apart
	return bare
}

// New returns the error that SQLite gives for a result.
func New(result Result) error { return sqlite3.Error{Code: sqlite3.ErrNo(result)} }
