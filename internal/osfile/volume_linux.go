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
	switch uint32(stat.Type) {
	case unix.NFS_SUPER_MAGIC:
		volume.Remote = "NFS"
	case unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC:
		volume.Remote = "SMB"
	case unix.CEPH_SUPER_MAGIC:
		volume.Remote = "CephFS"
	case unix.V9FS_MAGIC:
		volume.Remote = "9P"
	case unix.FUSE_SUPER_MAGIC:
		volume.Remote = "FUSE"
	case unix.TMPFS_MAGIC:
		volume.Temporary = "a RAM disk"
	case unix.OVERLAYFS_SUPER_MAGIC:
		volume.Temporary = "a container's own file system"
	}
	return volume, nil
}
