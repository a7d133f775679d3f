// Package testtool finds the programs and servers that tests run beside odysync.
package testtool

import (
	"os"
	"os/exec"
	"testing"
)

// Path finds a program, or calls Missing.
func Path(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program)
	}
	return path
}

// Need is Path for programs that a test runs by name.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		Path(t, program)
	}
}

// Server returns the address of a server, which scripts/test puts in a variable.
func Server(t testing.TB, variable string) string {
	t.Helper()
	address := os.Getenv(variable)
	if address == "" {
		Missing(t, "the server in "+variable)
	}
	return address
}

// Missing skips a test that cannot run here. Where CI is set it fails, so that nothing is left out there.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing: scripts/test provides it", what)
	}
	t.Skipf("%s is missing: scripts/test provides it", what)
}
