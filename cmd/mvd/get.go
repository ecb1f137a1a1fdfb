package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/demo/export"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// finalizePatience is how long get waits, unasked, for a match that has just been stopped.
const finalizePatience = 30 * time.Second

func getCommand() *cobra.Command {
	var request mvdv1.DownloadRecordingRequest
	var output string
	var wait bool
	cmd := &cobra.Command{
		Use:   "get MATCH [-o FILE]",
		Short: "Download a match, or without -o describe it",
		Long: `Download a match, or without -o describe it.

The extension of FILE chooses the format: .mvd, .tvd, .dm_68 or .dm_71. A match
with several recordings gives FILE, then FILE-2 and so on. With a folder for
FILE the service names the files, and - is standard output.`,
		Args: cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	flags.StringVarP(&output, "output", "o", "", "the `file` or folder to write")
	flags.Uint32Var(&request.Number, "recording", 0, "only the recording with this `number`")
	flags.StringVar(&request.Format, "format", "", "the `format`, where FILE has no extension to tell it")
	flags.StringVar(&request.Player, "player", "", "whose view a .dm_68 or .dm_71 has: a `slot or name`")
	flags.Func("from", "begin at this elapsed `time` (90s, 1:30)", setElapsed(&request.From))
	flags.Func("to", "end at this elapsed `time`", setElapsed(&request.To))
	flags.BoolVar(&request.Public, "public", false, "a copy without private text")
	flags.BoolVar(&wait, "wait", false, "wait until the match has ended and is stored")

	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		if output == "" && !proto.Equal(&request, &mvdv1.DownloadRecordingRequest{}) {
			return usagef("these flags describe a download, which needs -o")
		}
		if err := c.chooseFormat(&request, output); err != nil {
			return err
		}
		match, err := c.find(ctx, args[0], wait, output != "" && request.GetNumber() == 0)
		if err != nil {
			return err
		}
		if output == "" {
			return c.result(&mvdv1.GetMatchResponse{Match: match}, describeMatch(match)...)
		}
		c.noteWhatIsMissing(match)
		return c.save(ctx, match, &request, output)
	})
}

// noteWhatIsMissing says where a download is not all of the play.
func (c *call) noteWhatIsMissing(m *mvdv1.Match) {
	if first := m.GetContinues(); first != "" {
		c.notef("this is only a later part: the play begins in match %q", first)
	}
	for _, id := range m.GetContinuedBy() {
		c.notef("this is not all of it: the play goes on in match %q", id)
	}
	for _, number := range m.GetLostRecordings() {
		c.notef("recording %d is lost", number)
	}
}

// chooseFormat goes by --format, or else by the file's extension.
func (c *call) chooseFormat(request *mvdv1.DownloadRecordingRequest, output string) error {
	name := request.GetFormat()
	if name == "" && !isFolder(output) {
		name = strings.TrimPrefix(filepath.Ext(output), ".")
	}
	switch format, err := export.ParseFormat(name); {
	case err == nil:
		request.Format = string(format)
	case request.GetFormat() != "":
		return usagef("%w", err)
	case name != "":
		c.notef("%q is not a format, so the download is an .mvd", name)
	}
	return nil
}

// isFolder also takes a path that ends in a separator for one.
func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || path != "" && os.IsPathSeparator(path[len(path)-1])
}

func setElapsed(into **durationpb.Duration) func(string) error {
	return func(value string) error {
		elapsed, err := export.ParseTime(value)
		*into = durationpb.New(elapsed)
		return err
	}
}

// find returns a match. One that is needed whole must be stored.
func (c *call) find(ctx context.Context, id string, wait, whole bool) (*mvdv1.Match, error) {
	if wait {
		return c.WaitStored(ctx, id)
	}
	reply, err := c.GetMatch(ctx, &mvdv1.GetMatchRequest{MatchId: id})
	match := reply.GetMatch()
	switch state := match.GetState(); {
	case err != nil || !whole:
		return match, err
	case state == mvdv1.MatchState_MATCH_STATE_PENDING || state == mvdv1.MatchState_MATCH_STATE_RECORDING:
		return nil, fmt.Errorf("match %q is still %s: stop it, or use --wait", id, stateWord(match))
	}
	ctx, cancel := context.WithTimeout(ctx, finalizePatience)
	defer cancel()
	stored, err := c.WaitStored(ctx, id)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("match %q is not stored yet, which --wait waits for\n%s", id, match.GetLastError())
	}
	return stored, err
}

// save downloads the recording that request names, or else each.
func (c *call) save(ctx context.Context, match *mvdv1.Match, request *mvdv1.DownloadRecordingRequest, output string) error {
	recordings := slices.DeleteFunc(slices.Clone(match.GetRecordings()), func(r *mvdv1.Recording) bool {
		return request.GetNumber() != 0 && r.GetNumber() != request.GetNumber()
	})
	switch {
	case len(recordings) == 0:
		return fmt.Errorf("match %q has no recording %d", match.GetMatchId(), request.GetNumber())
	case len(recordings) > 1 && (output == "-" || request.GetFrom() != nil || request.GetTo() != nil):
		return usagef("the match has %d recordings: choose one with --recording", len(recordings))
	}
	request.MatchId = match.GetMatchId()
	var written [][]string
	for i, r := range recordings {
		request.Number = r.GetNumber()
		if output == "-" {
			return c.download(ctx, request, r, c.out)
		}
		path, err := c.saveFile(ctx, request, r, output, i)
		if err != nil {
			return err
		}
		if n := len(r.GetGaps()); n > 0 {
			c.notef("%s has %d declared gaps", path, n)
		}
		written = append(written, []string{path})
	}
	return c.result(&mvdv1.GetMatchResponse{Match: match}, written...)
}

// saveFile writes the i'th file of a download, and returns its path.
func (c *call) saveFile(ctx context.Context, request *mvdv1.DownloadRecordingRequest, r *mvdv1.Recording, path string, i int) (string, error) {
	if isFolder(path) {
		name, err := c.suggestedName(ctx, request)
		if err == nil {
			err = os.MkdirAll(path, 0o750)
		}
		if err != nil {
			return "", err
		}
		path = filepath.Join(path, name)
	} else if extension := filepath.Ext(path); i > 0 {
		path = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, extension), i+1, extension)
	}
	return path, demofile.Write(path, func(w *os.File) error {
		return c.download(ctx, request, r, w)
	})
}

// suggestedName begins a download only for the name that comes first in it.
func (c *call) suggestedName(ctx context.Context, request *mvdv1.DownloadRecordingRequest) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.DownloadRecording(ctx, request)
	if err != nil {
		return "", err
	}
	first, err := stream.Recv()
	if name := first.GetFileName(); err == nil && (!filepath.IsLocal(name) || name != filepath.Base(name)) {
		err = fmt.Errorf("the service suggests the file name %q, which is not a plain one", name)
	}
	return first.GetFileName(), err
}

func (c *call) download(ctx context.Context, request *mvdv1.DownloadRecordingRequest, r *mvdv1.Recording, w io.Writer) error {
	var size int64 // that of a conversion is not known
	if format := request.GetFormat(); (format == "" || format == "mvd") && !request.GetPublic() && request.GetFrom() == nil && request.GetTo() == nil {
		size = int64(r.GetSizeBytes())
	}
	bar := c.progress(r.GetMap(), size, true)
	defer bar.end()
	_, err := c.Download(ctx, request, io.MultiWriter(w, bar))
	return err
}

func describeMatch(m *mvdv1.Match) [][]string {
	rows := [][]string{
		{"match", m.GetMatchId()}, {"state", stateWord(m)}, {"server", m.GetServerId()}, {"started", localTime(m.GetStartTime())},
		{"ended", localTime(m.GetEndTime())}, {"end reason", enumWord(m.GetEndReason(), "END_REASON_")},
		{"labels", labelText(m.GetLabels())}, {"last error", m.GetLastError()}, {"warning", m.GetWarning()},
		{"continues", m.GetContinues()}, {"continued by", strings.Join(m.GetContinuedBy(), ", ")},
		{"lost recordings", strings.Trim(fmt.Sprint(m.GetLostRecordings()), "[]")},
	}
	if m.GetHold() {
		rows = append(rows, []string{"held", "yes"})
	}
	for _, r := range m.GetRecordings() {
		about := r.GetMap() + ", not stored yet"
		if r.GetStored() {
			about = fmt.Sprintf("%s, %v, %d frames, %d gaps, %.1f MB",
				r.GetMap(), r.GetDuration().AsDuration().Round(time.Second), r.GetFrames(), len(r.GetGaps()), float64(r.GetSizeBytes())/1e6)
		}
		var players []string
		for _, p := range r.GetPlayers() {
			players = append(players, p.GetName())
		}
		rows = append(rows, []string{fmt.Sprint("recording ", r.GetNumber()), about}, []string{"  players", strings.Join(players, ", ")})
	}
	return slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })
}
