package wire_test

import (
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// namedEntry returns the entry that a word of a test's log stands for.
func namedEntry(word string, sequence uint64) *mvdv1.Entry {
	e := &mvdv1.Entry{Sequence: sequence, CapturedUs: int64(sequence) * 1000}
	start := func(kind mvdv1.StartKind) {
		e.Body = &mvdv1.Entry_Start{Start: &mvdv1.Start{Kind: kind, MatchId: []byte(word), Withdraw: word == "withdraw"}}
	}
	switch word {
	case "map", "same":
		e.Body = &mvdv1.Entry_GameState{GameState: &mvdv1.GameState{Map: []byte("dm"), SvFps: 20, MaxClients: 8, SameMap: word == "same"}}
	case "end":
		e.Body = &mvdv1.Entry_MapEnd{}
	case "stop":
		e.Body = &mvdv1.Entry_Stop{}
	case "auto", "withdraw":
		start(mvdv1.StartKind_START_KIND_AUTOMATIC)
	case "console":
		start(mvdv1.StartKind_START_KIND_CONSOLE)
	case "exact":
		start(mvdv1.StartKind_START_KIND_EXACT)
	}
	return e
}

func TestOpenStartsAreThoseStillInForce(t *testing.T) {
	for log, want := range map[string][]uint64{
		"map":                        nil,
		"map auto":                   {2},
		"map auto auto":              {3},
		"map auto console":           {2, 3},
		"map console auto":           {2, 3},
		"map console exact":          {3},
		"map auto withdraw":          nil,
		"map auto console withdraw":  {3},
		"map auto stop":              nil,
		"map auto console stop":      {2},
		"map console auto stop":      {3},
		"map auto console stop stop": nil,
		"map auto console end":       nil,
		"map auto console map":       nil,
		"map auto console same":      {2, 3},
		"map auto exact end map":     {3},
		"map exact map stop":         nil,
		"auto console map":           {1, 2},
		"map end console map":        {3},
	} {
		var state wire.State
		words := strings.Fields(log)
		for i, word := range words {
			e := namedEntry(word, uint64(i+1))
			if err := state.Fold(e); err != nil {
				t.Fatal(err)
			}
			proto.Reset(e) // the state must have its own copy
		}
		var wanted []*mvdv1.Entry
		for _, sequence := range want {
			wanted = append(wanted, namedEntry(words[sequence-1], sequence))
		}
		if got := state.OpenStarts(); !slices.EqualFunc(got, wanted, func(a, b *mvdv1.Entry) bool { return proto.Equal(a, b) }) {
			t.Errorf("after %q the open starts are %v, want entries %v", log, got, want)
		}
	}
}
