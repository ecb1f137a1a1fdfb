// Package notify tells others what has happened to matches: programs by webhooks, which are signed as the
// Standard Webhooks specification says, and people by posts in Discord.
//
// Each receiver has a queue in the catalog, which all nodes share and which outlasts a restart. One match's or one
// receiver's trouble holds up no other.
package notify

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/errgroup"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/catalog/jobs"
	"github.com/q3mvd/mvd/internal/access"
)

const (
	// giveUp is the age at which an event that fails once more is dropped.
	giveUp = 72 * time.Hour
	// poll is the longest wait between looks at the events, in case a notice is lost.
	poll = 10 * time.Second
)

// Site is the service that events tell of.
type Site interface {
	// MatchJSON returns the JSON of a match, for an event's data.
	MatchJSON(context.Context, *catalog.Match) ([]byte, error)
	// PageURL returns the lasting link of this name to a match's page, or "" if it has been revoked.
	PageURL(ctx context.Context, m *catalog.Match, name string) (string, error)
}

// Sender delivers events.
type Sender struct {
	catalog  *catalog.Catalog
	site     Site
	public   access.View
	log      *slog.Logger
	client   *http.Client
	attempts *prometheus.CounterVec
	queues   []queue
}

// queue is a worker with its place among the events.
type queue struct {
	name    string
	workers int
	worker
}

// worker turns events into jobs, and does them.
type worker interface {
	// take is called once for each event, on some node.
	take(ctx context.Context, tx *catalog.Tx, e *catalog.Event) error
	// do is a [jobs.Runner]'s Do.
	do(ctx context.Context, job catalog.Job) (again time.Time, err error)
}

// New returns a sender for the events from now on, and those that earlier ones left.
func New(ctx context.Context, config Config, cat *catalog.Catalog, site Site, log *slog.Logger, registry prometheus.Registerer) (*Sender, error) {
	factory := promauto.With(registry)
	s := &Sender{
		catalog: cat, site: site, log: log, client: newClient(), public: access.Policy{LiveDelay: config.LiveDelay}.Reader(),
		attempts: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "mvd_webhook_attempts_total", Help: "Requests to webhooks and Discord, by result: delivered, failed or dropped.",
		}, []string{"receiver", "result"}),
	}
	plain, err := s.plainReceivers(ctx, config)
	if err != nil {
		return nil, err
	}
	for i, r := range slices.Concat(plain, config.Receivers) {
		r.Secret = cmp.Or(r.Secret, config.Secret)
		to := &endpoint{Sender: s, Receiver: r, name: cmp.Or(r.Name, r.queue()), plain: i < len(plain)}
		q := queue{r.queue(), 1, &discord{to}} // one at a time, as Discord's limits are low
		if !r.Discord {
			q.workers = webhookWorkers
			if q.worker, err = newWebhook(to); err != nil {
				return nil, err
			}
		}
		s.queues = append(s.queues, q)
		s.warnOf(ctx, to.reopen(ctx))
		factory.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "mvd_oldest_webhook_age_seconds", Help: "How long the oldest undelivered event has waited.",
			ConstLabels: prometheus.Labels{"receiver": to.name},
		}, func() float64 { return to.oldest(context.WithoutCancel(ctx)).Seconds() })
	}
	if config.wants(catalog.EventPublic) {
		s.queues = append(s.queues, queue{publicQueue, 1, publisher{s}})
	} else { // or a receiver that asks later would hear of matches that have long been public
		s.warnOf(ctx, cat.DropQueue(ctx, publicQueue))
	}
	for _, q := range s.queues {
		s.warnOf(ctx, s.takeEvents(ctx, q))
	}
	s.warnOf(ctx, s.reportLeftovers(ctx))
	return s, nil
}

// warnOf is for the writes at the start, which a full disk must not stop.
func (s *Sender) warnOf(ctx context.Context, err error) {
	if err != nil {
		s.log.WarnContext(ctx, "cannot queue events yet", "error", err)
	}
}

// plainReceivers names each plain webhook after its queue.
func (s *Sender) plainReceivers(ctx context.Context, config Config) (plain []Receiver, err error) {
	if len(config.URLs) == 0 {
		return nil, nil
	}
	var before plainQueues
	if err := s.catalog.Memo(ctx, plainMemo, "", &before); err != nil {
		return nil, err
	}
	var taken []string
	for _, r := range config.Receivers {
		taken = append(taken, r.queue())
	}
	now := before.assign(config.URLs, taken)
	if !reflect.DeepEqual(now, before) {
		s.warnOf(ctx, s.catalog.UpdateQueue(ctx, plainMemo, func(tx *catalog.Tx) error { return tx.PutMemo(ctx, plainMemo, "", now) }))
	}
	for i, u := range config.URLs {
		plain = append(plain, Receiver{Name: now.Last[i], URL: u})
	}
	return plain, nil
}

func (s *Sender) reportLeftovers(ctx context.Context) error {
	waiting, err := s.catalog.WaitingQueues(ctx)
	for _, name := range waiting {
		if !slices.ContainsFunc(s.queues, func(q queue) bool { return q.name == name }) {
			s.log.WarnContext(ctx, "events wait for a receiver that is not set: a --receiver with its name gets them", "queue", name)
		}
	}
	return err
}

// Run delivers events until ctx ends.
func (s *Sender) Run(ctx context.Context) error {
	var group errgroup.Group
	for _, q := range s.queues {
		runner := jobs.Runner{Catalog: s.catalog, Log: s.log, Kind: q.name, Workers: q.workers, MaxBackoff: backoff.Longest, Do: q.do}
		group.Go(func() error { return runner.Run(ctx) })
		group.Go(func() error { return s.follow(ctx, q) })
	}
	return group.Wait()
}

func (s *Sender) follow(ctx context.Context, q queue) error {
	happened, cancel := s.catalog.Signal(catalog.TopicEvent, "")
	defer cancel()
	for {
		if err := s.takeEvents(ctx, q); err != nil {
			s.log.DebugContext(ctx, "cannot queue events yet", "queue", q.name, "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-happened:
		case <-time.After(poll):
		}
	}
}

func (s *Sender) takeEvents(ctx context.Context, q queue) error {
	return s.catalog.TakeEvents(ctx, q.name, func(tx *catalog.Tx, e *catalog.Event) error { return q.take(ctx, tx, e) })
}

// isOutcome reports whether an event is the one by which a match becomes final.
func isOutcome(event catalog.EventType) bool {
	return event == catalog.EventStored || event == catalog.EventFailed || event == catalog.EventCancelled
}
