package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/demo"
)

var errInterrupted = errors.New("interrupted")

// input reads the recordings of a command's file, or the one that --recording picks.
type input struct {
	cmd    *cobra.Command
	number int // or 0 for none
	// handlesDamage is for a command that looks at [demofile.Content.Damage] itself.
	handlesDamage bool
}

// addInput adds --recording.
func addInput(cmd *cobra.Command) *input {
	in := &input{cmd: cmd}
	cmd.Flags().Func("recording", "of several maps or files, the recording with this `number`", setNumber(&in.number))
	return in
}

// setNumber reads a flag that counts from 1.
func setNumber(into *int) func(string) error {
	return func(value string) error {
		number, err := strconv.ParseUint(value, 10, 31)
		if *into = int(number); err != nil || number == 0 {
			return errors.New("it must be a number from 1 up")
		}
		return nil
	}
}

// each visits the recording that was picked, or else all. It goes on after one that fails.
func (in *input) each(path string, visit func(demofile.Recording) error) error {
	return in.read(path, false, func(recordings []demofile.Recording) error {
		return eachOf(recordings, visit)
	})
}

// one visits the recording that was picked, or else the first map.
func (in *input) one(path string, visit func(demofile.Recording) error) error {
	return in.match(path, func(recordings []demofile.Recording) error {
		if len(recordings) > 1 {
			consoleOf(in.cmd).notef("%s has %d recordings, and this is the first: --recording N picks another", path, len(recordings))
		}
		return eachOf(recordings[:1], visit)
	})
}

// match visits the recording that was picked, or else all the maps of one match.
func (in *input) match(path string, visit func([]demofile.Recording) error) error {
	return in.read(path, true, visit)
}

// eachOf visits recordings, and names each in its error.
func eachOf(recordings []demofile.Recording, visit func(demofile.Recording) error) error {
	var failures []error
	for _, r := range recordings {
		if err := visit(r); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", r.Name, err))
		}
	}
	return errors.Join(failures...)
}

func (in *input) read(path string, oneMatch bool, visit func([]demofile.Recording) error) (err error) {
	ctx := in.cmd.Context()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = errInterrupted
		}
	}()
	file, err := demofile.Open(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	if oneMatch && in.number == 0 && file.Count() > 1 {
		return usagef("%s holds %d files: choose a recording with --recording, from those that mvd info lists", path, file.Count())
	}
	var failures []error
	count := 0
	for recordings, err := range file.Matches() {
		if count += len(recordings); count < in.number {
			continue
		} else if in.number != 0 {
			recordings = recordings[in.number-recordings[0].Number:][:1]
		}
		if err == nil && !in.handlesDamage {
			err = checkUnpacked(consoleOf(in.cmd), recordings[0].Content)
		}
		if err == nil {
			err = visit(recordings)
		}
		if failures = append(failures, err); in.number != 0 || ctx.Err() != nil {
			return errors.Join(failures...)
		}
	}
	if in.number != 0 {
		return fmt.Errorf("%s has no recording %d, only %d", path, in.number, count)
	}
	return errors.Join(failures...)
}

// checkUnpacked takes a packed file that is cut off for a recording that is, since what it has is sound.
func checkUnpacked(c console, content demofile.Content) error {
	if errors.Is(content.Damage, demo.ErrTruncated) {
		c.notef("%s is cut off: reading the %d bytes that could be unpacked", content.Name, content.Size())
	} else if content.Damage != nil {
		return fmt.Errorf("%s: %w", content.Name, content.Damage)
	}
	return nil
}
