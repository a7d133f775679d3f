//go:build unix

package checkpoint_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"odysync/checkpoint"
)

func TestRestoreByRootKeepsTheStatesOwner(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	const service = 65532
	path := filepath.Join(t.TempDir(), "odysync.db")
	if err := errors.Join(os.WriteFile(path, bytes.Repeat([]byte("damaged"), 1000), 0o600), os.Chown(path, service, service)); err != nil {
		t.Fatal(err)
	}
	if _, err := checkpoint.Restore(t.Context(), newCallLog(t).backUp(t), path, false); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(path); err != nil || info.Sys().(*syscall.Stat_t).Uid != service {
		t.Errorf("the state is %+v: %v", info, err)
	}
}
