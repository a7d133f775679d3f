package cli

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// version is set by scripts/release.
var version string

func versionCommand() command {
	return command{
		use: "version", short: "Print the version", example: "  odysync version",
		run: func(in *invocation, _ context.Context) error {
			_, err := fmt.Fprintln(in.stdout, versionLine())
			return err
		},
	}
}

func versionLine() string {
	return fmt.Sprintf("odysync %s %s %s/%s", release(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func release() string {
	if build, ok := debug.ReadBuildInfo(); ok && version == "" {
		return strings.Trim(build.Main.Version, "()") // from the checkout's tag or commit, or else "(devel)"
	}
	return version
}
