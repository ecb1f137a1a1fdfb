// Package api tests tools/apicheck, with which make lint keeps the Go API of the last release.
package api

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
)

// module is the source of a Go module, by the folder of each package.
type module map[string]string

var released = module{
	"internal/spool": `type Spool struct{ Size int }`,
	"catalog": `import "example.org/m/internal/spool"
		type Match struct { ID string; State State; Labels }
		type Labels struct{ Round int }
		func (m *Match) Final() bool { return false }
		type State int
		const Stored State = 3
		type Parts struct{ Spool *spool.Spool }
		func Open(*spool.Spool) (*Match, error) { return nil, nil }`,
}

// moved has the same API. Its types have moved and left aliases, one of them under another name,
// and the type that no outside program can name is now quite another.
var moved = module{
	"internal/disk": `type Queue interface{ Len() int }`,
	"internal/match": `type Match struct { ID string; State Status; Labels; Phase Phase }
		type Labels struct{ Round int }
		func (m *Match) Final() bool { return false }
		type Status int
		type Phase int`,
	"catalog": `import ("example.org/m/internal/disk"; "example.org/m/internal/match")
		type Match = match.Match
		type Labels = match.Labels
		type State = match.Status
		const Stored State = 3
		type Parts struct{ Spool disk.Queue }
		func Open(disk.Queue) (*match.Match, error) { return nil, nil }`,
}

// apicheck runs the tool in a module, after replacing old with new in the source.
func (m module) apicheck(t *testing.T, old, new string, args ...string) (output string, err error) {
	root := t.TempDir()
	files := map[string]string{"go.mod": "module example.org/m\ngo 1.26\n"}
	for folder, source := range m {
		files[folder+"/source.go"] = "package " + filepath.Base(folder) + "\n" + strings.Replace(source, old, new, 1)
	}
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command(testbed.Tool(t, "apicheck"), args...)
	cmd.Dir = root
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestMovesPassAndBreaksFail(t *testing.T) {
	baseline := filepath.Join(t.TempDir(), "released.txt")
	if out, err := released.apicheck(t, "", "", "-write", baseline); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if out, err := moved.apicheck(t, "", "", baseline); err != nil {
		t.Fatalf("moves that leave aliases: %v: %s", err, out)
	}
	for _, c := range []struct{ old, new, want string }{
		{"ID string; ", "", "Catalog_Match.ID: removed"},
		{"ID string", "ID int", "Catalog_Match.ID: changed from string to int"},
		{"Final()", "Done()", "Final: removed"},
		{"Round int", "", "Catalog_Labels.Round: removed"},
		{"Labels; Phase", "Labels Labels; Phase", "Catalog_Match.Round: removed"},
		{"Match struct { ID string;", "key struct{ ID string }; type Match struct { key;", "Catalog_Match.ID: removed"},
		{"type Match = match.Match", "", "Catalog_Match: removed"},
		{"State = 3", "State = 4", "Catalog_Stored: value changed"},
		{"Open(disk.Queue)", "Open(disk.Queue, int)", "Catalog_Open: changed"},
	} {
		if out, err := moved.apicheck(t, c.old, c.new, baseline); err == nil || !strings.Contains(out, c.want) {
			t.Errorf("with %q in place of %q, want %q and got %v: %s", c.new, c.old, c.want, err, out)
		}
	}
}
