package mod

import (
	"regexp"
	"strings"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
)

// Rules say what kind of game is played.
type Rules struct {
	Teams  bool
	Duel   bool
	Frags  bool // a kill is a point, and a suicide or a team kill costs one
	Rounds bool
	// PointEndsRound says that only a team's point shows the end of a round.
	PointEndsRound bool
	// Freeze says that an obituary with means of death 0 is a thaw, and no kill.
	Freeze bool
}

// State is what the configstrings say about the game. Times of type int32 are server times.
type State struct {
	Rules
	TimeLimit  time.Duration // of the whole game, or 0
	ScoreLimit int           // or 0

	// Waiting says that the game waits for its players to be there or to be ready.
	Waiting bool
	// Countdown is when the countdown to a game, a round or the end of a time-out runs out, or 0.
	Countdown int32
	// Start is when the game began. OSP moves it at a time-out.
	Start int32
	// StartsEachRound says that Start is that of the round.
	StartsEachRound bool
	// Paused is how long the time-outs since Start have lasted, where Start does not allow for them.
	Paused time.Duration
	// Over says that a game has ended. baseq3 and OpenArena leave it set through the games that follow on the map.
	Over bool

	// Red and Blue are the teams' scores. Without teams they are those of the first and the second place.
	Red, Blue int
	// RedName and BlueName are the names that the teams gave themselves, as game text, or empty.
	RedName, BlueName string
	// RedGone and BlueGone say that the side has no player.
	RedGone, BlueGone bool

	frozenClock    time.Duration // the clock during a time-out, where the mod gives it
	startsAtResume bool          // during a time-out, Start lies in the future
}

// State reads the configstrings. For a mod that is not known, it is a guess.
func (m *Mod) State(table *demo.Configstrings) State {
	rules, listed := m.gameTypes[text.Int(text.InfoValue(table.Get(demo.ConfigServerInfo), "g_gametype"))]
	if !listed {
		rules = m.otherTypes
	}
	s := State{Rules: rules}
	m.readState(&s, table)
	return s
}

// TimeOut reports whether play is halted at a server time, and the game's clock then if the mod gives it.
func (s *State) TimeOut(now int32) (halted bool, clock time.Duration) {
	return s.frozenClock != 0 || s.startsAtResume && s.Start > now, s.frozenClock
}

// Clock returns what the game's clock shows at a server time, while a game is under way. It is 0 in a time-out in which the mod does not give it.
func (s *State) Clock(now int32) time.Duration {
	if halted, clock := s.TimeOut(now); halted {
		return max(clock, 0)
	}
	return max(time.Duration(now-s.Start)*time.Millisecond-s.Paused, 0)
}

const (
	configWarmUp    = 5
	configCPMAGame  = 672
	configCPMARound = 710
	configOSPFreeze = 873

	absent = -9999 // the score of a place that nobody holds
)

func (s *State) setScores(red, blue int) {
	if s.RedGone = red == absent; !s.RedGone {
		s.Red = red
	}
	if s.BlueGone = blue == absent; !s.BlueGone {
		s.Blue = blue
	}
}

func (s *State) setWarmUp(value int) { s.Waiting, s.Countdown = value < 0, int32(max(value, 0)) }

// minutes reads a time limit. It takes one of over a year for none.
func minutes(n int) time.Duration {
	if n < 0 || n > 365*24*60 {
		return 0
	}
	return time.Duration(n) * time.Minute
}

func readPlainState(s *State, table *demo.Configstrings) {
	server, limit := table.Get(demo.ConfigServerInfo), "capturelimit"
	if s.Frags || !s.Teams {
		limit = "fraglimit"
	}
	s.TimeLimit, s.ScoreLimit = minutes(text.Int(text.InfoValue(server, "timelimit"))), text.Int(text.InfoValue(server, limit))
	s.setWarmUp(text.Int(table.Get(configWarmUp)))
	s.setScores(text.Int(table.Get(demo.ConfigRedScore)), text.Int(table.Get(demo.ConfigBlueScore)))
	over := string(table.Get(demo.ConfigIntermission))
	s.Start, s.Over = int32(text.Int(table.Get(demo.ConfigLevelStart))), over == "1" || over == "qtrue"
}

func readOSPState(s *State, table *demo.Configstrings) {
	readPlainState(s, table)
	s.startsAtResume = true
	if text.Int(table.Get(configOSPFreeze)) != 0 && s.Teams {
		s.Rules = Rules{Teams: true, Rounds: true, PointEndsRound: true, Freeze: true}
	}
}

func readCPMAState(s *State, table *demo.Configstrings) {
	game := table.Get(configCPMAGame)
	number := func(key string) int { return text.Int(text.InfoValue(game, key)) }
	milliseconds := func(key string) time.Duration { return time.Duration(number(key)) * time.Millisecond }
	s.setWarmUp(number("tw"))
	s.Start, s.Paused, s.frozenClock, s.ScoreLimit = int32(number("ts")), milliseconds("td"), milliseconds("te"), number("sl")
	if s.StartsEachRound = s.Rounds; !s.Rounds { // or it is the limit of a round
		s.TimeLimit = minutes(number("tl"))
	}
	// The game's string has the scores of the moment when it was last set, so it is stale in play.
	// But it is the first to have the point that ends a round.
	live := table.Get(configCPMARound)
	score := func(key string) int {
		if len(live) == 0 {
			return number(key)
		}
		if s.Rounds {
			return max(text.Int(text.InfoValue(live, key)), number(key))
		}
		return text.Int(text.InfoValue(live, key))
	}
	red, blue := score("sr"), score("sb")
	if !s.Teams {
		s.setScores(blue, red)
		return
	}
	s.setScores(red, blue)
	s.RedName, s.BlueName = text.InfoValue(game, "nr"), text.InfoValue(game, "nb")
	s.RedGone, s.BlueGone = s.RedGone || text.InfoValue(game, "cr") == "0", s.BlueGone || text.InfoValue(game, "cb") == "0"
}

// Notice is something about the game that a mod only announces in a command.
type Notice int

// The notices.
const (
	NoNotice       Notice = iota
	NoticeRestart         // the map was restarted
	NoticeEnd             // the game has reached its limit
	NoticeOvertime        // an overtime or a sudden death begins
	NoticeRound           // the next round begins at the time given
)

type noticePattern struct {
	notice Notice
	text   *regexp.Regexp // matches all of a print or a cp, without colours and the space around it
}

// quotesPlayer matches the announcements that end in words which a player chose, and so could be made to look like a notice.
var quotesPlayer = regexp.MustCompile(`(?i) renamed to | called a (team )?vote|^unknown (cmd|command)`)

// Notice returns what a command announces. The time is a server time, and comes with [NoticeRound].
func (m *Mod) Notice(command []byte) (Notice, int32) {
	switch verb := text.Verb(command); {
	case verb == "map_restart":
		return NoticeRestart, 0
	case verb == "elimination" && m.scoreboard.roundStart:
		return NoticeRound, int32(wordsOf(command).number(3))
	case verb == "print" || verb == "cp":
		said := strings.TrimSpace(m.Plain(wordsOf(command).word(1)))
		if quotesPlayer.MatchString(said) {
			break
		}
		for _, pattern := range m.notices {
			if pattern.text.MatchString(said) {
				return pattern.notice, 0
			}
		}
	}
	return NoNotice, 0
}

// AnnouncesRename reports whether a command says that a player has changed one name for another. Both are without colours.
func (m *Mod) AnnouncesRename(command []byte, from, to string) bool {
	return text.Verb(command) == "print" && m.Plain(wordsOf(command).word(1)) == from+" renamed to "+to+"\n"
}

// words is a command that has been split. A word past its end reads as empty.
type words []string

func wordsOf(command []byte) words { return text.Words(command) }

func (w words) word(i int) string {
	if i < len(w) {
		return w[i]
	}
	return ""
}

func (w words) number(i int) int { return text.Int(w.word(i)) }
