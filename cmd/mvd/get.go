package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/q3mvd/mvd/demo/export"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// formatOriginal asks the service for the client's demo that a match was imported from.
const formatOriginal = "original"

// finalizePatience is how long get waits, unasked, for a match that has just been stopped.
const finalizePatience = 30 * time.Second

func getCommand() *cobra.Command {
	var request mvdv1.DownloadRecordingRequest
	var output string
	var wait, original bool
	cmd := &cobra.Command{
		Use:   "get MATCH... [-o FILE]",
		Short: "Download matches, or without -o describe one",
		Long: `Download a match, or without -o describe it.

The extension of FILE chooses the format: .mvd, .mvdz, .tvd, .dm_68, .dm_71, .urtdemo or
.csv. A match with several recordings gives FILE, then FILE-2 and so on; with
--player, only for the maps that the player played. With a folder for FILE the
service names the files, and - is standard output.

A match that was imported from a client's demo gives that demo back with
--original, or if FILE has its extension and nothing else is asked for.

A FILE that ends in .zip takes several matches, by their ids or by the filters of
"mvd list", and has a table of their results. It holds public copies, unless
--original is given. --format chooses their format, and --player all gives a file
for each player.`,
		Example: `  mvd get final -o final.mvd
  mvd get --label round=3 -o round.zip
  mvd get semi final --format dm_68 --player all -o views.zip`,
	}
	search := addSearch(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&output, "output", "o", "", "the `file` or folder to write")
	flags.Uint32Var(&request.Number, "recording", 0, "only the recording with this `number`")
	flags.StringVar(&request.Format, "format", "", "the `format`, where FILE's extension does not tell it")
	flags.StringVar(&request.Player, "player", "", "whose view a client's demo has: a `slot or name`, or for a .zip all")
	flags.Func("from", "begin at this elapsed `time` (90s, 1:30)", setElapsed(&request.From))
	flags.Func("to", "end at this elapsed `time`", setElapsed(&request.To))
	flags.Func("game", gameUsage, func(value string) error {
		var game int
		defer func() { request.Game = uint32(game) }()
		return setNumber(&game)(value)
	})
	flags.BoolVar(&request.Baseq3, "baseq3", false, baseq3Usage)
	flags.BoolVar(&original, "original", false, "the client's demo that the match was imported from; for a .zip, keep private text")
	flags.BoolVar(&request.Public, "public", false, "a copy without private text")
	flags.BoolVar(&wait, "wait", false, "wait until the match has ended and is stored")

	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		if strings.EqualFold(request.GetFormat(), formatOriginal) {
			original, request.Format = true, ""
		}
		filter, err := search.filter()
		if err != nil {
			return err
		}
		if isZip(output) {
			zip, err := zipRequest(args, filter, &request, original)
			if err != nil {
				return err
			}
			return c.saveZip(ctx, zip, wait, output)
		}
		if len(args) != 1 || !isEmpty(filter) {
			return usagef("give one match's id: several ids, or filters, need -o FILE.zip")
		}
		plain := isEmpty(&request)
		if output == "" && (original || !plain) {
			return usagef("these flags describe a download, which needs -o")
		} else if original && !plain {
			return usagef("--original gives the file as it is, so it goes with no other flag that describes a download")
		} else if _, err := export.ParseFormat(request.GetFormat()); err != nil && request.GetFormat() != "" {
			return usagef("%w", err)
		}
		if !wait {
			if err := c.chooseRunning(ctx, args[0], &request); err != nil {
				return err
			}
		}
		match, err := c.find(ctx, args[0], wait, output != "" && request.GetNumber() == 0)
		if err != nil {
			return err
		}
		if output == "" {
			return c.result(&mvdv1.GetMatchResponse{Match: match}, describeMatch(match)...)
		}
		c.noteWhatIsMissing(match)
		if o := match.GetOriginal(); original || plain && o != nil && strings.EqualFold(filepath.Ext(output), "."+o.GetFormat()) {
			return c.saveOriginal(ctx, match, output)
		}
		c.chooseFormat(&request, output)
		return c.save(ctx, match, &request, output)
	})
}

func isEmpty(message proto.Message) bool { return proto.Size(message) == 0 }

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
func (c *call) chooseFormat(request *mvdv1.DownloadRecordingRequest, output string) {
	name := request.GetFormat()
	if name == "" && !isFolder(output) {
		name = strings.TrimPrefix(filepath.Ext(output), ".")
	}
	switch format, err := export.ParseFormat(name); {
	case err == nil:
		request.Format = string(format)
	case name != "":
		c.notef("%q is not a format, so the download is an .mvd", name)
	}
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

// chooseRunning makes a clip of a running match one of its latest recording, unless the request names another.
func (c *call) chooseRunning(ctx context.Context, id string, request *mvdv1.DownloadRecordingRequest) error {
	if request.GetNumber() != 0 || request.GetFrom() == nil && request.GetTo() == nil {
		return nil
	}
	reply, err := c.GetMatch(ctx, &mvdv1.GetMatchRequest{MatchId: id})
	if all := reply.GetMatch().GetRecordings(); len(all) > 0 && reply.GetMatch().GetState() == mvdv1.MatchState_MATCH_STATE_RECORDING {
		last := all[len(all)-1]
		request.Number = last.GetNumber()
		c.notef("the match is running: the clip is from recording %d (%s), as far as it has come", last.GetNumber(), last.GetMap())
	}
	return err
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

func describeMatch(m *mvdv1.Match) [][]string {
	rows := [][]string{
		{"match", m.GetMatchId()}, {"state", stateWord(m)}, {"server", m.GetServerId()}, {"started", localTime(m.GetStartTime())},
		{"ended", localTime(m.GetEndTime())}, {"end reason", enumWord(m.GetEndReason(), "END_REASON_")},
		{"labels", labelText(m.GetLabels())}, {"last error", m.GetLastError()}, {"warning", m.GetWarning()},
		{"continues", m.GetContinues()}, {"continued by", strings.Join(m.GetContinuedBy(), ", ")},
		{"lost recordings", strings.Trim(fmt.Sprint(m.GetLostRecordings()), "[]")}, {"result", seriesText(m.GetResult())},
	}
	if m.GetOneView() {
		rows = append(rows, []string{"view", "one player's, from a client's demo"})
	}
	if o := m.GetOriginal(); o != nil {
		rows = append(rows, []string{"original", fmt.Sprintf(".%s, %.1f MB (--original)", o.GetFormat(), float64(o.GetSizeBytes())/1e6)})
	}
	if m.GetHold() {
		rows = append(rows, []string{"held", "yes"})
	}
	for _, r := range m.GetRecordings() {
		about := fmt.Sprintf("%s, %v so far, not stored yet", r.GetMap(), r.GetDuration().AsDuration().Round(time.Second))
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
