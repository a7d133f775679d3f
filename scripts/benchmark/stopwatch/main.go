//go:build unix

// Command stopwatch runs a program and writes its wall time and CPU time in
// nanoseconds, and its peak memory in bytes, to a file.
//
// It is a program of its own because it must be small: Linux counts the memory
// of the process that starts a program toward that program's peak, and the
// benchmark holds whole workspaces.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: stopwatch RESULT_FILE PROGRAM [ARG...]")
	}
	program := exec.Command(os.Args[2], os.Args[3:]...)
	program.Stdout, program.Stderr = os.Stdout, os.Stderr
	began := time.Now()
	if err := program.Run(); err != nil {
		log.Fatal(err)
	}
	wall, state := time.Since(began), program.ProcessState

	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" { // which alone counts in bytes
		peak *= 1024
	}
	result := fmt.Appendf(nil, "%d %d %d\n", wall, state.UserTime()+state.SystemTime(), peak)
	if err := os.WriteFile(os.Args[1], result, 0o600); err != nil {
		log.Fatal(err)
	}
}
