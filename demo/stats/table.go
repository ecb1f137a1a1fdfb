package stats

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/q3mvd/mvd/demo/text"
)

// Table is one part of the statistics in rows, with names in place of indexes.
type Table struct {
	titles []string
	own    int     // how many of the titles are ours, and not players' names
	rows   [][]any // each cell is text, a number, a bool, an elapsed time, or nil for what is not known
}

// elapsed is a cell that holds a time: milliseconds in CSV, and a clock in text.
type elapsed int64

var tables = []struct {
	name  string
	build func(*Stats) Table
}{
	{"players", (*Stats).playerTable}, {"history", (*Stats).historyTable}, {"scores", (*Stats).scoreTable},
	{"kills", (*Stats).killTable}, {"matrix", (*Stats).matrixTable}, {"pickups", (*Stats).pickupTable},
	{"flags", (*Stats).flagTable}, {"chat", (*Stats).chatTable}, {"hits", (*Stats).hitTable},
	{"games", (*Stats).gameTable}, {"results", (*Stats).resultTable}, {"weapons", (*Stats).weaponTable},
}

// TableNames lists what [Stats.Table] takes.
func TableNames() []string {
	var names []string
	for _, t := range tables {
		names = append(names, t.name)
	}
	return names
}

// Table returns the table with a name. It reports false for a name that is not among [TableNames].
func (s *Stats) Table(name string) (Table, bool) {
	for _, t := range tables {
		if t.name == name {
			return t.build(s), true
		}
	}
	return Table{}, false
}

func newTable(titles string) Table {
	words := strings.Fields(titles)
	return Table{titles: words, own: len(words)}
}

func (t *Table) add(cells ...any) { t.rows = append(t.rows, cells) }

func (s *Stats) name(player int, nobody string) string {
	if player == Nobody {
		return nobody
	}
	return s.Players[player].Name
}

// addEvent adds a row that ends in the event's game and clock.
func (t *Table) addEvent(at GameTime, cells ...any) {
	if at.ClockMS == nil {
		t.add(append(cells, nil, nil)...)
	} else {
		t.add(append(cells, at.Game, elapsed(*at.ClockMS))...)
	}
}

const world = "<world>"

// cell returns a player's figure, or nil if it is omitted.
func (p *Player) cell(key string, figure int) any {
	if slices.Contains(p.Omitted, key) {
		return nil
	}
	return figure
}

func (s *Stats) playerTable() Table {
	t := newTable("slot name team bot score kills deaths suicides teamKills captures pickups joinedMs leftMs")
	for _, p := range s.Players {
		t.add(p.Slot, p.Name, p.Team, p.Bot, p.cell("score", p.Score), p.Kills, p.Deaths, p.Suicides, p.TeamKills,
			p.cell("captures", p.Captures), p.cell("pickups", p.Pickups), elapsed(p.JoinedMS), elapsed(p.LeftMS))
	}
	if len(s.Omitted) > 0 { // leave out the unknown counts, since zeros would look like real ones
		t.titles, t.own = slices.Delete(t.titles, 5, 11), t.own-6
		for i, row := range t.rows {
			t.rows[i] = slices.Delete(row, 5, 11)
		}
	}
	return t
}

func (s *Stats) historyTable() Table {
	t := newTable("elapsedMs player slot name team")
	for i, p := range s.Players {
		for _, c := range p.History {
			t.add(elapsed(c.ElapsedMS), i, p.Slot, c.Name, c.Team)
		}
	}
	return t
}

func (s *Stats) scoreTable() Table {
	t := newTable("elapsedMs name team score game clockMs")
	for _, c := range s.Scores {
		t.addEvent(c.GameTime, elapsed(c.ElapsedMS), s.name(c.Player, ""), c.Team, c.Score)
	}
	return t
}

func (s *Stats) killTable() Table {
	t := newTable("elapsedMs attacker attackerName victim victimName meansOfDeath weapon x y z game clockMs")
	for _, k := range s.Kills {
		var at [3]any
		if k.Position != Nowhere {
			at = [3]any{k.Position[0], k.Position[1], k.Position[2]}
		}
		t.addEvent(k.GameTime, elapsed(k.ElapsedMS), k.Attacker, s.name(k.AttackerPlayer, world), k.Victim, s.name(k.VictimPlayer, ""),
			k.MeansOfDeath, k.Weapon, at[0], at[1], at[2])
	}
	return t
}

// matrixTable has a row for each attacker and a column for each victim.
func (s *Stats) matrixTable() Table {
	var victims []int
	for _, c := range s.Matrix {
		victims = append(victims, c.VictimPlayer)
	}
	slices.Sort(victims)
	victims = slices.Compact(victims)
	t := newTable("attacker")
	for _, victim := range victims {
		t.titles = append(t.titles, s.name(victim, ""))
	}
	for i, c := range s.Matrix {
		if i == 0 || s.Matrix[i-1].AttackerPlayer != c.AttackerPlayer {
			t.add(append([]any{s.name(c.AttackerPlayer, world)}, slices.Repeat([]any{0}, len(victims))...)...)
		}
		t.rows[len(t.rows)-1][1+slices.Index(victims, c.VictimPlayer)] = c.Kills
	}
	return t
}

func (s *Stats) pickupTable() Table {
	t := newTable("elapsedMs name item x y z game clockMs")
	for _, p := range s.Pickups {
		t.addEvent(p.GameTime, elapsed(p.ElapsedMS), s.name(p.Player, ""), p.Item, p.Position[0], p.Position[1], p.Position[2])
	}
	return t
}

func (s *Stats) flagTable() Table {
	t := newTable("elapsedMs name flag event game clockMs")
	for _, f := range s.Flags {
		t.addEvent(f.GameTime, elapsed(f.ElapsedMS), s.name(f.Player, ""), f.Flag, f.Event)
	}
	return t
}

func (s *Stats) chatTable() Table {
	t := newTable("elapsedMs kind name text game clockMs")
	for _, c := range s.Chat {
		t.addEvent(c.GameTime, elapsed(c.ElapsedMS), c.Kind, c.Name, c.Text)
	}
	return t
}

func (s *Stats) hitTable() Table {
	t := newTable("elapsedMs attackerName victimName weapon damage game clockMs")
	for _, h := range s.Hits {
		t.addEvent(h.GameTime, elapsed(h.ElapsedMS), s.name(h.AttackerPlayer, world), s.name(h.VictimPlayer, ""), h.Weapon, h.Damage)
	}
	return t
}

// lines returns the titles and the rows as text.
func (t Table) lines(format func(cell any) string) [][]string {
	lines := [][]string{nil}
	for _, title := range t.titles {
		lines[0] = append(lines[0], format(title))
	}
	for _, row := range t.rows {
		line := make([]string, len(row))
		for i, cell := range row {
			if cell != nil {
				line[i] = format(cell)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// WriteCSV writes a line of titles and then the rows. Text that a spreadsheet
// would take for a formula gets an apostrophe before it.
func (t Table) WriteCSV(w io.Writer) error {
	return csv.NewWriter(w).WriteAll(t.lines(func(cell any) string {
		if s, ok := cell.(string); ok {
			return text.Cell(s)
		}
		return fmt.Sprint(cell)
	}))
}

// WriteText writes aligned columns that are safe to show on a terminal.
func (t Table) WriteText(w io.Writer) error {
	lines := t.lines(func(cell any) string {
		if ms, ok := cell.(elapsed); ok {
			return text.Clock(time.Duration(ms) * time.Millisecond)
		}
		return text.Printable(fmt.Sprint(cell))
	})
	for i, title := range t.titles[:t.own] {
		lines[0][i] = strings.TrimSuffix(title, "Ms")
	}
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, line := range lines {
		if _, err := fmt.Fprintln(out, strings.Join(line, "\t")); err != nil {
			return err
		}
	}
	return out.Flush()
}
