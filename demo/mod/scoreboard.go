package mod

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// Scoreboard is what a mod's scoreboard command says. CPMA's does not have the teams' scores.
type Scoreboard struct {
	Red, Blue  int
	RoundStart int // the server time at which OpenArena's round begins
	Lines      []ScoreLine
}

// ScoreLine is one client's line. A spectator's may have the score of the player whom they follow.
type ScoreLine struct {
	Slot, Score, Ping, Minutes int
	Powerups                   int // a mask
	Accuracy                   int // in percent

	Impressives, Excellents, Gauntlets, Defends, Assists, Captures int

	Out int // 1 for a player who is out of OpenArena's round
}

// ScoreLine returns as much of a player's line as their state shows. That leaves out the ping, the minutes and the accuracy.
func (m *Mod) ScoreLine(slot int, p *msg.Player) ScoreLine {
	line := ScoreLine{Slot: slot, Score: p.Score()}
	for i := range msg.ArrayLen {
		if p[msg.PlayerPowerups+i] != 0 {
			line.Powerups |= 1 << i
		}
	}
	if !m.scoreboard.letters { // where CPMA counts awards is not known
		const firstAward = msg.PlayerPersistant + 9
		for i, count := range []*int{&line.Impressives, &line.Excellents, &line.Defends, &line.Assists, &line.Gauntlets, &line.Captures} {
			*count = int(int16(p[firstAward+i]))
		}
	}
	return line
}

// scoreboardLayout says how a scoreboard command is laid out: its name, the number of lines, and then what these say.
type scoreboardLayout struct {
	verb       string
	teams      bool // the scores of red and blue come before the lines
	roundStart bool // and after them the time at which the round starts
	letters    bool // a line's ping is inside a word of letters
	// words lists a line's words. A word that a ScoreLine does not have is nil.
	words func(*ScoreLine) []*int
}

func plainLine(l *ScoreLine) []*int {
	return []*int{
		&l.Slot, &l.Score, &l.Ping, &l.Minutes, nil, &l.Powerups, &l.Accuracy,
		&l.Impressives, &l.Excellents, &l.Gauntlets, &l.Defends, &l.Assists, nil, &l.Captures,
	}
}

var (
	plainScoreboard     = scoreboardLayout{verb: "scores", teams: true, words: plainLine}
	openArenaScoreboard = scoreboardLayout{verb: "scores", teams: true, roundStart: true, words: func(l *ScoreLine) []*int {
		return append(plainLine(l), &l.Out)
	}}
	cpmaScoreboard = scoreboardLayout{verb: "xscores", letters: true, words: func(l *ScoreLine) []*int {
		return []*int{&l.Slot, &l.Score, &l.Ping, &l.Minutes, &l.Powerups, nil, nil}
	}}
)

// IsScoreboard reports whether a command is the mod's scoreboard.
func (m *Mod) IsScoreboard(command []byte) bool { return text.Verb(command) == m.scoreboard.verb }

// ParseScoreboard reports false for another command, and for one that is not laid out as this mod's.
func (m *Mod) ParseScoreboard(command []byte) (board Scoreboard, ok bool) {
	if !m.IsScoreboard(command) {
		return board, false
	}
	layout, w, at := &m.scoreboard, wordsOf(command), 2
	if layout.teams {
		board.Red, board.Blue, at = w.number(2), w.number(3), 4
	}
	if layout.roundStart {
		board.RoundStart, at = w.number(at), at+1
	}
	count := w.number(1)
	if count < 0 || count > msg.MaxClients || len(w) != at+count*len(layout.words(new(ScoreLine))) {
		return Scoreboard{}, false
	}
	board.Lines = make([]ScoreLine, count)
	for i := range board.Lines {
		line := &board.Lines[i]
		for _, field := range layout.words(line) {
			if field == &line.Ping && layout.letters {
				*field = pingIn(w[at])
			} else if field != nil {
				*field = w.number(at)
			}
			at++
		}
		if line.Slot < 0 || line.Slot >= msg.MaxClients {
			return Scoreboard{}, false
		}
	}
	return board, true
}

// FormatScoreboard returns the mod's command for a scoreboard, with the best score first. As the
// game does, it leaves out the last lines if they would make the command too long for a client.
func (m *Mod) FormatScoreboard(board Scoreboard) []byte {
	const room = 1022 - len("scores 64 -2147483648 -2147483648 -2147483648")
	layout, count := &m.scoreboard, 0
	var lines []byte
	for _, line := range slices.SortedStableFunc(slices.Values(board.Lines), func(a, b ScoreLine) int { return cmp.Compare(b.Score, a.Score) }) {
		longer := layout.appendLine(lines, &line)
		if len(longer) > room {
			break
		}
		lines, count = longer, count+1
	}
	command := fmt.Appendf(nil, "%s %d", layout.verb, count)
	if layout.teams {
		command = fmt.Appendf(command, " %d %d", int32(board.Red), int32(board.Blue))
	}
	if layout.roundStart {
		command = fmt.Appendf(command, " %d", int32(board.RoundStart))
	}
	return append(command, lines...)
}

func (l *scoreboardLayout) appendLine(dst []byte, line *ScoreLine) []byte {
	for _, field := range l.words(line) {
		switch {
		case field == nil:
			dst = append(dst, " 0"...)
		case field == &line.Ping && l.letters:
			dst = append(append(dst, ' '), lettersOf(*field)...)
		default:
			dst = strconv.AppendInt(append(dst, ' '), int64(*field), 10)
		}
	}
	return dst
}

// CPMA writes numbers as pairs of these digits. The second to fourth pairs of its word are the ping and the ends of its range.
const base32 = "abcdefghijklmnopqrstuvwxyzABCDEF"

func pingIn(letters string) int {
	if len(letters) < 4 {
		return 0
	}
	return max(strings.IndexByte(base32, letters[2]), 0)*len(base32) + max(strings.IndexByte(base32, letters[3]), 0)
}

// lettersOf returns the word that CPMA sends for a player in the game who has a steady ping.
func lettersOf(ping int) string {
	ping = min(max(ping, 0), 999)
	return "ab" + strings.Repeat(string([]byte{base32[ping/len(base32)], base32[ping%len(base32)]}), 3) + "aaaa"
}
