package osfile

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf16"

	"golang.org/x/sys/windows"
)

// LinkDir makes link lead to the folder named sibling beside it, in place of any
// earlier link. On a volume without links, the error matches errors.ErrUnsupported.
//
// A symbolic link needs a privilege that few users have, so this is a junction.
// It holds an absolute path, and is missing for a moment while it is replaced.
func LinkDir(sibling, link string) error {
	target, err := filepath.Abs(filepath.Join(filepath.Dir(link), sibling))
	if err != nil {
		return err
	}
	if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A junction begins as an empty folder, which a kill must not leave under the link's name.
	temp := filepath.Join(filepath.Dir(link), "."+filepath.Base(link)+".partial")
	_ = os.Remove(temp)
	if err := os.Mkdir(temp, 0o700); err != nil {
		return err
	}
	defer os.Remove(temp)
	// On a share, a junction may be accepted and lead nowhere.
	if err := makeJunction(temp, target); err != nil || !isSameDir(temp, target) {
		return errors.Join(errors.ErrUnsupported, err)
	}
	return Rename(temp, link)
}

func isSameDir(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// makeJunction turns an empty folder into a junction.
func makeJunction(path, target string) error {
	// The target is given twice, as the kernel's path and as the one to show. Lengths are in bytes, without the NUL after each.
	substitute, shown := utf16.Encode([]rune(`\??\`+target+"\x00")), utf16.Encode([]rune(target+"\x00"))
	substituteSize, shownSize := uint16(2*len(substitute)), uint16(2*len(shown))
	header := struct { // REPARSE_DATA_BUFFER, with a MountPointReparseBuffer
		Tag                                uint32
		DataLength, Reserved               uint16
		SubstituteOffset, SubstituteLength uint16
		ShownOffset, ShownLength           uint16
	}{
		Tag:              windows.IO_REPARSE_TAG_MOUNT_POINT,
		DataLength:       8 + substituteSize + shownSize,
		SubstituteLength: substituteSize - 2,
		ShownOffset:      substituteSize,
		ShownLength:      shownSize - 2,
	}
	buffer, _ := binary.Append(nil, binary.LittleEndian, header) // fails only for data of no fixed size
	buffer, _ = binary.Append(buffer, binary.LittleEndian, append(substitute, shown...))

	dir, err := openDir(path)
	if err != nil {
		return err
	}
	var returned uint32
	err = windows.DeviceIoControl(dir, windows.FSCTL_SET_REPARSE_POINT, &buffer[0], uint32(len(buffer)), nil, 0, &returned, nil)
	return errors.Join(err, windows.CloseHandle(dir))
}
