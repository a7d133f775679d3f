// Package sqliteerr reads the result code of a SQLite error. The driver declares
// its error type only under cgo, and with this package the rest of the program
// can be type-checked for a system whose C compiler is not at hand.
package sqliteerr

// Result is one of SQLite's primary result codes: https://www.sqlite.org/rescode.html.
type Result int

// The results that the program tells apart.
const (
	None     Result = 0 // not an error of SQLite's
	Busy     Result = 5
	ReadOnly Result = 8
	IO       Result = 10
	Corrupt  Result = 11
	Full     Result = 13
	CantOpen Result = 14
	NotADB   Result = 26
)
