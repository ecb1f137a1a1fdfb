// Package recorder turns game servers' logs into stored matches. It promises that an acknowledged frame is
// never lost, and that any other loss is declared.
//
// A frame goes through stream.go and entries.go. Package cut decides which match it belongs to, package encode
// makes a packet of it, and steps.go puts that in the spool. Package finalize later moves the recording into
// the store.
//
// A session follows one log. It changes the catalog only after the spool is durable, and only while the
// catalog still names it as the log's owner. After any failure it ends, and the client's next stream loads a
// new session, as after a crash. So the same code serves restarts, full disks and the move to another node.
package recorder

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/catalog/jobs"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/spool"
	"github.com/q3mvd/mvd/recorder/internal/admission"
	"github.com/q3mvd/mvd/recorder/internal/cut"
	"github.com/q3mvd/mvd/recorder/internal/finalize"
	"github.com/q3mvd/mvd/recorder/internal/notes"
	"github.com/q3mvd/mvd/storage"
)

// Besides these, errors wrap those of packages catalog and wire.
var (
	// ErrReplaced says that a newer stream has the server's id.
	ErrReplaced = errors.New("a newer stream has this server id")
	// ErrBusy says that the server is recording another match.
	ErrBusy = cut.ErrBusy
	// ErrEnded says that it is too late to discard a match.
	ErrEnded = errors.New("the match is final")
	// ErrFull says that a new match would put the running ones at risk.
	ErrFull = admission.ErrFull
	// ErrUnavailable says that the node is stopping, or that its disk, store or database is failing.
	ErrUnavailable = admission.ErrUnavailable
)

// Config has a recorder's settings. Every duration must be above zero, except the two of pre-roll.
type Config struct {
	// Node names this process in the fleet view.
	Node string
	// PreRoll is the default, and MaxPreRoll the most that a start may ask for.
	PreRoll, MaxPreRoll time.Duration
	// Grace is how long a match waits for a game server that has gone away.
	Grace time.Duration
	// IdleLimit ends a match that everyone has left.
	IdleLimit time.Duration
	// WaitLimit cancels a match that has had no frame.
	WaitLimit time.Duration
	// LengthLimit ends a match that nobody stops.
	LengthLimit time.Duration
	// MinHumans is how many people must have played for an automatic match to be kept.
	MinHumans int
	// MaxMatches bounds the running matches of the whole service.
	MaxMatches int
	// Uploads bounds the recordings that this node puts in the store at once.
	Uploads int
	// MessageRate is how many messages a second this node asks of all its streams together, since waking up for a
	// message costs more than the frames in it. Each still sends from two to ten. Zero means the default.
	MessageRate int
}

// DefaultConfig returns the settings that suit a league.
func DefaultConfig() Config {
	return Config{
		Node:        "local",
		PreRoll:     10 * time.Second,
		MaxPreRoll:  20 * time.Second,
		Grace:       90 * time.Second,
		IdleLimit:   10 * time.Minute,
		WaitLimit:   15 * time.Minute,
		LengthLimit: 8 * time.Hour,
		MaxMatches:  2000,
		Uploads:     8,
		MessageRate: defaultMessageRate,
	}
}

const (
	// drainLimit is how long streams get to sync and say goodbye.
	drainLimit = 6 * time.Second
	// maxUploadBackoff is the longest pause between tries of a failing store.
	maxUploadBackoff = 15 * time.Second
	// jobsPerUpload keeps the uploads going while other matches wait for the catalog or write their manifests.
	jobsPerUpload = 4
)

// Recorder records matches on one node. It is safe for concurrent use.
type Recorder struct {
	config  Config
	catalog *catalog.Catalog
	archive *archive.Archive
	spool   *spool.Spool
	logger  *slog.Logger
	metrics *metrics
	notes   notes.Keeper
	results finalize.Results
	peers   peers
	disk    admission.Disk
	load    *admission.Load
	epoch   time.Time // sync slots are counted from this time

	sightings *sightings

	recovered   chan struct{} // closed once the catalog knows all that the spool has
	unconfirmed sync.Map      // by key, the matches of a restored catalog that have not been checked against the store
	sessions    sessions
	gate        sync.RWMutex // keeps streams from beginning while stopping is closed
	stopping    chan struct{}
	streams     sync.WaitGroup
	streamCount atomic.Int64 // of those that have been admitted
}

// New returns a recorder, which does its background work in [Recorder.Run].
// The caller runs the catalog, and closes it and the spool afterwards.
func New(config Config, c *catalog.Catalog, store storage.Store, s *spool.Spool, logger *slog.Logger, registry prometheus.Registerer) *Recorder {
	r := &Recorder{
		config: config, catalog: c, spool: s, logger: logger, epoch: time.Now(),
		archive:   &archive.Archive{Catalog: c, Store: store, Log: logger},
		notes:     notes.Keeper{Spool: s, Log: logger, LengthLimit: config.LengthLimit},
		peers:     newPeers(c),
		disk:      admission.Disk{Probe: s.Check},
		load:      admission.NewLoad(),
		sightings: newSightings(c),
		recovered: make(chan struct{}), stopping: make(chan struct{}),
	}
	r.metrics = newMetrics(r, registry)
	return r
}

// Run finalizes matches and enforces limits until ctx ends. It then syncs and
// ends every stream, so that their matches go on after a restart or elsewhere.
func (r *Recorder) Run(ctx context.Context) error {
	defer r.catalog.Subscribe(r.sessions.notify)()
	r.sessions.notify(catalog.Notice{Topic: catalog.TopicAll})

	finalizer := &finalize.Finalizer{
		Archive: r.archive, Spool: r.spool, Notes: r.notes, Results: &r.results,
		Uploads: semaphore.NewWeighted(int64(r.config.Uploads)), MinHumans: r.config.MinHumans, OnGap: r.noteGap,
	}
	uploads := &jobs.Runner{
		Catalog: r.catalog, Log: r.logger, Kind: catalog.JobFinalize,
		Workers: r.config.Uploads, MaxBackoff: maxUploadBackoff, Do: finalizer.Do,
	}
	if !r.catalog.Shared() { // in a cluster, another node can take what would have to wait here
		uploads.Workers *= jobsPerUpload
	}
	var background sync.WaitGroup
	background.Go(func() {
		r.recoverSpool(ctx)
		newReaper(r).run(ctx)
	})
	background.Go(func() { r.report(ctx) })
	background.Go(func() { r.sightings.run(ctx) })
	background.Go(func() { r.load.Run(ctx) })
	background.Go(func() {
		<-ctx.Done()
		r.drain()
	})
	defer background.Wait()
	return uploads.Run(ctx)
}

// Ready returns why the node cannot work, or nil. One that is only behind is ready.
func (r *Recorder) Ready(ctx context.Context) error {
	select {
	case <-r.stopping:
		return errStopping
	default:
	}
	if err := r.disk.Check(); err != nil {
		return err
	}
	return r.catalog.Ping(ctx)
}

// Strained returns an error while the node is close to falling behind. The service then refuses callers that
// have no token.
func (r *Recorder) Strained() error { return r.load.Strained() }

// Behind returns an error while the node is falling behind. The service then refuses all work but recording.
func (r *Recorder) Behind() error { return r.load.Behind() }

func (r *Recorder) drain() {
	r.gate.Lock()
	close(r.stopping)
	r.gate.Unlock()

	drained := make(chan struct{})
	go func() {
		defer close(drained)
		r.streams.Wait()
		for _, s := range r.sessions.all() {
			s.close(errStopping)
		}
	}()
	select {
	case <-drained:
	case <-time.After(drainLimit):
		r.logger.Warn("some streams did not end in time; their clients will resend what is not acknowledged")
	}
}
