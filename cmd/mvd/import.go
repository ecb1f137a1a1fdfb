package main

import (
	"context"
	"errors"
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
	"github.com/q3mvd/mvd/demo"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FOLDER|FILE...",
		Short: "Store existing recordings and clients' demos as matches",
		Long: `Store existing recordings and clients' demos as matches, named after the files.

A folder stands for every .mvd, .mvdz, .tvd, .dm_NN and .urtdemo in or below it,
also as .gz, .zst or in a .zip. Files that the service has already are passed
over, so an import can be run again.`,
		Args: cobra.MinimumNArgs(1),
	}
	labels := addLabels(cmd, "a label for each match")

	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		paths, err := findRecordings(ctx, args)
		if err != nil {
			return err
		}
		run := importer{call: c, labels: labels}
		for _, path := range paths {
			if err := run.importFile(ctx, path); err != nil {
				return err
			}
		}
		if run.failed > 0 {
			return fmt.Errorf("%d of %d files were not imported", run.failed, run.tried)
		}
		return nil
	})
}

func findRecordings(ctx context.Context, args []string) (paths []string, err error) {
	for _, arg := range args {
		if info, err := os.Stat(arg); err != nil || !info.IsDir() {
			paths = append(paths, arg)
			continue
		}
		before := len(paths)
		// The separator makes the walk enter a folder that is a link.
		err := filepath.WalkDir(arg+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && isImportable(ctx, path) {
				paths = append(paths, path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		if len(paths) == before {
			return nil, fmt.Errorf("%s holds no .mvd, .mvdz or .tvd file, and no client's demo", arg)
		}
	}
	return paths, nil
}

// isImportable reports whether a file that was found in a folder is to be imported. A raw
// capture is not, since it usually lies beside the recording that was made from it.
func isImportable(ctx context.Context, path string) bool {
	name := strings.ToLower(filepath.Base(path))
	if filepath.Ext(name) != ".zip" || strings.HasPrefix(name, "._") {
		return demo.IsRecordingName(name) && filepath.Ext(demo.UnpackedName(name)) != ".q3raw"
	}
	file, err := demofile.Open(ctx, path)
	if err != nil {
		return !errors.Is(err, demo.ErrNoRecording) // the import reports any other fault
	}
	defer file.Close()
	return file.HasRecordingNames()
}

// importer counts the files of one import.
type importer struct {
	*call
	labels        map[string]string
	tried, failed int
}

// importFile imports a file, or each that is packed in it. It returns only an error after which the next file would fare no better.
func (c *importer) importFile(ctx context.Context, path string) error {
	file, err := demofile.Open(ctx, path)
	if err != nil {
		return c.count(ctx, err)
	}
	defer file.Close()
	for content, err := range file.Contents() {
		if err == nil {
			err = checkUnpacked(c.console, content)
		}
		if err == nil {
			err = c.send(ctx, content)
		}
		if err := c.count(ctx, err); err != nil {
			return err
		}
	}
	return nil
}

func (c *importer) count(ctx context.Context, err error) error {
	c.tried++
	switch code := status.Code(err); {
	case err == nil:
	case ctx.Err() != nil, code == codes.Unavailable, code == codes.Unauthenticated, code == codes.PermissionDenied, code == codes.Canceled:
		return err
	default:
		c.failed++
		c.notef("%v", c.explain(err))
	}
	return nil
}

func (c *importer) send(ctx context.Context, file demofile.Content) error {
	name := strings.ToValidUTF8(file.FileName, "_")
	bar := c.progress(name, file.Size(), true)
	content := struct {
		io.Reader
		io.Seeker // which lets the client tell the service the size
	}{io.TeeReader(file, bar), file}
	reply, err := c.Import(ctx, name, c.labels, content)
	bar.end()
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	verb := "imported"
	if !reply.GetCreated() {
		verb = "already there"
	}
	return c.result(reply, []string{fmt.Sprintf("%s: %s as %s", file.Name, verb, reply.GetMatch().GetMatchId())})
}
