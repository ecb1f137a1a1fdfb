package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/notify/internal/embed"
	"github.com/q3mvd/mvd/internal/retry"
)

const (
	// resumeTime is how long a result is held back while its game server may come back and play on.
	resumeTime = time.Hour
	// resumePoll is the time between looks at such a match. No event tells that it has been stopped.
	resumePoll = 15 * time.Second
	// finishTime lets a request get its answer while the node stops.
	finishTime = 5 * time.Second
	// linkName is what the link in a post is listed as.
	linkName = "discord"
	// unknownMessage is Discord's code for a message that is not there.
	unknownMessage = 10008
)

var (
	discordHost = regexp.MustCompile(`(?i)(^|\.)discord(app)?\.com\.?$`)
	discordPath = regexp.MustCompile(`^/api(?:/v\d+)?/webhooks/(\d+)/[\w-]+/?$`)
)

// IsDiscord reports whether an address is one of Discord's.
func IsDiscord(u *url.URL) bool { return discordHost.MatchString(u.Hostname()) }

// CheckDiscord refuses an address of Discord's that is no webhook, such as a channel's. Any other host may be a proxy.
func CheckDiscord(u *url.URL) error {
	if IsDiscord(u) && !discordPath.MatchString(u.Path) {
		return errors.New("it must be the URL of a webhook, which ends in /api/webhooks/ID/TOKEN: copy it from the channel's settings, under Integrations")
	}
	return nil
}

// channelOf returns what stays the same when a webhook's token is corrected.
func channelOf(u *url.URL) string {
	if found := discordPath.FindStringSubmatch(u.Path); found != nil {
		return found[1] + " " + u.Query().Get("thread_id")
	}
	return u.String()
}

// discord is the worker for a channel. It keeps one post for each series in step with the public result: it makes
// the post once, and edits it after a correction or a continuation. Its jobs' keys are those of the series.
type discord struct{ *endpoint }

// post is the memo of a series.
type post struct {
	// Changed is the time of the series' last event. It is zero for a series that was over before the channel was
	// set, which a change of its labels must not post.
	Changed time.Time `json:"changed,omitzero"`
	// Shown is the fingerprint of what the channel has. It is set before the post is made. Discord cannot be asked
	// whether it has one, so after a crash at that moment the result is missing rather than there twice.
	Shown     string `json:"shown,omitempty"`
	MessageID string `json:"messageId,omitempty"`
}

func (d *discord) take(ctx context.Context, tx *catalog.Tx, e *catalog.Event) error {
	if e.Match.Origin == match.OriginImport || !isOutcome(e.Type) && e.Type != catalog.EventUpdated {
		return nil
	}
	var p post
	series := e.Match.SeriesKey()
	if err := tx.Memo(ctx, d.queue(), series, &p); err != nil || p.Changed.IsZero() && !isOutcome(e.Type) {
		return err
	}
	p.Changed = e.Time
	if err := tx.PutMemo(ctx, d.queue(), series, p); err != nil {
		return err
	}
	return tx.Enqueue(ctx, d.queue(), series, catalog.Now())
}

func (d *discord) do(ctx context.Context, job catalog.Job) (again time.Time, err error) {
	var p post
	if err := d.catalog.Memo(ctx, d.queue(), job.Key, &p); err != nil {
		return time.Time{}, err
	}
	m, again, err := d.publicMatch(ctx, job.Key)
	if m == nil {
		return again, err
	}
	result, age := m.Result(), time.Since(p.Changed)
	if result == nil {
		return time.Time{}, nil
	}
	if !result.Complete && age < giveUp {
		again = time.Now().Add(max(resumePoll, age/100))
	}
	counts := slices.ContainsFunc(result.Games, func(g match.GameResult) bool { return g.Counted() })
	if p.Shown == "" && (!counts || !d.selects(m) || !result.Complete && age < resumeTime) {
		return again, nil
	}

	switch err := d.show(ctx, m, result, p); {
	case err == nil:
	case errors.Is(err, errGone):
		d.count("dropped")
	case age < giveUp && !errors.Is(err, errFinal) || ctx.Err() != nil:
		d.count("failed")
		return againAfter(job, err), fmt.Errorf("the result of match %q to Discord: %w", m.ID, err)
	default:
		d.count("dropped")
		d.log.ErrorContext(ctx, "gave up on a post", "receiver", d.name, "match", m.ID, "error", err)
		return time.Time{}, nil
	}
	return again, nil
}

// publicMatch returns the first match of a series once all of the series is stored and public. Until then it
// returns nil, and when to look again unless an event will tell.
func (d *discord) publicMatch(ctx context.Context, key string) (_ *match.Match, again time.Time, err error) {
	m, err := d.catalog.MatchByKey(ctx, key)
	if errors.Is(err, catalog.ErrNotFound) {
		return nil, time.Time{}, nil
	} else if err != nil {
		return nil, time.Time{}, err
	}
	parts, err := d.catalog.Parts(ctx, m)
	if err != nil || slices.ContainsFunc(parts, func(part *match.Match) bool { return !part.State.Final() }) {
		return nil, time.Time{}, err
	}
	var wait time.Duration
	for _, part := range parts {
		wait = max(wait, d.public.Wait(part.EndTime), d.public.Wait(part.Progress.Until))
	}
	for _, entry := range m.Scorebook {
		wait = max(wait, d.public.Wait(entry.Time))
	}
	if wait > 0 {
		return nil, time.Now().Add(wait), nil
	}
	return d.public.Match(m), time.Time{}, nil
}

// errFinal marks a failure after which the request must not be repeated.
var errFinal = errors.New("it is not tried again")

// show makes or edits the post, unless that shows the result already.
func (d *discord) show(ctx context.Context, m *match.Match, result *match.Result, p post) error {
	content := fingerprint(string(embed.Message(m, result, ""))) // another address of the service is no reason for another post
	if content == p.Shown {
		return nil
	}
	if err := d.checkWishes(ctx); err != nil {
		return err
	}
	link, err := d.site.PageURL(ctx, m, linkName)
	if err != nil {
		return err
	}
	body := embed.Message(m, result, link)
	if p.MessageID == "" {
		return d.create(ctx, m.Key, p.Shown, content, body)
	}
	// A post that a moderator has deleted stays deleted.
	if _, err := d.call(ctx, http.MethodPatch, d.URL.JoinPath("messages", p.MessageID), body); err != nil && discordError(err).Code != unknownMessage {
		return err
	}
	return d.note(ctx, m.Key, func(p *post) { p.Shown = content })
}

// create makes a post, and notes what has come of that.
func (d *discord) create(ctx context.Context, series, before, content string, body []byte) error {
	err := editMemo(ctx, d.endpoint, series, func(p *post) error {
		if p.Shown != before {
			return errors.New("another node is posting it")
		}
		p.Shown = content
		return nil
	})
	if err != nil {
		return err
	}
	to, query := *d.URL, d.URL.Query()
	query.Set("wait", "true") // or the answer has no id, and no word of a failure
	to.RawQuery = query.Encode()
	var sent atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(i httptrace.WroteRequestInfo) { sent.Store(i.Err == nil) }})
	id, err := d.call(traced, http.MethodPost, &to, body)
	if err == nil {
		return d.note(ctx, series, func(p *post) { p.MessageID = id })
	}
	if failure, ok := errors.AsType[net.Error](err); sent.Load() && (ok && failure.Timeout() || errors.Is(err, context.Canceled)) {
		return fmt.Errorf("no answer came, and the post may have been made, so %w: %w", errFinal, err)
	}
	return errors.Join(err, d.note(ctx, series, func(p *post) { p.Shown = before }))
}

// note changes a memo after a request. It rides out an outage of the catalog, since the request cannot be repeated.
func (d *discord) note(ctx context.Context, series string, change func(*post)) error {
	for {
		err := editMemo(ctx, d.endpoint, series, func(p *post) error { change(p); return nil })
		if err == nil || retry.Sleep(ctx, time.Second) != nil {
			return err
		}
	}
}

// call makes a request, and returns the id of the message.
func (d *discord) call(ctx context.Context, method string, to *url.URL, body []byte) (id string, err error) {
	finishing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(finishTime, cancel) })()
	header, answer, err := d.request(finishing, method, to, http.Header{}, body)
	if r, ok := errors.AsType[*refusal](err); ok && r.status == http.StatusBadRequest {
		return "", fmt.Errorf("%w, so %w", err, errFinal)
	} else if err != nil {
		return "", err
	}
	d.count("delivered")
	if header.Get("X-RateLimit-Remaining") == "0" { // Discord bans those who run into its limits too often
		wait, _ := strconv.ParseFloat(header.Get("X-RateLimit-Reset-After"), 64)
		_ = d.noteWish(ctx, func(w *wishes) { w.PauseUntil = time.Now().Add(seconds(wait)) }) // or the next answer asks for it
	}
	var message struct{ ID string }
	_ = json.Unmarshal(answer, &message) // with no id, a correction makes another post
	return message.ID, nil
}

// discordRefusal is the body of one of Discord's errors.
type discordRefusal struct {
	Code       int     `json:"code"`
	RetryAfter float64 `json:"retry_after"`
}

func (r discordRefusal) wait() time.Duration { return seconds(r.RetryAfter) }

// discordError returns zero for any other failure.
func discordError(err error) (body discordRefusal) {
	if r, ok := errors.AsType[*refusal](err); ok {
		_ = json.Unmarshal(r.body, &body) // a proxy's answer is no JSON
	}
	return body
}
