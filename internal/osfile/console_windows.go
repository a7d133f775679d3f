package osfile

import (
	"os"

	"golang.org/x/sys/windows"
)

// EnableEscapeCodes makes a terminal obey ANSI escape codes, and reports whether it will.
// The classic Windows console prints them as text unless it is asked.
func EnableEscapeCodes(terminal *os.File) bool {
	var mode uint32
	console := windows.Handle(terminal.Fd())
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
