package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// namesFile tells a file from a match's id. A missing file with a recording's extension is still taken for a file.
func namesFile(argument string) bool {
	info, err := os.Stat(argument)
	return err == nil && !info.IsDir() || demo.IsRecordingName(filepath.Base(argument))
}

func neitherFileNorMatch(argument string, err error) error {
	return fmt.Errorf("there is no file %s, and as a match: %w", argument, err)
}

// fileOrMatch is an [input] that also reads the stored recordings of a match.
type fileOrMatch struct {
	file     *input
	service  *call
	headings int // printed so far
}

// addFileOrMatch adds --recording, and the flags that say how to reach the service.
func addFileOrMatch(cmd *cobra.Command) *fileOrMatch {
	return &fileOrMatch{file: addInput(cmd), service: newCall(cmd)}
}

// each visits the recording that was picked, or else all.
func (in *fileOrMatch) each(argument string, visit func(demofile.Recording) error) error {
	if namesFile(argument) {
		return in.file.each(argument, visit)
	}
	return in.readMatch(argument, false, visit)
}

// one visits the recording that was picked, or else the first.
func (in *fileOrMatch) one(argument string, visit func(demofile.Recording) error) error {
	if namesFile(argument) {
		return in.file.one(argument, visit)
	}
	return in.readMatch(argument, true, visit)
}

// printHeading names a recording, if it is one of several.
func (in *fileOrMatch) printHeading(r demofile.Recording) {
	if r.Alone {
		return
	}
	out := in.file.cmd.OutOrStdout()
	if in.headings++; in.headings > 1 {
		fmt.Fprintln(out)
	}
	fmt.Fprintln(out, text.Printable(r.Name))
}

func (in *fileOrMatch) readMatch(id string, onlyFirst bool, visit func(demofile.Recording) error) error {
	c := in.service
	return c.run(func(ctx context.Context) error {
		match, err := c.find(ctx, id, false, false)
		if err != nil {
			return neitherFileNorMatch(id, err)
		}
		if match.GetState() == mvdv1.MatchState_MATCH_STATE_FINALIZING {
			if match, err = c.find(ctx, id, false, true); err != nil {
				return err
			}
		}
		c.noteWhatIsMissing(match)
		numbers := in.choose(match)
		if len(numbers) == 0 {
			return fmt.Errorf("match %q is %s, and has no stored recording", id, stateWord(match))
		}
		if onlyFirst && len(numbers) > 1 {
			c.notef("%s has %d recordings, and this is the first: --recording N picks another", id, len(numbers))
			numbers = numbers[:1]
		}
		for _, number := range numbers {
			if err := c.readRecording(ctx, match, number, visit); err != nil {
				return err
			}
		}
		return nil
	})
}

// choose returns the number that was picked, or else those of the stored recordings.
func (in *fileOrMatch) choose(match *mvdv1.Match) (numbers []uint32) {
	if in.file.number != 0 {
		return []uint32{uint32(in.file.number)}
	}
	for _, r := range match.GetRecordings() {
		if r.GetStored() {
			numbers = append(numbers, r.GetNumber())
		} else {
			in.service.notef("recording %d (%s) is not stored yet", r.GetNumber(), r.GetMap())
		}
	}
	return numbers
}

// readRecording downloads a recording into a temporary file, and visits that.
func (c *call) readRecording(ctx context.Context, match *mvdv1.Match, number uint32, visit func(demofile.Recording) error) error {
	name := fmt.Sprintf("%s (recording %d)", match.GetMatchId(), number)
	t := transfer{request: &mvdv1.DownloadRecordingRequest{MatchId: match.GetMatchId(), Number: number}, title: name}
	file, err := demofile.Temporary(ctx, func(w io.Writer) error { return c.download(ctx, t, w) })
	if err != nil {
		return err
	}
	defer file.Close()
	content := demofile.Content{SectionReader: file.SectionReader, Name: name}
	return eachOf([]demofile.Recording{{Content: content, Number: int(number), Alone: len(match.GetRecordings()) == 1}}, visit)
}
