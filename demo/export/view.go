package export

import (
	"io"
	"slices"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/clientdemo"
	"github.com/q3mvd/mvd/demo/mod"
)

func (j *job) writeView(w io.Writer) error {
	player, err := j.findPlayer()
	if err != nil {
		return err
	}
	src, err := j.openWithScoreboards(player, lookBack)
	if err != nil && j.From > 0 { // damage before the clip must not keep it from being cut
		src, err = j.openWithScoreboards(player, 0)
	}
	if err != nil {
		return err
	}
	newWriter := clientdemo.NewWriter
	switch {
	case j.Format == URT:
		newWriter = clientdemo.NewUrbanTerrorWriter
	case j.Format == DM71 && j.Baseq3:
		src = translate(src, openArenaVersion, baseq3Version)
	case j.Format == DM71:
		src = translate(src, baseq3Version, openArenaVersion)
	}
	table := src.Header().Configstrings
	out := newWriter(w, table)
	if err := j.each(src, func(f *demo.Frame) error { return out.Write(f, player.slotAt(f.Elapsed)) }); err != nil {
		return err
	}
	if out.Empty() {
		return j.neverShown(table)
	}
	return out.Close()
}

// ViewFormat returns the format of the demos that a recording's own game plays.
func ViewFormat(table *demo.Configstrings) Format {
	if mod.Of(table).GameVersion == openArenaVersion {
		return DM71
	}
	return DM68
}

// A .dm_71 is for one of two games. Their event and item numbers agree, as far as Quake 3
// has them. But each refuses the other's game version, and misreads its scoreboard.
const baseq3Version, openArenaVersion = "baseq3-1", "baseoa-1"

// translate makes a recording with one game version fit for the client of another. Any other recording stays as it is.
func translate(src demo.Source, from, to string) demo.Source {
	h := src.Header()
	if string(h.Configstrings.Get(mod.ConfigGameVersion)) != from {
		return src
	}
	h.Configstrings = h.Configstrings.Clone()
	_ = h.Configstrings.Set(mod.ConfigGameVersion, []byte(to)) // it is within the limits
	return &translated{src, h, mod.WithGameVersion(from), mod.WithGameVersion(to)}
}

type translated struct {
	src      demo.Source
	header   demo.Header
	from, to *mod.Mod
}

func (t *translated) Header() demo.Header { return t.header }

func (t *translated) Next(into *demo.Frame) error {
	if err := t.src.Next(into); err != nil {
		return err
	}
	into.Configstrings = slices.DeleteFunc(into.Configstrings, func(c demo.Configstring) bool { return c.Index == mod.ConfigGameVersion })
	for i, c := range into.Commands {
		if board, ok := t.from.ParseScoreboard(c.Text); ok {
			into.Commands[i].Text = t.to.FormatScoreboard(board)
		}
	}
	return nil
}
