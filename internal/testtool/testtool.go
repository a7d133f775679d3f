// Package testtool finds the programs that tests run beside odysync.
package testtool

import (
	"os"
	"os/exec"
	"testing"
)

// Path finds a program. Without it the test is skipped, or fails where CI is set, so that nothing is left out there.
func Path(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	switch {
	case err == nil:
	case os.Getenv("CI") != "":
		t.Fatal(err)
	default:
		t.Skipf("%s is not installed; scripts/test installs it", program)
	}
	return path
}
