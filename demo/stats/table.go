package stats

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/q3mvd/mvd/demo/text"
)

// Table is one part of the statistics in rows, with names in place of indexes.
type Table struct {
	titles []string
	rows   [][]any // each cell is text, a number, a bool or an elapsed time
}

// elapsed is a cell that holds a time: milliseconds in CSV, and a clock in text.
type elapsed int64

var tables = []struct {
	name  string
	build func(*Stats) Table
}{
	{"players", (*Stats).playerTable}, {"history", (*Stats).historyTable}, {"scores", (*Stats).scoreTable},
	{"kills", (*Stats).killTable}, {"matrix", (*Stats).matrixTable}, {"pickups", (*Stats).pickupTable},
	{"flags", (*Stats).flagTable}, {"chat", (*Stats).chatTable},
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

func newTable(titles string) Table { return Table{titles: strings.Fields(titles)} }

func (t *Table) add(cells ...any) { t.rows = append(t.rows, cells) }

func (s *Stats) name(player int, nobody string) string {
	if player == Nobody {
		return nobody
	}
	return s.Players[player].Name
}

const world = "<world>"

func (s *Stats) playerTable() Table {
	t := newTable("slot name team bot score kills deaths suicides teamKills captures pickups joinedMs leftMs")
	for _, p := range s.Players {
		t.add(p.Slot, p.Name, p.Team, p.Bot, p.Score, p.Kills, p.Deaths, p.Suicides, p.TeamKills, p.Captures, p.Pickups,
			elapsed(p.JoinedMS), elapsed(p.LeftMS))
	}
	if len(s.Omitted) > 0 { // leave out the unknown counts, since zeros would look like real ones
		t.titles = slices.Delete(t.titles, 5, 11)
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
	t := newTable("elapsedMs name team score")
	for _, c := range s.Scores {
		t.add(elapsed(c.ElapsedMS), s.name(c.Player, ""), c.Team, c.Score)
	}
	return t
}

func (s *Stats) killTable() Table {
	t := newTable("elapsedMs attacker attackerName victim victimName meansOfDeath weapon x y z")
	for _, k := range s.Kills {
		t.add(elapsed(k.ElapsedMS), k.Attacker, s.name(k.AttackerPlayer, world), k.Victim, s.name(k.VictimPlayer, ""),
			k.MeansOfDeath, k.Weapon, k.Position[0], k.Position[1], k.Position[2])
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
	t := newTable("elapsedMs name item x y z")
	for _, p := range s.Pickups {
		t.add(elapsed(p.ElapsedMS), s.name(p.Player, ""), p.Item, p.Position[0], p.Position[1], p.Position[2])
	}
	return t
}

func (s *Stats) flagTable() Table {
	t := newTable("elapsedMs name flag event")
	for _, f := range s.Flags {
		t.add(elapsed(f.ElapsedMS), s.name(f.Player, ""), f.Flag, f.Event)
	}
	return t
}

func (s *Stats) chatTable() Table {
	t := newTable("elapsedMs kind name text")
	for _, c := range s.Chat {
		t.add(elapsed(c.ElapsedMS), c.Kind, c.Name, c.Text)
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
			line[i] = format(cell)
		}
		lines = append(lines, line)
	}
	return lines
}

// A spreadsheet may begin a cell at a semicolon too, depending on its language.
var formula = regexp.MustCompile(`(^|;)([\s"]*[-=+@])`)

// WriteCSV writes a line of titles and then the rows. Text that a spreadsheet
// would take for a formula gets an apostrophe before it.
func (t Table) WriteCSV(w io.Writer) error {
	return csv.NewWriter(w).WriteAll(t.lines(func(cell any) string {
		if s, ok := cell.(string); ok {
			return formula.ReplaceAllString(text.Printable(s), "$1'$2")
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
	if len(t.rows) > 0 {
		for i, cell := range t.rows[0] {
			if _, ok := cell.(elapsed); ok {
				lines[0][i] = strings.TrimSuffix(lines[0][i], "Ms")
			}
		}
	}
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, line := range lines {
		if _, err := fmt.Fprintln(out, strings.Join(line, "\t")); err != nil {
			return err
		}
	}
	return out.Flush()
}

// WriteText writes the result, the scoreboard and, for up to 16 players, who killed whom.
func (s *Stats) WriteText(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s, %s, %s\n", text.Printable(s.Map), text.Printable(cmp.Or(s.Mod, "unknown mod")),
		text.Clock(time.Duration(s.DurationMS)*time.Millisecond))
	if len(s.Teams) == 2 {
		fmt.Fprintf(&b, "red %d, blue %d: ", s.Teams[0].Score, s.Teams[1].Score)
	}
	switch {
	case s.Winner == nil:
	case s.Winner.Draw && s.Ended:
		b.WriteString("a draw\n")
	case s.Winner.Draw:
		b.WriteString("level at the end of the recording\n")
	case s.Ended:
		fmt.Fprintf(&b, "%s wins\n", text.Printable(s.Winner.Team+s.Winner.Name))
	default:
		fmt.Fprintf(&b, "%s leads at the end of the recording\n", text.Printable(s.Winner.Team+s.Winner.Name))
	}
	if len(s.Omitted) > 0 {
		fmt.Fprintf(&b, "Left out, since this mod is unknown: %s\n", strings.Join(s.Omitted, ", "))
	}
	board := s.playerTable()
	const score, widest = 4, 16
	slices.SortStableFunc(board.rows, func(a, b []any) int { return cmp.Compare(b[score].(int), a[score].(int)) })
	parts := []Table{board}
	if len(s.Matrix) > 0 && len(s.Players) <= widest {
		parts = append(parts, s.matrixTable())
	}
	for _, t := range parts {
		b.WriteByte('\n')
		if err := t.WriteText(&b); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}
