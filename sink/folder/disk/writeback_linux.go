package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// cached is how much of a file's end stays in the page cache. Nothing here reads
// the file again, and reusing that memory is quicker than claiming ever more.
const cached = 64 << 20

// startWriteback only gives hints: Sync reports any failure.
func startWriteback(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
	if offset > cached {
		_ = unix.Fadvise(int(file.Fd()), 0, offset-cached, unix.FADV_DONTNEED)
	}
}
