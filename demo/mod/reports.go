package mod

import (
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
)

// Report is a mod's own account of how a player has done in the game so far.
type Report struct {
	// Slot is the player's, or -1 if the mod gave only a name.
	Slot int
	// Name has no colour codes. NameCut says that it may be only the name's beginning.
	Name    string
	NameCut bool

	Score    int
	HasScore bool
	// The damage counts armour too, and only what passed between opponents.
	DamageGiven, DamageTaken int
	// Weapons is nil if the report has no accuracy. A weapon that it does not list was never fired.
	Weapons []Accuracy
}

// Accuracy is how a player has done with one weapon.
type Accuracy struct{ Weapon, Shots, Hits int }

type reportStyle int

const (
	noReports reportStyle = iota
	cpmaReports
	ospReports
)

// ReportReader finds the reports among a recording's commands. Some take several commands,
// so it must be given all of them in order. The zero value is ready to use.
type ReportReader struct {
	columns []string // of the table that is being printed
	teams   bool     // each row of that table begins with a team
	duel    []string // the winner and the loser, while their reports are awaited
}

// Read returns the reports in one of a frame's commands.
func (r *ReportReader) Read(m *Mod, f *demo.Frame, c demo.Command) []Report {
	if m.reports == noReports {
		return nil
	}
	var report Report
	ok := false
	switch verb := text.Verb(c.Text); {
	case verb == "print":
		return r.readTable(m.Plain(wordsOf(c.Text).word(1)))
	case m.reports == ospReports && verb == "xstats1":
		report, ok = parseXStats1(wordsOf(c.Text))
	case m.reports == ospReports && verb == "statsinfo" && f.Player(c.Target) != nil:
		report, ok = parseStatsInfo(wordsOf(c.Text), f.Player(c.Target).ClientNum()) // it is about the player in view
	case m.reports != cpmaReports:
	case verb == "duelendscores":
		w := wordsOf(c.Text)
		r.duel = []string{m.Plain(w.word(1)), m.Plain(w.word(2))}
	case verb == "mstats", verb == "mstatsa", verb == "xstats2":
		report, ok = parseCPMAStats(wordsOf(c.Text))
	case verb == "xstats2a":
		if report, ok = parseCPMAStats(wordsOf(c.Text)); ok {
			r.nameDuelist(&report)
		}
	}
	if !ok {
		return nil
	}
	return []Report{report}
}

// nameDuelist mends the two reports that end a duel in CPMA 1.50, which have 0 for the winner and 1 for the loser in place of slots.
func (r *ReportReader) nameDuelist(report *Report) {
	if place := report.Slot; place < len(r.duel) {
		if report.Slot, report.Name = -1, r.duel[place]; place == len(r.duel)-1 {
			r.duel = nil
		}
	}
}

// weaponsAt reads a mask of weapons and then so many words for each, of which the first two are hits and shots.
// It returns the words after them.
func weaponsAt(w words, wordsEach int) (weapons []Accuracy, rest words, ok bool) {
	mask := w.number(0)
	if mask < 0 || mask >= 1<<16 || len(w) < 1+wordsEach*bits.OnesCount(uint(mask)) {
		return nil, nil, false
	}
	weapons, rest = []Accuracy{}, w[1:]
	for ; mask != 0; mask &= mask - 1 {
		weapons, rest = append(weapons, Accuracy{bits.TrailingZeros(uint(mask)), rest.number(1), rest.number(0)}), rest[wordsEach:]
	}
	return weapons, rest, true
}

// parseCPMAStats reads the slot, the weapons, the damage, a varying number of pickups, a word of letters and the score.
func parseCPMAStats(w words) (Report, bool) {
	slot := slotIn(w.word(1))
	if slot < 0 {
		return Report{}, false
	}
	weapons, rest, ok := weaponsAt(w[2:], 6)
	letters := slices.IndexFunc(rest, func(word string) bool { return word != "" && word[0] > '9' })
	if !ok || letters < 2 || letters+1 >= len(rest) {
		return Report{}, false
	}
	return Report{
		Slot: slot, Score: rest.number(letters + 1), HasScore: true,
		DamageGiven: rest.number(0), DamageTaken: rest.number(1), Weapons: weapons,
	}, true
}

// ospWeaponsAt is weaponsAt for OSP, which keeps drops and pickups in the high halves of hits and shots.
func ospWeaponsAt(w words) (weapons []Accuracy, rest words, ok bool) {
	weapons, rest, ok = weaponsAt(w, 4)
	for i := range weapons {
		weapons[i].Shots &= 0xFFFF
		weapons[i].Hits &= 0xFFFF
	}
	return weapons, rest, ok
}

func parseXStats1(w words) (Report, bool) {
	slot := slotIn(w.word(1))
	if slot < 0 {
		return Report{}, false
	}
	weapons, rest, ok := ospWeaponsAt(w[2:])
	return Report{Slot: slot, DamageGiven: rest.number(2), DamageTaken: rest.number(3), Weapons: weapons}, ok && len(rest) >= 4
}

func parseStatsInfo(w words, slot int) (Report, bool) {
	const score, given, taken, mask = 2, 9, 10, 22
	if len(w) <= mask || slotIn(strconv.Itoa(slot)) < 0 {
		return Report{}, false
	}
	weapons, _, ok := ospWeaponsAt(w[mask:])
	return Report{Slot: slot, Score: w.number(score), HasScore: true, DamageGiven: w.number(given), DamageTaken: w.number(taken), Weapons: weapons}, ok
}

// CPMA and OSP print a table at the end of a game. In a team game it is the only account that a client gets of the other players.
var (
	tableHead = regexp.MustCompile(`^(TEAM )?Player +(Kll(?: +[A-Za-z]{2,5}){5,12} +Score)$`)
	tableRow  = regexp.MustCompile(`^.{1,24}( +-?\d{1,6}){7,14}$`)
)

// isTableLine reports whether a print is only a part of that table.
func (m *Mod) isTableLine(command []byte) bool {
	if m.reports == noReports {
		return false
	}
	found := false
	for line := range strings.SplitSeq(m.Plain(wordsOf(command).word(1)), "\n") {
		if tableHead.MatchString(line) || tableRow.MatchString(line) {
			found = true
		} else if strings.Trim(line, "-") != "" {
			return false
		}
	}
	return found
}

func (r *ReportReader) readTable(printed string) (reports []Report) {
	for line := range strings.SplitSeq(printed, "\n") {
		if head := tableHead.FindStringSubmatch(line); head != nil {
			r.teams, r.columns = head[1] != "", strings.Fields(head[2])
		} else if report, ok := r.readRow(line); ok {
			reports = append(reports, report)
		} else if strings.Trim(line, "-") != "" {
			r.columns = nil
		}
	}
	return reports
}

func (r *ReportReader) readRow(line string) (Report, bool) {
	const nameWidth = 15
	if r.columns == nil || !tableRow.MatchString(line) {
		return Report{}, false
	}
	values := map[string]int{}
	for _, column := range slices.Backward(r.columns) {
		at := strings.LastIndexByte(line, ' ')
		value, err := strconv.Atoi(line[at+1:])
		if at < 0 || err != nil {
			return Report{}, false
		}
		values[column], line = value, strings.TrimRight(line[:at], " ")
	}
	if r.teams {
		_, line, _ = strings.Cut(line, " ")
	}
	given, hasGiven := values["DG"]
	taken, hasTaken := values["DR"]
	name := strings.TrimSpace(line)
	// Its score is left out, since in games of rounds it is not the scoreboard's.
	return Report{Slot: -1, Name: name, NameCut: len(name) >= nameWidth-1, DamageGiven: given, DamageTaken: taken}, hasGiven && hasTaken
}
