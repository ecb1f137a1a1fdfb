package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
)

const webhookWorkers = 4

// webhook is the worker for a program. An event waits until that answers with success. It arrives at least once,
// always with the same id, and after its match's earlier events.
type webhook struct {
	*endpoint
	signer *standardwebhooks.Webhook
}

func newWebhook(to *endpoint) (*webhook, error) {
	signer, err := standardwebhooks.NewWebhook(to.Secret)
	return &webhook{to, signer}, err
}

// message is one request's content.
type message struct {
	id, kind string
	// game is an index in the result's games, for [gameEnded].
	game int
}

func (w *webhook) take(ctx context.Context, tx *catalog.Tx, e *catalog.Event) error {
	if !w.selects(&e.Match) || !w.wants(e.Type) && !w.tellsOfGames(e) {
		return nil
	}
	return tx.Deliver(ctx, w.queue(), e)
}

// tellsOfGames reports whether the receiver is to hear of the games in an event's result. A match that is stopped
// as its last game ends is stored before that game has an event, so its outcome counts too.
func (w *webhook) tellsOfGames(e *catalog.Event) bool {
	return w.wants(catalog.EventGame) && (e.Type == catalog.EventGame || e.Type == catalog.EventStored && e.Match.Origin != match.OriginImport)
}

// do sends one match's events in order, and stops at the first that fails.
func (w *webhook) do(ctx context.Context, job catalog.Job) (again time.Time, err error) {
	for {
		e, err := w.catalog.NextDelivery(ctx, w.queue(), job.Key)
		if errors.Is(err, catalog.ErrNotFound) {
			return time.Time{}, nil
		} else if err != nil {
			return time.Time{}, err
		}
		log := w.log.With("receiver", w.name, "event", e.Type, "match", e.Match.ID, "server", e.Match.ServerID)
		switch err := w.deliver(ctx, e); {
		case err == nil:
			log.DebugContext(ctx, "delivered a webhook")
		case errors.Is(err, errGone):
			w.count("dropped")
		case time.Since(e.Time) < giveUp || ctx.Err() != nil:
			w.count("failed")
			return againAfter(job, err), fmt.Errorf("event %s of match %q to %s: %w", e.Type, e.Match.ID, w.URL.Host, err)
		default:
			w.count("dropped")
			log.ErrorContext(ctx, "gave up on a webhook", "error", err)
		}
		if err := w.catalog.RemoveDelivery(context.WithoutCancel(ctx), w.queue(), e); err != nil {
			return time.Time{}, err
		}
	}
}

func (w *webhook) deliver(ctx context.Context, e *catalog.Event) error {
	if w.tellsOfGames(e) {
		if err := w.deliverGames(ctx, e); err != nil {
			return err
		}
	}
	if e.Type == catalog.EventGame || !w.wants(e.Type) && w.tellsOfGames(e) {
		return nil
	}
	return w.post(ctx, e, message{id: e.ID, kind: "match." + string(e.Type)})
}

// deliverGames sends a message for each finished game of which the receiver has not heard. Its memo of a series
// lists the ids of those messages.
func (w *webhook) deliverGames(ctx context.Context, e *catalog.Event) error {
	result, series := e.Match.Result(), e.Match.SeriesKey()
	if result == nil {
		return nil
	}
	var told []string
	if err := w.catalog.Memo(ctx, w.queue(), series, &told); err != nil {
		return err
	}
	for i, g := range result.Games {
		id := fingerprint(fmt.Sprintf("%s %q %d %d", series, g.MatchID, g.Recording, g.RecordingGame))
		if g.Recording == 0 || !g.Counted() && g.Status != match.GameUnclear || slices.Contains(told, id) {
			continue
		}
		if err := w.post(ctx, e, message{id, gameEnded, i}); err != nil {
			return err
		}
		if err := editMemo(ctx, w.endpoint, series, func(told *[]string) error { *told = append(*told, id); return nil }); err != nil {
			return err
		}
	}
	return nil
}

func (w *webhook) post(ctx context.Context, e *catalog.Event, m message) error {
	if err := w.checkWishes(ctx); err != nil {
		return err
	}
	body, err := w.body(ctx, e, m)
	if err != nil {
		return err
	}
	id, now := "msg_"+m.id, time.Now()
	signature, err := w.signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	header := http.Header{}
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	if _, _, err = w.request(ctx, http.MethodPost, w.URL, header, body); err == nil {
		w.count("delivered")
	}
	return err
}

func (w *webhook) body(ctx context.Context, e *catalog.Event, m message) (_ []byte, err error) {
	payload := struct {
		Type      string          `json:"type"`
		Timestamp time.Time       `json:"timestamp"`
		Data      json.RawMessage `json:"data"`
		Game      json.RawMessage `json:"game,omitempty"`
	}{Type: m.kind, Timestamp: e.Time}
	if payload.Data, err = w.site.MatchJSON(ctx, &e.Match); err != nil {
		return nil, err
	}
	if m.kind == gameEnded {
		var data struct {
			Result struct{ Games []json.RawMessage }
		}
		if err := json.Unmarshal(payload.Data, &data); err != nil {
			return nil, err
		}
		payload.Game = data.Result.Games[m.game]
	}
	return json.Marshal(payload)
}
