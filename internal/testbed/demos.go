package testbed

import (
	"archive/zip"
	"io/fs"
	"testing"
)

// HumanDemo returns the path of a client's demo in ../shared/demos, beside the repository, such as
// "cpma-duel.dm_68". Those are other people's files and only add cases, so the test is skipped
// without them, also in CI. Give such a case a subtest of its own, and name its players by slot.
func HumanDemo(t testing.TB, name string) string {
	t.Helper()
	return Shared(t, "demos/"+name)
}

// OpenArenaDemo returns the demo that comes with Debian's OpenArena: a .dm_71 that a real client recorded.
func OpenArenaDemo(t testing.TB) []byte {
	t.Helper()
	pak, err := zip.OpenReader("/usr/share/games/openarena/baseoa/pak6-patch088.pk3")
	if err != nil {
		Missing(t, "openarena's data (make test installs it)")
	}
	defer pak.Close()
	data, err := fs.ReadFile(pak, "demos/demo088-test1.dm_71")
	if err != nil {
		t.Fatal(err)
	}
	return data
}
