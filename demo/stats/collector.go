package stats

import (
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/msg"
)

// Collect reads a source to its end.
func Collect(src demo.Source) (*Stats, error) { return NewCollector(src.Header()).collect(src) }

// Results is [Collect] for a caller who wants only the games, the players and the result.
// It keeps no event, so the lists of those are empty.
func Results(src demo.Source) (*Stats, error) {
	return NewResultCollector(src.Header()).collect(src)
}

// NewResultCollector returns a collector that gives what [Results] does. Its memory does not grow with the events.
func NewResultCollector(h demo.Header) *Collector {
	c := NewCollector(h)
	c.resultsOnly = true
	return c
}

func (c *Collector) collect(src demo.Source) (*Stats, error) {
	if err := demo.Each(src, func(f *demo.Frame) error { c.Add(f); return nil }); err != nil {
		return nil, err
	}
	return c.Stats(), nil
}

// Collector gathers statistics, one frame at a time. It reads no more of a field than a file keeps, so raw
// frames give the same as decoded ones.
type Collector struct {
	tracker     *Tracker
	mapName     string
	oneView     bool // the frames come from a client's demo
	resultsOnly bool // no event is kept
	scoresOnly  bool // no event is even looked for

	// events has the lists of events. Until Stats numbers the games, an event's Game is 1 plus an index in games.
	events     Stats
	killCounts map[[2]int]int // by attacker and victim

	stays     []*stay
	occupants [msg.MaxClients]*stay
	games     []*record
	reports   mod.ReportReader
	nobody    struct { // takes the counts that count for nothing
		Player
		part
	}

	kept     demo.Frame  // the last frame, unless the caller keeps that
	prev     *demo.Frame // the last frame, while the next is being added
	changes  changes     // from that to the next
	prevTime int32       // the last frame's server time
	prevMask uint64      // the slots that had a player's state in it
	frames   int
	start    int64 // the elapsed time of the first frame
	now      int64
	duration time.Duration
	moment   Moment    // after the last frame
	state    mod.State // the same
	teams    [2]int    // the scores of red and blue in the last entries of Scores
	killed   []Kill    // in this frame
}

// NewCollector begins with the state before the first frame.
func NewCollector(h demo.Header) *Collector {
	return newCollector(h, NewTracker(h.Configstrings))
}

func newCollector(h demo.Header, tracker *Tracker) *Collector {
	c := &Collector{tracker: tracker, mapName: h.Map, oneView: h.OneView(), killCounts: map[[2]int]int{}, state: tracker.state}
	c.updateRoster(&c.kept)
	return c
}

func (c *Collector) mod() *mod.Mod { return c.tracker.mod }

// Add takes the next frame. Times are the frames' own, so those of a clip stay
// the times of the whole recording.
func (c *Collector) Add(f *demo.Frame) {
	c.tracker.Add(f)
	c.add(f)
}

// AddAfter is [Collector.Add] for a caller who keeps the frame before, which is empty at first. The collector
// then holds no frame, and so little memory. Use only one of the two for a recording.
// touched is as for [demo.Encoder.EncodeChanges], or nil if any entity may have changed.
func (c *Collector) AddAfter(before, f *demo.Frame, touched *[16]uint64) {
	c.tracker.Add(f)
	c.addAfter(before, f, touched)
}

// add takes a frame that the tracker has had.
func (c *Collector) add(f *demo.Frame) {
	if c.addAfter(&c.kept, f, nil); !c.scoresOnly {
		c.kept.CopyFrom(f)
	}
}

func (c *Collector) addAfter(before, f *demo.Frame, touched *[16]uint64) {
	c.prev = before
	c.now, c.moment, c.state, c.killed = f.Elapsed.Milliseconds(), c.tracker.moment, c.tracker.state, c.killed[:0]
	first := c.frames == 0
	if first {
		c.start = c.now
		for _, s := range c.stays {
			s.JoinedMS, s.History[0].ElapsedMS = c.now, c.now
		}
	} else {
		c.duration += demo.Step(c.prevTime, f.ServerTime)
	}
	restarts := c.tracker.restarted && !first
	if restarts {
		c.events.RestartsMS = append(c.events.RestartsMS, c.now)
	}
	if len(f.Configstrings) > 0 {
		c.updateRoster(f)
	}
	if c.oneView {
		c.noteUnseen(f)
	}
	c.followGame(f)
	// Events are found by comparing a frame with the one before. Skip the first frame:
	// the events in it happened before the recording began.
	if c.mod().Known() && !first && !c.scoresOnly {
		c.changes.find(before, f, touched)
		c.addEvents(f, restarts)
	}
	c.addScores(f)
	c.addChat(f)
	c.addAccounts(f)
	c.settleGame()
	c.frames, c.prev, c.prevTime, c.prevMask = c.frames+1, nil, f.ServerTime, f.PlayerMask()
}

func (c *Collector) addEvents(f *demo.Frame, restarts bool) {
	c.addKills(f)
	if f.Gap == nil {
		c.addPickups(f, restarts)
	}
	if f.Gap == nil && !restarts {
		c.addFlags(f)
		c.addHits(f)
	}
	c.followJumps(f)
}

// keep adds an event to a list, unless only results are wanted.
func keep[T any](c *Collector, list *[]T, event T) {
	if !c.resultsOnly {
		*list = append(*list, event)
	}
}

// gameTime returns the game and the clock of an event in this frame.
func (c *Collector) gameTime() GameTime {
	if c.moment.Game == 0 || c.resultsOnly {
		return GameTime{}
	}
	return GameTime{len(c.games), new(c.moment.Clock.Milliseconds())}
}

func (c *Collector) addScores(f *demo.Frame) {
	for slot := range f.Players() {
		// A spectator's state keeps the score of the last player followed.
		if p, s := ownState(f, slot), c.occupants[slot]; p != nil && s != nil && s.present && s.seat.Team != demo.TeamSpectator {
			c.setScore(s, p.Score())
		}
	}
	if !c.moment.Teams {
		return
	}
	scores := [2]int{c.state.Red, c.state.Blue}
	if c.moment.Game != 0 {
		scores = [2]int{c.moment.Red, c.moment.Blue}
	}
	for i, team := range []demo.Team{demo.TeamRed, demo.TeamBlue} {
		if scores[i] != c.teams[i] {
			keep(c, &c.events.Scores, Score{c.now, Nobody, team.String(), scores[i], c.gameTime()})
		}
	}
	c.teams = scores
}

func (c *Collector) setScore(s *stay, score int) {
	if score != s.Score {
		keep(c, &c.events.Scores, Score{c.now, s.index, "", score, c.gameTime()})
	}
	s.Score, s.scoreKnown = score, true
}
