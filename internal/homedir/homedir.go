// Package homedir expands ~ where no shell has: in a settings file, in a variable, or after = or a colon.
package homedir

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Expand replaces a leading ~ by the user's home folder. Any other path is returned as it is.
func Expand(path string) (string, error) {
	rest, hasTilde := strings.CutPrefix(path, "~")
	if !hasTilde || rest != "" && !os.IsPathSeparator(rest[0]) {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w, so ~ has no meaning: write the path in full", err)
	}
	return filepath.Join(home, rest), nil
}
