package running

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/live"
	"github.com/q3mvd/mvd/web/internal/scene"
)

const (
	// recentRuns is how many keyframe runs are kept in memory. Earlier ones are read again when a page asks for them.
	recentRuns = 4
	// statsAge is how old the statistics may get, unless a player comes or goes or the game's phase changes.
	statsAge = 5 * time.Second
)

// format has a feed read a recording from its first frame. Each batch is the recording itself, as far as it is read.
var format = &live.Format{
	WarmUp: live.FromTheStart,
	New: func(p *live.Progress) live.Batcher {
		return &recording{number: p.Recording, delay: p.Delay, progress: p, survey: scene.NewSurvey(p.Header)}
	},
}

// Update is what a page lacks of one recording. Its lists go on from those that the page has, and Stats replaces the page's.
type Update struct {
	Recording int     `json:"recording"`
	RunsMS    []int64 `json:"runsMs,omitempty"` // where the keyframe runs begin
	Pieces    []Piece `json:"pieces,omitempty"`
	Gaps      []Gap   `json:"gaps,omitempty"`
	// SilentMS is how long ago the last frame came due.
	SilentMS int64 `json:"silentMs"`
	scene.Overview
}

// Piece is the frames of a keyframe run from one of them on, which is the first unless the page has had some.
type Piece struct {
	Run    int               `json:"run"`
	Frames []json.RawMessage `json:"frames"`
}

// Gap is a loss of frames after an elapsed time. What is unknown is 0.
type Gap struct {
	Time     int64  `json:"t"`
	LengthMS int64  `json:"length"`
	Frames   int    `json:"frames"`
	Cause    string `json:"cause"`
}

// recording is one recording of a running match, up to the last frame that is due.
type recording struct {
	number int
	delay  time.Duration
	// Only the feed uses these.
	progress *live.Progress
	builder  *scene.Builder

	mu      sync.Mutex
	survey  *scene.Survey
	starts  []runStart
	recent  []*recentRun // the last of those
	gaps    []Gap
	endMS   int64
	endWall time.Time

	stats      *scene.Stats
	statsMade  time.Time
	statsStale bool
}

// recentRun has frames that are encoded once, when the first page asks for them.
type recentRun struct {
	encoded []json.RawMessage
	later   []scene.Frame
}

func (r *recentRun) frames() []json.RawMessage {
	for _, f := range r.later {
		encoded, _ := json.Marshal(f) // it holds only integers and text
		r.encoded = append(r.encoded, encoded)
	}
	r.later = nil
	return r.encoded
}

func (r *recording) WarmUp(f *demo.Frame) { r.Add(f) }
func (r *recording) Cut() live.Batch      { return r }
func (r *recording) Opening() live.Batch  { return r }

func (r *recording) Add(f *demo.Frame) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if f.Keyframe || r.builder == nil {
		r.builder = scene.NewBuilder(r.progress.Tracker)
		r.starts = append(r.starts, runStart{elapsed: f.Elapsed, wall: f.Wall, serverTime: f.ServerTime})
		r.recent = append(r.recent[max(len(r.recent)+1-recentRuns, 0):], new(recentRun))
	}
	if g := f.Gap; g != nil {
		r.gaps = append(r.gaps, Gap{r.endMS, g.Duration.Milliseconds(), g.Lost, g.Cause.String()})
	}
	frame, run := r.builder.Add(f), r.recent[len(r.recent)-1]
	run.later = append(run.later, frame)
	r.starts[len(r.starts)-1].frames++
	r.survey.Add(f)
	r.endMS, r.endWall = frame.Time, f.Wall
	r.statsStale = r.statsStale || len(f.Configstrings) > 0 && (frame.Roster != nil || frame.Game != nil)
	return 1 // a batch is only a pointer
}

// since returns what follows a cursor, and the cursor after that. It reports false if the page is further on.
func (r *recording) since(from cursor) (u Update, next cursor, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if from.recording < r.number {
		from = cursor{recording: r.number, statsMS: -1}
	}
	events, cells, runs := r.survey.Events(), r.survey.Floor(), len(r.starts)
	next = cursor{r.number, runs, r.starts[runs-1].frames, len(events), len(cells), len(r.gaps), from.statsMS}
	if from.recording > r.number || from.runs > runs || from.runs > 0 && from.frames > r.starts[from.runs-1].frames {
		return u, from, false
	}
	u = Update{Recording: r.number, Pieces: r.piecesSince(from), Gaps: rest(r.gaps, from.gaps), SilentMS: (time.Since(r.endWall) - r.delay).Milliseconds()}
	u.Events, u.Floor = rest(events, from.events), rest(cells, from.cells)
	for _, start := range r.starts[from.runs:] {
		u.RunsMS = append(u.RunsMS, start.elapsed.Milliseconds())
	}
	if r.refreshStats(); r.stats.DurationMS > from.statsMS {
		u.Stats, next.statsMS = r.stats, r.stats.DurationMS
	}
	return u, next, true
}

func rest[T any](list []T, had int) []T { return list[min(had, len(list)):] }

// piecesSince goes on with the page's last run if that is still in memory. A page that is new, or has been
// away for longer, gets the last two runs, and fetches others when it needs them.
func (r *recording) piecesSince(from cursor) (pieces []Piece) {
	oldest, run, had := len(r.starts)-len(r.recent), from.runs-1, from.frames
	if run < oldest {
		run, had = max(len(r.starts)-2, 0), 0
	}
	for ; run < len(r.starts); run, had = run+1, 0 {
		pieces = append(pieces, Piece{run, r.recent[run-oldest].frames()[had:]})
	}
	return pieces
}

func (r *recording) refreshStats() {
	if r.stats == nil || r.stats.DurationMS != r.endMS && (r.statsStale || time.Since(r.statsMade) > statsAge) {
		r.stats, r.statsMade, r.statsStale = r.survey.Stats(), time.Now(), false
	}
}

// run reports false for a run that has not come due.
func (r *recording) run(number int) (runStart, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if number < 0 || number >= len(r.starts) {
		return runStart{}, false
	}
	return r.starts[number], true
}
