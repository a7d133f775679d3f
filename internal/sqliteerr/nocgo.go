//go:build !cgo

package sqliteerr

import "fmt"

// Without cgo the driver opens no database, so no error is SQLite's.

func Code(error) Result { return None }

func IsBare(error) bool { return false }

func New(result Result) error { return fmt.Errorf("SQLite result %d", result) }
