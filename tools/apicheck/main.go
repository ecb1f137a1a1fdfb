// Command apicheck fails if a Go program written against the last release may no longer compile.
// It covers every package of the module in the current folder that such a program can import.
//
//	apicheck FILE          compares the packages with the API in FILE
//	apicheck -write FILE   writes their API to FILE
//
// The comparison is that of golang.org/x/exp/apidiff. On its own, apidiff does not look into a type
// that has moved to another package and left an alias. So apicheck first writes the API of all
// packages as the source of a single package, in which apidiff follows aliases.
package main

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	write := flag.Bool("write", false, "write the file, and compare nothing")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: apicheck [-write] FILE")
	}
	if err := run(flag.Arg(0), *write); err != nil {
		log.Fatal(err)
	}
}

func run(path string, write bool) error {
	all, err := load("./...")
	if err != nil {
		return err
	}
	current := flatten(all)
	if write {
		return os.WriteFile(path, []byte(current), 0o644)
	}
	released, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	apis, err := typeCheck(string(released), current)
	if err != nil {
		return err
	}
	var breaks []string
	for _, change := range apidiff.Changes(apis[0], apis[1]).Changes {
		if !change.Compatible {
			breaks = append(breaks, change.Message)
		}
	}
	if len(breaks) > 0 {
		return fmt.Errorf("these changes break programs written against the API in %s:\n  %s", path, strings.Join(breaks, "\n  "))
	}
	return nil
}

func load(patterns ...string) ([]*packages.Package, error) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes | packages.NeedModule}, patterns...)
	if err == nil && packages.PrintErrors(loaded) > 0 {
		err = fmt.Errorf("cannot load %s", strings.Join(patterns, " "))
	}
	return loaded, err
}

// typeCheck turns each result of flatten into a package. They share the packages that they import.
func typeCheck(sources ...string) (apis []*types.Package, err error) {
	positions, paths := token.NewFileSet(), []string{"unsafe"}
	files := make([]*ast.File, len(sources))
	for i, source := range sources {
		if files[i], err = parser.ParseFile(positions, "api", source, 0); err != nil {
			return nil, err
		}
		for _, spec := range files[i].Imports {
			paths = append(paths, strings.Trim(spec.Path.Value, `"`))
		}
	}
	imported, err := load(paths...)
	if err != nil {
		return nil, err
	}
	config := types.Config{Importer: importer(imported)}
	for _, file := range files {
		api, err := config.Check("api", positions, []*ast.File{file}, nil)
		if err != nil {
			return nil, err
		}
		apis = append(apis, api)
	}
	return apis, nil
}

type importer []*packages.Package

func (loaded importer) Import(path string) (*types.Package, error) {
	i := slices.IndexFunc(loaded, func(p *packages.Package) bool { return p.PkgPath == path })
	if i < 0 {
		return nil, fmt.Errorf("package %s is not loaded", path)
	}
	return loaded[i].Types, nil
}
