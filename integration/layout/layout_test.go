// Package layout holds the rule on imports between the project's packages.
package layout

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
)

const module = "github.com/q3mvd/mvd/"

// tiers lists the folders of each tier, from the bottom. A package belongs to the
// longest of these that it lies in. It may import its own folder and the lower tiers.
var tiers = [][]string{
	0: {"msg", "proto", "storage", "internal/retry", "internal/version"},
	1: {"demo", "internal/match", "internal/wire"},
	2: {"catalog", "internal/spool", "clients/go"},
	3: {"internal/archive", "internal/access"},
	4: {"recorder", "internal/league", "internal/live", "internal/notify", "internal/route"},
	5: {"service", "web", "relay"},
	6: {"cmd", "examples", "tools"},
}

// sideways lists the only imports within a tier.
var sideways = map[string][]string{
	"internal/match": {"demo"},
	"internal/wire":  {"demo"},
	"internal/route": {"internal/live"},
}

// strangers lists what a folder must not know of, although it is not above it.
var strangers = map[string][]string{
	"recorder":              {"storage/s3", "google.golang.org/grpc"},
	"recorder/internal/cut": {"catalog", "storage", "internal/spool", "internal/archive", "context", "os", "net", "log"},
	"internal/match":        {"storage", "proto", "context", "os", "net", "log"},
	"internal/live":         {"proto", "internal/wire", "google.golang.org/protobuf"},
	"relay":                 {"catalog", "storage", "proto"},
	"demo":                  {"proto", "storage"},
}

// maxInternal bounds the folders in the top-level internal/, which is for what several packages share.
const maxInternal = 12

func within(pkg, folder string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") }

// place returns a package's folder and tier. The tier is -1 for a package of another module.
func place(pkg string) (folder string, tier int) {
	tier = -1
	for i, folders := range tiers {
		for _, f := range folders {
			if within(pkg, f) && len(f) > len(folder) {
				folder, tier = f, i
			}
		}
	}
	return folder, tier
}

// forTests reports whether a package of the project only helps tests, as storage/storetest does.
func forTests(pkg string) bool {
	_, tier := place(pkg)
	return within(pkg, "integration") || within(pkg, "internal/testbed") || tier >= 0 && strings.HasSuffix(pkg, "test")
}

// graph has each package's imports. The project's own are relative to the module.
type graph map[string][]string

func (g graph) violations() (found []string) {
	for pkg, imports := range g {
		from, tier := place(pkg)
		if forTests(pkg) {
			continue // like a test, it may import anything
		}
		if tier < 0 {
			found = append(found, pkg+" is in no tier")
			continue
		}
		for _, imported := range imports {
			to, importedTier := place(imported)
			upward := to != from && importedTier >= tier && !slices.Contains(sideways[from], to)
			stranger := slices.ContainsFunc(slices.Concat(strangers[from], strangers[pkg]), func(f string) bool { return within(imported, f) })
			if upward || stranger || forTests(imported) {
				found = append(found, pkg+" -> "+imported)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func readGraph(t *testing.T) graph {
	g, root := graph{}, os.DirFS(testbed.Root(t))
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "build", "dist", "node_modules", "testdata"}, entry.Name()):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		imports := g[path.Dir(name)]
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
			imports = append(imports, strings.TrimPrefix(imported, module))
		}
		g[path.Dir(name)] = imports
		return nil
	})
	if err != nil || !slices.Contains(g["demo"], "msg") {
		t.Fatalf("the imports were not read: %v", err)
	}
	return g
}

func TestImportsPointDown(t *testing.T) {
	for _, violation := range readGraph(t).violations() {
		t.Error(violation)
	}
}

func TestInternalStaysSmall(t *testing.T) {
	folders, err := fs.ReadDir(os.DirFS(testbed.Root(t)), "internal")
	if err != nil || len(folders) > maxInternal {
		t.Errorf("internal/ has %d folders, and the limit is %d: %v", len(folders), maxInternal, err)
	}
}

func TestRuleCatchesViolations(t *testing.T) {
	got := graph{
		"service":               {"recorder", "web", "service/internal/sockets", "fmt"},
		"catalog":               {"internal/archive", "demo"},
		"internal/match":        {"demo", "internal/wire"},
		"recorder/internal/cut": {"os", "internal/match"},
		"storage/s3":            {"storage", "demo/text"},
		"demo":                  {"demo/demotest"},
		"demo/demotest":         {"internal/testbed"},
		"internal/util":         nil,
	}.violations()
	want := []string{
		"catalog -> internal/archive", "demo -> demo/demotest", "internal/match -> internal/wire", "internal/util is in no tier",
		"recorder/internal/cut -> os", "service -> web", "storage/s3 -> demo/text",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
