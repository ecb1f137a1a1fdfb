package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/compact"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/demo/text"
)

func infoCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "info FILE|MATCH",
		Short: "Describe a recording, or those of a match",
		Args:  cobra.ExactArgs(1),
	}
	in := addFileOrMatch(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, read := consoleOf(cmd), in.each
		if asJSON {
			read = in.one
		}
		return read(args[0], func(r demofile.Recording) error {
			info, err := readInfo(r, r.Size())
			if err != nil {
				return err
			}
			if err := info.addResult(r, r.Size()); err != nil {
				c.notef("The scores are the trailer's and may be wrong, since the frames cannot be read: %v", err)
			}
			if info.Recording = r.Number; asJSON {
				return printJSON(c.out, info)
			}
			in.printHeading(r)
			return info.print(c)
		})
	}
	return cmd
}

type fileInfo struct {
	Format     string       `json:"format"`
	Size       int64        `json:"sizeBytes"`
	Trailer    bool         `json:"trailer"`
	Finished   bool         `json:"finished"`
	Map        string       `json:"map"`
	Mod        string       `json:"mod"`
	GameType   int          `json:"gameType"`
	FPS        int          `json:"svFps"`
	MaxClients int          `json:"maxClients"`
	Timestamp  string       `json:"timestamp"`
	StartTime  time.Time    `json:"startTime,omitzero"`
	EndTime    time.Time    `json:"endTime,omitzero"`
	Frames     int          `json:"frames"`
	Keyframes  int          `json:"keyframes"`
	DurationMS int64        `json:"durationMs"`
	Ended      bool         `json:"ended"`
	RedScore   int          `json:"redScore"`
	BlueScore  int          `json:"blueScore"`
	TeamScores bool         `json:"teamScores"` // those two are known to be the teams' scores
	Bounds     boundsInfo   `json:"bounds"`
	Players    []playerInfo `json:"players"`
	Gaps       []gapInfo    `json:"gaps"`
	Recording  int          `json:"recording"`
	OneView    bool         `json:"oneView"`
	ViewOf     *int         `json:"viewOf,omitempty"` // the slot whose view it is

	summary demo.Summary
	result  string // in words
}

type boundsInfo struct {
	Min [3]float32 `json:"min"`
	Max [3]float32 `json:"max"`
}

type playerInfo struct {
	Slot     int    `json:"slot"`
	Name     string `json:"name"`
	RawName  []byte `json:"rawName"`
	Team     string `json:"team"`
	Bot      bool   `json:"bot"`
	Score    int    `json:"score"`
	JoinedMS int64  `json:"joinedMs"`
	LeftMS   int64  `json:"leftMs"`

	OutsideResult bool `json:"outsideResult,omitempty"`
	ScoreUnknown  bool `json:"scoreUnknown,omitempty"`
}

func playerInfoOf(m *mod.Mod, p stats.Entrant) playerInfo {
	return playerInfo{
		p.Slot, m.Plain(p.Name), []byte(p.Name), p.Team.String(), p.Bot, p.Score, p.Joined.Milliseconds(), p.Left.Milliseconds(),
		p.OutsideResult, p.ScoreUnknown,
	}
}

type gapInfo struct {
	Frame      int    `json:"frame"`
	ElapsedMS  int64  `json:"elapsedMs"`
	LostFrames int    `json:"lostFrames"`
	DurationMS int64  `json:"durationMs"`
	Cause      string `json:"cause"`
}

func readInfo(file io.ReaderAt, size int64) (*fileInfo, error) {
	src, err := demo.NewSource(file, size)
	if err != nil {
		return nil, err
	}
	info := &fileInfo{Format: "q3raw", Size: size, Finished: true, Players: []playerInfo{}, Gaps: []gapInfo{}}
	switch src := src.(type) {
	case *demo.Reader:
		info.Format, info.Trailer, info.Finished = "mvd", src.HasTrailer(), src.Finished()
		if compact.Is(file) {
			info.Format = "mvdz"
		}
	case *demo.TVDReader:
		info.Format = "tvd"
	case *demo.ClientReader:
		info.Format = "client demo"
	}
	if info.summary, err = demo.Summarize(src); err != nil {
		return nil, err
	}
	info.fill(src.Header(), &info.summary)
	return info, nil
}

func (i *fileInfo) fill(h demo.Header, s *demo.Summary) {
	i.Map, i.Mod, i.GameType = text.UTF8(h.Map), text.UTF8(s.Mod), s.GameType
	i.FPS, i.MaxClients, i.Timestamp = h.FPS, h.MaxClients, text.UTF8(h.Timestamp)
	if slot, oneView := h.Configstrings.ViewOf(); oneView {
		i.OneView, i.ViewOf = true, &slot
	}
	i.StartTime, i.EndTime = s.StartTime(), s.EndTime()
	i.Frames, i.Keyframes, i.DurationMS = s.Frames, s.Keyframes, s.Duration.Milliseconds()
	i.Ended, i.RedScore, i.BlueScore, i.Bounds = s.Ended, s.RedScore, s.BlueScore, boundsInfo(s.Bounds)
	for _, p := range s.Players {
		i.Players = append(i.Players, playerInfoOf(mod.Of(h.Configstrings), stats.Entrant{Player: p}))
		i.TeamScores = i.TeamScores || p.Team == demo.TeamRed || p.Team == demo.TeamBlue
	}
	for _, g := range s.Gaps {
		i.Gaps = append(i.Gaps, gapInfo{g.Frame, g.Elapsed.Milliseconds(), g.Lost, g.Duration.Milliseconds(), g.Cause.String()})
	}
}

// addResult replaces the summary's scores with those of the last finished game, which only the frames show.
func (i *fileInfo) addResult(file io.ReaderAt, size int64) error {
	src, err := demo.NewSource(file, size)
	if err != nil {
		return err
	}
	o, err := stats.ReadOutcome(src)
	if err != nil {
		return err
	}
	i.Ended, i.Players, i.TeamScores, i.result = o.Ended, i.Players[:0], o.Teams, o.Words
	if o.Mod.Known() { // for another mod, programs still get the two numbers that the game has put in their place
		i.RedScore, i.BlueScore = o.Red, o.Blue
	}
	for _, p := range o.Players {
		i.Players = append(i.Players, playerInfoOf(o.Mod, p))
	}
	return nil
}

func (i *fileInfo) print(c console) error {
	format := fmt.Sprintf("%s, %d bytes", i.Format, i.Size)
	if !i.Finished {
		format += ", never finished (mvd repair adds the index)"
	} else if (i.Format == "mvd" || i.Format == "mvdz") && !i.Trailer {
		format += ", no trailer"
	}
	rows := [][]string{
		{"format", format},
		{"map", i.Map},
		{"game", fmt.Sprintf("%s, game type %d", cmp.Or(i.Mod, "unknown mod"), i.GameType)},
		{"recorded", i.Timestamp},
		{"duration", text.Clock(i.summary.Duration)},
		{"frames", fmt.Sprintf("%d at sv_fps %d, %d keyframes", i.Frames, i.FPS, i.Keyframes)},
	}
	if i.OneView {
		rows = append(rows, []string{"view", fmt.Sprintf("one player's, recorded by the client in slot %d", *i.ViewOf)})
	}
	if i.TeamScores {
		rows = append(rows, []string{"score", fmt.Sprintf("red %d, blue %d", i.RedScore, i.BlueScore)})
	}
	if i.result != "" {
		rows = append(rows, []string{"result", i.result})
	}
	for _, g := range i.summary.Gaps {
		rows = append(rows, []string{"gap", describeGap(g)})
	}
	if len(i.Players) > 0 {
		rows = append(rows, nil, []string{"slot", "name", "team", "score", "joined", "left"})
	}
	clock := func(ms int64) string { return text.Clock(time.Duration(ms) * time.Millisecond) }
	for _, p := range i.Players {
		row := []string{strconv.Itoa(p.Slot), p.Name, p.Team, strconv.Itoa(p.Score), clock(p.JoinedMS), clock(p.LeftMS)}
		if p.ScoreUnknown {
			row[3] = "unknown"
		} else if p.OutsideResult {
			row = append(row, "not in the result")
		}
		rows = append(rows, row)
	}
	return c.table(slices.DeleteFunc(rows, func(row []string) bool { return len(row) == 2 && row[1] == "" })...)
}

func describeGap(g demo.Gap) string {
	s := fmt.Sprintf("after %s, at frame %d", text.Clock(g.Elapsed), g.Frame)
	if g.Lost > 0 {
		s += fmt.Sprintf(", %d frames", g.Lost)
	}
	if g.Duration > 0 {
		s += fmt.Sprintf(", %v", g.Duration)
	}
	return fmt.Sprintf("%s (%v)", s, g.Cause)
}
