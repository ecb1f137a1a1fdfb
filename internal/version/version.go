// Package version says which build of the project this is.
package version

import (
	"cmp"
	"runtime/debug"
)

// release is set by the linker for a release archive.
var release string

// String returns the release, or else what the Go command recorded of the checkout, or else "devel".
func String() string {
	var recorded string
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		recorded = info.Main.Version
	}
	return cmp.Or(release, recorded, "devel")
}
