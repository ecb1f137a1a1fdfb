package live

import (
	"context"
	"time"

	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/internal/live/library"
	"github.com/q3mvd/mvd/internal/match"
)

// OpenAt is [Sources.Open] from the last keyframe that was captured by a time.
func (s Sources) OpenAt(ctx context.Context, m *match.Match, r *match.Recording, view access.View, from time.Time) library.Recording {
	reader := &matchReader{Sources: s, key: m.Key, match: m, recording: *r, played: []int{r.Number}, single: true, place: place{wall: from}}
	return &dueRecording{ctx: ctx, reader: reader, view: view}
}
