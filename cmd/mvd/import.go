package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FOLDER|FILE...",
		Short: "Store existing .mvd and .tvd files as matches",
		Long: `Store existing .mvd and .tvd files as matches, named after the files. A folder
stands for every such file in or below it. Files that the service has already
are passed over, so an import can be run again.`,
		Args: cobra.MinimumNArgs(1),
	}
	labels := addLabels(cmd, "a label for each match")

	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		paths, err := findRecordings(args)
		if err != nil {
			return err
		}
		failed := 0
		for _, path := range paths {
			switch err := c.importFile(ctx, path, labels); status.Code(err) {
			case codes.OK:
			case codes.Unavailable, codes.Unauthenticated, codes.PermissionDenied, codes.Canceled:
				return err // the next file would fare no better
			default:
				failed++
				c.notef("%s: %v", path, c.explain(err))
			}
		}
		if failed > 0 {
			return fmt.Errorf("%d of %d files were not imported", failed, len(paths))
		}
		return nil
	})
}

func findRecordings(args []string) (paths []string, err error) {
	for _, arg := range args {
		if info, err := os.Stat(arg); err != nil || !info.IsDir() {
			paths = append(paths, arg)
			continue
		}
		before := len(paths)
		// The separator makes the walk enter a folder that is a link.
		err := filepath.WalkDir(arg+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			if extension := strings.ToLower(filepath.Ext(path)); err == nil && !entry.IsDir() && (extension == ".mvd" || extension == ".tvd") {
				paths = append(paths, path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		if len(paths) == before {
			return nil, fmt.Errorf("%s holds no .mvd or .tvd file", arg)
		}
	}
	return paths, nil
}

func (c *call) importFile(ctx context.Context, path string, labels map[string]string) error {
	file, size, err := demofile.OpenBytes(path)
	if err != nil {
		return err
	}
	defer file.Close()
	name := strings.ToValidUTF8(filepath.Base(path), "_")
	bar := c.progress(name, size, true)
	content := struct {
		io.Reader
		io.Seeker // which lets the client tell the service the size
	}{io.TeeReader(file, bar), file}
	reply, err := c.Import(ctx, name, labels, content)
	bar.end()
	if err != nil {
		return err
	}
	verb := "imported"
	if !reply.GetCreated() {
		verb = "already there"
	}
	return c.result(reply, []string{fmt.Sprintf("%s: %s as %s", path, verb, reply.GetMatch().GetMatchId())})
}
