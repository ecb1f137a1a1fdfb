package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/match"
)

// highlight is a line of the command's result.
type highlight struct {
	Recording int `json:"recording"`
	stats.Highlight
	// InView is false if a client's demo was looking through other eyes then, so that no clip can be cut.
	InView bool   `json:"inView"`
	File   string `json:"file,omitempty"`
}

// highlighter finds and cuts the highlights of a file.
type highlighter struct {
	cmd            *cobra.Command
	folder, format string
	asJSON         bool
	options        export.Options // of which Player and Game select highlights

	found     []highlight
	hasPlayer bool // a recording had the player asked for
	names     []string
	taken     map[string]int
}

func highlightsCommand() *cobra.Command {
	h := &highlighter{found: []highlight{}, taken: map[string]int{}}
	h.cmd = &cobra.Command{
		Use:   "highlights FILE [--player P] [-o DIR]",
		Short: "Find the moments worth watching, and cut each as a demo",
		Long: `Find runs of kills, mid-air rockets, rail streaks and captures, and list them.

With -o, each is also cut as the view of the player who did it, into that folder.
The clips are .dm_71 for OpenArena and otherwise .dm_68, unless --format says.`,
		Example: "  mvd highlights final.mvd --player Sarge -o clips",
		Args:    cobra.ExactArgs(1),
	}
	in, flags := addInput(h.cmd), h.cmd.Flags()
	flags.StringVar(&h.options.Player, "player", "", "only those of one player: a `slot or name`")
	flags.Func("game", "only those of the game with this `number`", setNumber(&h.options.Game))
	flags.StringVarP(&h.folder, "output", "o", "", "the `folder` to write the clips to")
	flags.StringVar(&h.format, "format", "", "the clips' `format`, as for mvd convert")
	flags.BoolVar(&h.options.Baseq3, "baseq3", false, baseq3Usage)
	flags.BoolVar(&h.options.Public, "public", false, "leave out team chat, tells, GUIDs and addresses")
	flags.BoolVar(&h.asJSON, "json", false, "print JSON")

	h.cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := h.checkFlags(); err != nil {
			return err
		}
		err := in.read(args[0], false, h.search)
		if err == nil && h.options.Player != "" && !h.hasPlayer {
			slices.Sort(h.names)
			return fmt.Errorf("%s has no player %q. The players are %q", args[0], h.options.Player, slices.Compact(h.names))
		}
		if err != nil && len(h.found) == 0 {
			return err
		}
		return errors.Join(err, h.print())
	}
	return h.cmd
}

func (h *highlighter) checkFlags() (err error) {
	if h.folder == "" && (h.format != "" || h.options.Baseq3) {
		return usagef("--format and --baseq3 describe the clips, which need -o")
	}
	if h.options.Baseq3 {
		h.format = cmp.Or(h.format, string(export.DM71))
	}
	if h.format == "" {
		return nil
	}
	if h.options.Format, err = export.ParseFormat(h.format); err == nil {
		err = export.Options{Format: h.options.Format, Baseq3: h.options.Baseq3}.Validate()
	}
	if err != nil {
		return usagef("%w", err)
	}
	return nil
}

// search goes through the recordings of one match.
func (h *highlighter) search(recordings []demofile.Recording) error {
	var appearances []export.Appearance
	if h.options.Player != "" {
		appearances = export.Follow(playersOf(recordings, h.options.Public), h.options.Player)
		h.hasPlayer = h.hasPlayer || export.Appears(appearances)
	}
	if h.options.Game != 0 && len(recordings) > 1 {
		return usagef("the demo has %d recordings: choose one with --recording", len(recordings))
	}
	return eachOf(recordings, func(r demofile.Recording) error {
		found, format, err := h.find(r)
		if appearances != nil {
			stays := appearances[r.Number-recordings[0].Number].Stays
			found = slices.DeleteFunc(found, func(l highlight) bool { return !slices.Contains(stays, l.Player) })
		}
		if err == nil && h.folder != "" && len(found) > 0 {
			err = h.cut(r, found, cmp.Or(h.options.Format, format))
		}
		h.found = append(h.found, found...)
		return err
	})
}

// find returns a recording's highlights, and the format that its game's client plays.
func (h *highlighter) find(r demofile.Recording) (found []highlight, format export.Format, err error) {
	src, err := demo.NewSource(r, r.Size())
	if err != nil {
		return nil, "", err
	} else if h.options.Public {
		src = public.Source(src)
	}
	collector, shown := stats.NewCollector(src.Header()), new(viewLog)
	if err := demo.Each(src, func(f *demo.Frame) error { collector.Add(f); shown.add(f); return nil }); err != nil {
		return nil, "", err
	}
	s := collector.Stats()
	if slices.Contains(s.Omitted, "highlights") {
		return nil, "", fmt.Errorf("highlights cannot be found in the mod %q, whose events are not known", s.Mod)
	} else if h.options.Game > len(s.Games) {
		return nil, "", fmt.Errorf("there is no game %d: the recording has %d", h.options.Game, len(s.Games))
	}
	for _, p := range s.Players {
		h.names = append(h.names, p.Name)
	}
	for _, l := range s.Highlights {
		if h.options.Game == 0 || l.Game == h.options.Game {
			found = append(found, highlight{Recording: r.Number, Highlight: l, InView: shown.covers(&l)})
		}
	}
	return found, export.ViewFormat(src.Header().Configstrings), nil
}

// viewLog notes whose states the frames have. In a client's demo, that is whose eyes it looks through.
type viewLog []viewChange

type viewChange struct {
	elapsedMS int64
	slots     uint64
}

func (v *viewLog) add(f *demo.Frame) {
	if n := len(*v); n == 0 || (*v)[n-1].slots != f.PlayerMask() {
		*v = append(*v, viewChange{f.Elapsed.Milliseconds(), f.PlayerMask()})
	}
}

// covers reports whether the frames have a highlight's player for most of it.
func (v viewLog) covers(l *stats.Highlight) bool {
	var shown int64
	for i, change := range v {
		until := l.ToMS
		if i+1 < len(v) {
			until = min(v[i+1].elapsedMS, until)
		}
		if change.slots&(1<<l.Slot) != 0 {
			shown += max(until-max(change.elapsedMS, l.FromMS), 0)
		}
	}
	return 3*shown >= 2*(l.ToMS-l.FromMS)
}

// cut writes the clips of one recording, and notes their paths.
func (h *highlighter) cut(r demofile.Recording, found []highlight, format export.Format) error {
	ctx := h.cmd.Context()
	if err := os.MkdirAll(h.folder, 0o750); err != nil {
		return err
	}
	// A file with an index need not be read from its start for each clip.
	indexed, err := demofile.Temporary(ctx, func(w io.Writer) error {
		return export.Write(ctx, w, r, r.Size(), export.Options{Format: export.MVD})
	})
	if err != nil {
		return err
	}
	defer indexed.Close()
	for i, l := range found {
		if !l.InView {
			continue
		}
		o := export.Options{
			Format: format, Public: h.options.Public, Baseq3: h.options.Baseq3,
			From: time.Duration(l.FromMS) * time.Millisecond, To: time.Duration(l.ToMS) * time.Millisecond,
		}
		if format.OnePlayer() {
			o.Player = strconv.Itoa(l.Slot)
		}
		path := filepath.Join(h.folder, h.clipName(r, &l)+"."+string(format))
		if err := demofile.Write(path, func(w *os.File) error { return export.Write(ctx, w, indexed, indexed.Size(), o) }); err != nil {
			return err
		}
		found[i].File = path
	}
	return nil
}

// clipName is like "final-g1-04m12s-sarge-kills". It is short, since the game cuts a demo's path at 63 bytes.
func (h *highlighter) clipName(r demofile.Recording, l *highlight) string {
	short := func(name, fallback string, limit int) string {
		slug := match.Slug(name)
		return cmp.Or(match.Slug(slug[:min(len(slug), limit)]), fallback)
	}
	name := short(r.FileName[:len(r.FileName)-len(filepath.Ext(r.FileName))], "clip", 14)
	if !r.Alone {
		name += fmt.Sprintf("-%d", r.Number)
	}
	seconds := int(l.clock().Seconds())
	name += fmt.Sprintf("-g%d-%02dm%02ds-%s-%s", l.Game, seconds/60, seconds%60, short(l.Name, fmt.Sprint("slot", l.Slot), 10), l.Kind)
	if h.taken[name]++; h.taken[name] > 1 {
		name += fmt.Sprintf("-%d", h.taken[name])
	}
	return name
}

func (l *highlight) clock() time.Duration {
	if l.ClockMS == nil {
		return 0
	}
	return time.Duration(*l.ClockMS) * time.Millisecond
}

func (h *highlighter) print() error {
	c := consoleOf(h.cmd)
	if h.asJSON {
		return printJSON(c.out, h.found)
	} else if len(h.found) == 0 {
		c.notef("no highlights were found")
		return nil
	}
	rows := [][]string{{"recording", "game", "clock", "player", "what", "clip"}}
	for _, l := range h.found {
		clip := l.File
		if !l.InView {
			clip = "(not in this demo's view)"
		} else if clip == "" {
			clip = text.Clock(time.Duration(l.FromMS)*time.Millisecond) + " to " + text.Clock(time.Duration(l.ToMS)*time.Millisecond)
		}
		rows = append(rows, []string{strconv.Itoa(l.Recording), strconv.Itoa(l.Game), text.Clock(l.clock()), l.Name, l.Words, clip})
	}
	if h.found[len(h.found)-1].Recording == 1 {
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	return c.table(rows...)
}
