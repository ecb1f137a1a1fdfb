package wire

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// openStarts holds the Start entries that are still in force, by the rule in
// docs/stream.md. A nil slot is empty.
type openStarts struct {
	automatic *mvdv1.Entry
	other     *mvdv1.Entry // a console start or an exact one
}

func (o *openStarts) start(e *mvdv1.Entry) {
	start := e.GetStart()
	kept := &mvdv1.Entry{Sequence: e.GetSequence(), CapturedUs: e.GetCapturedUs(), Body: &mvdv1.Entry_Start{Start: proto.CloneOf(start)}}
	switch {
	case start.GetKind() != mvdv1.StartKind_START_KIND_AUTOMATIC:
		o.other = kept
	case start.GetWithdraw():
		o.automatic = nil
	default:
		o.automatic = kept
	}
}

func (o *openStarts) stop() {
	if o.other != nil {
		o.other = nil
	} else {
		o.automatic = nil
	}
}

func (o *openStarts) endMap() {
	o.automatic = nil
	if o.other.GetStart().GetKind() != mvdv1.StartKind_START_KIND_EXACT {
		o.other = nil
	}
}

// OpenStarts returns the Start entries that are still in force, oldest first,
// as a Hello carries them. They share no memory with s.
func (s *State) OpenStarts() []*mvdv1.Entry {
	var open []*mvdv1.Entry
	for _, e := range []*mvdv1.Entry{s.starts.automatic, s.starts.other} {
		if e != nil {
			open = append(open, proto.CloneOf(e))
		}
	}
	slices.SortFunc(open, func(a, b *mvdv1.Entry) int { return cmp.Compare(a.GetSequence(), b.GetSequence()) })
	return open
}
