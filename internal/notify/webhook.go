// Package notify tells other programs what has happened to matches, with
// requests that are signed as the Standard Webhooks specification says.
//
// An event waits in the catalog until its receiver answers with success. It
// arrives at least once, always with the same id, and after its match's earlier
// events. One match's or one receiver's trouble holds up no other.
package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/sync/errgroup"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/catalog/jobs"
	"github.com/q3mvd/mvd/internal/version"
)

const (
	answerTime = 30 * time.Second
	maxBackoff = 5 * time.Minute
	// giveUp is the age at which an event that fails once more is dropped.
	giveUp  = 72 * time.Hour
	workers = 4
	// poll is the longest wait between looks at the events, in case a notice is lost.
	poll = 10 * time.Second
)

var announced = []catalog.EventType{catalog.EventStarted, catalog.EventStored, catalog.EventFailed, catalog.EventCancelled}

// Config says where events go.
type Config struct {
	// URLs are the receivers. Each one's queue belongs to its place in the list,
	// so what waits for a wrong URL is delivered once that is corrected.
	URLs   []*url.URL
	Secret string // "whsec_" and a key in base64
}

// CheckSecret refuses a secret that receivers' libraries cannot read, or that could be guessed.
func CheckSecret(secret string) error {
	const shortest = len("whsec_") + 32 // 24 bytes
	if _, err := standardwebhooks.NewWebhook(secret); err != nil || len(secret) < shortest {
		return errors.New(`it must be "whsec_" and 24 or more bytes in base64: make one with echo "whsec_$(openssl rand -base64 32)"`)
	}
	return nil
}

// Render returns the JSON of a match, for an event's data.
type Render func(context.Context, *catalog.Match) ([]byte, error)

// Sender delivers events.
type Sender struct {
	catalog   *catalog.Catalog
	render    Render
	log       *slog.Logger
	signer    *standardwebhooks.Webhook
	client    *http.Client
	receivers []receiver
	attempts  *prometheus.CounterVec
}

type receiver struct {
	queue string
	url   *url.URL
}

// New returns a sender for the events from now on, and those that earlier ones left.
func New(ctx context.Context, config Config, cat *catalog.Catalog, render Render, log *slog.Logger, registry prometheus.Registerer) (*Sender, error) {
	s := &Sender{catalog: cat, render: render, log: log}
	if len(config.URLs) == 0 {
		return s, nil
	}
	var err error
	if s.signer, err = standardwebhooks.NewWebhook(config.Secret); err != nil {
		return nil, err
	}
	s.client = &http.Client{
		Timeout: answerTime,
		// Following a redirect would turn the POST into a GET, whose success means nothing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	factory := promauto.With(registry)
	s.attempts = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "mvd_webhook_attempts_total", Help: "Webhook requests, by result: delivered, failed or dropped.",
	}, []string{"receiver", "result"})
	for i, u := range config.URLs {
		r := receiver{queue: "webhook-" + strconv.Itoa(i+1), url: u}
		if err := cat.QueueDeliveries(ctx, r.queue, announced); err != nil {
			log.WarnContext(ctx, "cannot queue events yet", "receiver", r.queue, "error", err) // a full disk must not stop the start
		}
		factory.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "mvd_oldest_webhook_age_seconds", Help: "How long the oldest undelivered event has waited.",
			ConstLabels: prometheus.Labels{"receiver": r.queue},
		}, func() float64 { return s.oldest(context.WithoutCancel(ctx), r).Seconds() })
		s.receivers = append(s.receivers, r)
	}
	return s, nil
}

func (s *Sender) oldest(ctx context.Context, r receiver) time.Duration {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if waiting, since, err := s.catalog.Backlog(ctx, r.queue); err == nil && waiting > 0 {
		return time.Since(since)
	}
	return 0
}

// Run delivers events until ctx ends.
func (s *Sender) Run(ctx context.Context) error {
	var group errgroup.Group
	for _, r := range s.receivers {
		runner := jobs.Runner{
			Catalog: s.catalog, Log: s.log, Kind: r.queue, Workers: workers, MaxBackoff: maxBackoff,
			Do: func(ctx context.Context, job catalog.Job) (time.Time, error) {
				return time.Time{}, s.deliver(ctx, r, job.Key)
			},
		}
		group.Go(func() error { return runner.Run(ctx) })
		group.Go(func() error { return s.queue(ctx, r) })
	}
	return group.Wait()
}

func (s *Sender) queue(ctx context.Context, r receiver) error {
	happened, cancel := s.catalog.Signal(catalog.TopicEvent, "")
	defer cancel()
	for {
		if err := s.catalog.QueueDeliveries(ctx, r.queue, announced); err != nil {
			s.log.DebugContext(ctx, "cannot queue events yet", "receiver", r.queue, "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-happened:
		case <-time.After(poll):
		}
	}
}

// deliver sends one match's events in order, and stops at the first that fails.
func (s *Sender) deliver(ctx context.Context, r receiver, matchKey string) error {
	for {
		e, err := s.catalog.NextDelivery(ctx, r.queue, matchKey)
		if errors.Is(err, catalog.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		log := s.log.With("receiver", r.queue, "event", e.Type, "match", e.Match.ID, "server", e.Match.ServerID)
		switch err := s.post(ctx, r.url, e); {
		case err == nil:
			s.attempts.WithLabelValues(r.queue, "delivered").Inc()
			log.DebugContext(ctx, "delivered a webhook")
		case time.Since(e.Time) < giveUp || ctx.Err() != nil:
			s.attempts.WithLabelValues(r.queue, "failed").Inc()
			return fmt.Errorf("event %s of match %q to %s: %w", e.Type, e.Match.ID, r.url.Host, err)
		default:
			s.attempts.WithLabelValues(r.queue, "dropped").Inc()
			log.ErrorContext(ctx, "gave up on a webhook", "error", err)
		}
		if err := s.catalog.RemoveDelivery(context.WithoutCancel(ctx), r.queue, e); err != nil {
			return err
		}
	}
}

func (s *Sender) post(ctx context.Context, to *url.URL, e *catalog.Event) error {
	match, err := s.render(ctx, &e.Match)
	if err != nil {
		return err
	}
	body, err := json.Marshal(struct {
		Type      string          `json:"type"`
		Timestamp time.Time       `json:"timestamp"`
		Data      json.RawMessage `json:"data"`
	}{"match." + string(e.Type), e.Time, match})
	if err != nil {
		return err
	}
	id, now := "msg_"+e.ID, time.Now()
	signature, err := s.signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.String(), bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "mvd/"+version.String())
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)

	response, err := s.client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // only so that the connection can be used again
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the answer was %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

// withoutURL keeps a URL, whose path or query may be a secret, out of log lines.
func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}
