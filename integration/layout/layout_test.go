// Package layout holds the rule on imports between the project's folders.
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

// layers lists the folders from the top. Each may import only itself and those after it. A package
// under internal/ has no place of its own: what it imports counts for whoever imports it.
var layers = []string{"tools", "cmd", "examples", "integration", "web", "service", "clients/go", "recorder", "catalog", "storage", "demo", "msg", "proto"}

// strangers lists what a folder must not know of, although it is not above it.
var strangers = map[string][]string{
	"recorder": {"storage/s3", "google.golang.org/grpc"},
	"storage":  {"demo", "msg", "proto"},
	"demo":     {"proto"},
	"msg":      {"proto", "internal"},
}

func within(pkg, folder string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") }

func layer(pkg string) int {
	return slices.IndexFunc(layers, func(folder string) bool { return within(pkg, folder) })
}

// forTests reports whether a package of the project only helps tests, as storage/storetest does.
func forTests(pkg string) bool {
	return within(pkg, "integration") || within(pkg, "internal/testbed") || layer(pkg) >= 0 && strings.HasSuffix(pkg, "test")
}

// graph has each package's imports. The project's own are relative to the module.
type graph map[string][]string

// violations returns each chain of imports that breaks the rule.
func (g graph) violations() (found []string) {
	for pkg := range g {
		from := layer(pkg)
		if forTests(pkg) {
			continue // like a test, it may import anything
		}
		if from < 0 {
			if !within(pkg, "internal") {
				found = append(found, pkg+" is in no layer")
			}
			continue
		}
		seen := map[string]bool{}
		var follow func(chain, through string)
		follow = func(chain, through string) {
			for _, imported := range g[through] {
				if seen[imported] {
					continue
				}
				seen[imported] = true
				to := layer(imported)
				stranger := slices.ContainsFunc(strangers[layers[from]], func(folder string) bool { return within(imported, folder) })
				if stranger || forTests(imported) || 0 <= to && to < from {
					found = append(found, chain+" -> "+imported)
				} else if within(imported, "internal") {
					follow(chain+" -> "+imported, imported)
				}
			}
		}
		follow(pkg, pkg)
	}
	slices.Sort(found)
	return found
}

func TestImportsPointDown(t *testing.T) {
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
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
			g[path.Dir(name)] = append(g[path.Dir(name)], strings.TrimPrefix(imported, module))
		}
		return nil
	})
	if err != nil || !slices.Contains(g["demo"], "msg") {
		t.Fatalf("the imports were not read: %v", err)
	}
	for _, violation := range g.violations() {
		t.Error(violation)
	}
}

func TestRuleCatchesViolations(t *testing.T) {
	got := graph{
		"service":       {"recorder", "internal/a", "fmt"},
		"catalog":       {"internal/a", "demo"},
		"internal/a":    {"recorder"},
		"storage/s3":    {"storage", "demo/text"},
		"demo":          {"demo/demotest"},
		"demo/demotest": {"internal/testbed"},
		"util":          nil,
	}.violations()
	if want := []string{"catalog -> internal/a -> recorder", "demo -> demo/demotest", "storage/s3 -> demo/text", "util is in no layer"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
