package osfile

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// VolumeOf describes the volume of a folder that exists.
func VolumeOf(dir string) (Volume, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return Volume{}, &fs.PathError{Op: "statfs", Path: dir, Err: err}
	}
	volume := Volume{Free: stat.Bavail * uint64(stat.Bsize)}
	if stat.Flags&unix.MNT_LOCAL == 0 {
		volume.Remote = unix.ByteSliceToString(stat.Fstypename[:])
	}
	return volume, nil
}
