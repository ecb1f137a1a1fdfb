package cut

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/match"
)

func second(n int) time.Time { return time.Unix(1_000_000+int64(n), 0).UTC() }

// order returns a bot's match from one second to another, or with no stop if until is 0.
func order(id string, from, until int) *match.Match {
	m := match.New(id, "s1", match.OriginBot, nil, second(from))
	if until > 0 {
		m.Stop(match.EndStopped, second(until))
	}
	return m
}

func frame(at int) Entry { return Entry{Kind: Frame, At: second(at), Map: 1, Players: 2, Humans: 2} }

func empty(at int) Entry { return Entry{Kind: Frame, At: second(at), Map: 1} }

func start(at int, origin match.Origin, id string) Entry {
	return Entry{Kind: Start, At: second(at), Start: match.Start{Origin: origin, ID: id}}
}

func entry(kind Kind, at int) Entry { return Entry{Kind: kind, At: second(at)} }

func dropping(frames int, e Entry) Entry {
	e.Dropped = frames
	return e
}

// run carries the steps out in memory, and returns them in words.
func run(orders []*match.Match, entries []Entry) string {
	c, words := Cutter{Claims: orders, IdleLimit: 10 * time.Second, LengthLimit: 100 * time.Second}, []string{}
	say := func(happens bool, format string, args ...any) {
		if happens {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	for i, e := range entries {
		e.Sequence = uint64(i + 1)
		for step := (Step{}); !step.Done; c.State = step.After {
			if step = c.Next(e); step.Err != nil {
				return strings.Join(append(words, "refuse"), ", ")
			}
			if m := step.Claim; step.Op == Open {
				say(true, "open %s", m.ID)
				m.Record(match.Recording{})
			}
			say(step.Gap != nil && step.Op != None, "gap")
			say(step.Op == Append, "append")
			say(step.Op == Close, "close")
			say(step.Missed, "missed")
			if end := step.End; end != nil && end.Lapse {
				say(true, "lapse %s", end.Reason)
				step.Claim.Lapse(end.Reason, end.At)
			} else if end != nil {
				say(true, "end %s", end.Reason)
				step.Claim.Stop(end.Reason, end.At)
			}
			if b := step.Begin; b != nil {
				m := match.New(b.ID+string(b.Origin), "s1", b.Origin, nil, b.At)
				c.Claims = append(slices.DeleteFunc(c.Claims, func(m *match.Match) bool { return !isBotClaim(m) }), m)
				step.After.In = m.Key
			}
		}
	}
	return strings.Join(words, ", ")
}

func TestWhereALogIsCut(t *testing.T) {
	lapsed := order("final", 1, 0)
	lapsed.Lapse(match.EndServerLost, second(2))
	discarded := order("final", 2, 0)
	discarded.Discard(second(4))
	automatic, console := start(1, match.OriginAutomatic, ""), start(3, match.OriginConsole, "")

	for name, c := range map[string]struct {
		orders  []*match.Match
		entries []Entry
		want    string
	}{
		"a bot's match has the frames from its start to its stop": {
			[]*match.Match{order("final", 2, 3)}, []Entry{frame(1), frame(2), frame(3), frame(4)},
			"open final, append, close, end stopped",
		},
		"a bot's match lasts across maps": {
			[]*match.Match{order("final", 1, 0)}, []Entry{frame(1), entry(MapEnd, 2), entry(NewSettings, 3), frame(4)},
			"open final, close, open final",
		},
		"the console's match ends with the map": {
			nil, []Entry{console, frame(4), entry(MapEnd, 5), entry(NewSettings, 6), frame(7)},
			"open console, close, end map_ended",
		},
		"automatic recording steps aside, and goes on": {
			[]*match.Match{order("final", 3, 4)}, []Entry{automatic, frame(2), frame(3), frame(5)},
			"open automatic, close, end taken_over, open final, close, end stopped, open automatic",
		},
		"discarded play stays out of the automatic match": {
			[]*match.Match{discarded}, []Entry{automatic, frame(3), frame(5)},
			"end taken_over, end discarded, open automatic",
		},
		"the console cannot interrupt a bot's match": {
			[]*match.Match{order("final", 1, 0)}, []Entry{frame(2), console, frame(4), entry(Stop, 5), start(6, match.OriginExact, "x")},
			"open final, append, refuse",
		},
		"a lapsed claim gets its frames again after the console's match": {
			[]*match.Match{lapsed}, []Entry{console, frame(4), entry(Stop, 5), frame(6)},
			"lapse taken_over, open console, close, end stopped, open final",
		},
		"an idle match sleeps until somebody plays": {
			[]*match.Match{order("final", 1, 0)}, []Entry{frame(1), empty(2), empty(12), empty(13), frame(14)},
			"open final, append, close, lapse idle_limit, open final",
		},
		"the length limit ends a claim for good": {
			[]*match.Match{order("final", 1, 0)}, []Entry{frame(1), frame(101), frame(102)},
			"open final, append, close, end length_limit",
		},
		"frames dropped across two matches are declared in both": {
			[]*match.Match{order("first", 1, 3), order("second", 4, 5), order("third", 6, 0)}, []Entry{frame(1), dropping(9, frame(7))},
			"open first, gap, close, end stopped, missed, end stopped, open third, gap",
		},
		"a forgotten stop is replaced by the next start": {
			[]*match.Match{order("first", 1, 0), order("second", 3, 0)}, []Entry{frame(2), frame(4)},
			"open first, close, end taken_over, open second",
		},
		"a lost log ends its own match with a gap": {
			nil, []Entry{console, frame(4), entry(Lost, 99)},
			"open console, gap, close, lapse server_lost",
		},
	} {
		if got := run(c.orders, c.entries); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestSkippedEntriesAreLostOnlyIfThisLogWasInARunningMatch(t *testing.T) {
	running, idle := order("running", 1, 0), order("idle", 1, 0)
	idle.Lapse(match.EndIdleLimit, second(2))
	continuation := idle.Continuation(second(9))
	continuation.SetParts(append(idle.AllParts(), match.Part{ID: continuation.ID, Key: continuation.Key}))

	for name, c := range map[string]struct {
		in, current *match.Match
		want        int
	}{
		"a running match": {running, running, 3},
		"an idle match":   {idle, idle, 0},
		"an idle match that another log has continued": {idle, continuation, 0},
	} {
		cutter := Cutter{State: State{In: c.in.Key, Handled: 7}, Claims: []*match.Match{c.current}}
		if lost := cutter.Skip(10, demo.GapDamaged); lost != c.want || cutter.Current() != c.current {
			t.Errorf("%s: %d frames are lost, want %d", name, lost, c.want)
		}
	}
}
