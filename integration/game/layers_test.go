package game

import (
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/cclient"
)

// layers lists the folders of the C sources. Each may use only itself and those before it.
var layers = []string{"src/os", "src/log", "src/net", "src/client", "src/game", "tap"}

// dependencies says which modules each module uses, and through what. A module is a C file with
// its header, such as "src/log/ring".
type dependencies map[string]map[string]string

func (d dependencies) add(from, to, through string) {
	if d[from] == nil {
		d[from] = map[string]string{}
	}
	if from != to {
		d[from][to] = through
	}
}

// violations describes each use of a later layer, and each circle.
func (d dependencies) violations() (found []string) {
	layer := func(module string) int {
		return slices.IndexFunc(layers, func(folder string) bool { return strings.HasPrefix(module, folder+"/") })
	}
	visited := map[string]bool{}
	var visit func(chain []string)
	visit = func(chain []string) {
		from := chain[len(chain)-1]
		if visited[from] {
			return
		}
		visited[from] = true
		if layer(from) < 0 {
			found = append(found, from+" is in no layer")
		}
		for _, to := range slices.Sorted(maps.Keys(d[from])) {
			if layer(to) > layer(from) {
				found = append(found, from+" uses the later "+to+" through "+d[from][to])
			}
			if start := slices.Index(chain, to); start >= 0 {
				found = append(found, "a circle: "+strings.Join(chain[start:], ", "))
			}
			visit(append(chain, to))
		}
	}
	for _, module := range slices.Sorted(maps.Keys(d)) {
		visit([]string{module})
	}
	return found
}

// moduleOf counts each implementation of tls.h as that module, and the interpreter's inlined half as the interpreter.
func moduleOf(file string) string {
	if file == "tap/qvm/operations.h" {
		return "tap/qvm/machine"
	}
	if strings.HasPrefix(file, "src/os/tls_") {
		return "src/os/tls"
	}
	return strings.TrimSuffix(file, path.Ext(file))
}

func cSources(t testing.TB, parts ...string) string {
	return filepath.Join(testbed.Root(t), "clients", "c", filepath.Join(parts...))
}

func layeredFiles(t *testing.T) (files []string) {
	t.Helper()
	for _, folder := range []string{"src", "tap"} {
		must(t, filepath.WalkDir(cSources(t, folder), func(file string, entry os.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files = append(files, strings.TrimPrefix(file, cSources(t)+"/"))
			}
			return err
		}))
	}
	return files
}

func (d dependencies) addIncludes(t *testing.T, files []string) {
	t.Helper()
	include := regexp.MustCompile(`(?m)^#include "(.*)"`)
	for _, file := range files {
		source, err := os.ReadFile(cSources(t, file))
		must(t, err)
		d.add(moduleOf(file), moduleOf(file), "")
		for _, match := range include.FindAllStringSubmatch(string(source), -1) {
			header := path.Join("tap", match[1])
			if !slices.Contains(files, header) {
				header = path.Join("src", match[1])
			}
			if slices.Contains(files, header) {
				d.add(moduleOf(file), moduleOf(header), "an include")
			} else if match[1] != "mvd.h" {
				t.Errorf("%s includes %s, which is in no layer", file, match[1])
			}
		}
	}
}

// addSymbols finds what includes do not show: mvd.h declares functions of several layers.
func (d dependencies) addSymbols(t *testing.T, files []string) {
	t.Helper()
	build := filepath.Dir(cclient.Build(t, cclient.Plain, "mvd-tap.so"))
	definedIn, usedBy := map[string]string{}, map[string][]string{}
	for _, file := range files {
		if path.Ext(file) != ".c" || file == "src/os/tls_none.c" {
			continue
		}
		object := filepath.Join(build, strings.TrimSuffix(file, ".c")+".o")
		listing, err := exec.Command(testbed.Program(t, "nm"), "--extern-only", "--portability", object).Output()
		must(t, err)
		for line := range strings.Lines(string(listing)) {
			if fields := strings.Fields(line); fields[1] == "U" {
				usedBy[fields[0]] = append(usedBy[fields[0]], moduleOf(file))
			} else {
				definedIn[fields[0]] = moduleOf(file)
			}
		}
	}
	if len(usedBy["mvd_version"]) == 0 || definedIn["mvd_version"] == "" {
		t.Fatal("nm's output was not understood")
	}
	for symbol, owner := range definedIn {
		for _, user := range usedBy[symbol] {
			d.add(user, owner, symbol)
		}
	}
}

func TestCSourcesStandInLayersWithoutACircle(t *testing.T) {
	t.Parallel()
	uses, files := dependencies{}, layeredFiles(t)
	uses.addIncludes(t, files)
	uses.addSymbols(t, files)
	for _, violation := range uses.violations() {
		t.Error(violation)
	}
}

func TestLayerRuleFindsEachKindOfViolation(t *testing.T) {
	t.Parallel()
	got := dependencies{
		"src/log/a": {"src/log/b": "x"},
		"src/log/b": {"src/log/a": "x", "src/net/c": "mvd_open"},
		"src/stray": {},
	}.violations()
	want := []string{"a circle: src/log/a, src/log/b", "src/log/b uses the later src/net/c through mvd_open", "src/stray is in no layer"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
