package folder

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
)

// ChecksumList writes the checksums of files, which are by name, as `sha256sum --check` reads them.
func ChecksumList(sums map[string]string) (list []byte) {
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		list = fmt.Appendf(list, "%s  %s\n", sums[name], name)
	}
	return list
}

// checksumFile is a run's file that holds such a list.
func checksumFile(name string, sums map[string]string, done func(Stored)) File {
	write := func(_ context.Context, w io.Writer) error {
		_, err := w.Write(ChecksumList(sums))
		return err
	}
	return File{Name: name, Packed: true, Write: write, Done: done}
}
