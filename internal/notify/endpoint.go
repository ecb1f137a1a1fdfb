package notify

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/retry"
	"github.com/q3mvd/mvd/internal/version"
)

const (
	answerTime = 30 * time.Second
	maxAnswer  = 64 << 10
	// maxQuote is how many characters of a refusal are logged.
	maxQuote = 300
	// maxPause bounds what a receiver can ask for with Retry-After.
	maxPause = 24 * time.Hour
	// shortPause is longer than Discord's rate limit makes a request wait, which is no failure.
	shortPause = 3 * time.Second
)

var backoff = retry.Backoff{First: 250 * time.Millisecond, Longest: 5 * time.Minute}

func newClient() *http.Client {
	return &http.Client{
		Timeout: answerTime,
		// Following a redirect would turn the POST into a GET, whose success means nothing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// endpoint makes the requests to one receiver, and honours what that says of them.
type endpoint struct {
	*Sender
	Receiver
	name  string // for log lines and metrics
	plain bool
}

// wishes is the memo of what a receiver has asked for. Every node keeps to it.
type wishes struct {
	// URL is the fingerprint of the address that asked.
	URL        string    `json:"url,omitempty"`
	PauseUntil time.Time `json:"pauseUntil,omitzero"`
	// Gone lasts until a node starts, so that an admin can undo it.
	Gone bool `json:"gone,omitempty"`
}

func (e *endpoint) wishes(ctx context.Context) (w wishes, err error) {
	if err := e.catalog.Memo(ctx, e.queue(), "", &w); err != nil || w.URL != fingerprint(e.URL.String()) {
		return wishes{}, err
	}
	return w, nil
}

func (e *endpoint) noteWish(ctx context.Context, change func(*wishes)) error {
	return editMemo(ctx, e, "", func(w *wishes) error {
		if own := fingerprint(e.URL.String()); w.URL != own {
			*w = wishes{URL: own}
		}
		change(w)
		return nil
	})
}

// editMemo changes one of an endpoint's memos, even if ctx has ended: it tells of what has been done.
func editMemo[T any](ctx context.Context, e *endpoint, matchKey string, change func(*T) error) error {
	ctx = context.WithoutCancel(ctx)
	return e.catalog.UpdateQueue(ctx, e.queue(), func(tx *catalog.Tx) error {
		memo := new(T)
		if err := tx.Memo(ctx, e.queue(), matchKey, memo); err != nil {
			return err
		}
		if err := change(memo); err != nil {
			return err
		}
		return tx.PutMemo(ctx, e.queue(), matchKey, memo)
	})
}

// reopen gives a receiver that said it was gone another chance.
func (e *endpoint) reopen(ctx context.Context) error {
	if w, err := e.wishes(ctx); !w.Gone {
		return err
	}
	return e.noteWish(ctx, func(w *wishes) { w.Gone = false })
}

func (e *endpoint) oldest(ctx context.Context) time.Duration {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	var since time.Time // stays zero after an error
	if e.Discord {      // whose jobs also wait for the live delay
		since, _ = e.catalog.FailingSince(ctx, e.queue())
	} else {
		_, since, _ = e.catalog.Backlog(ctx, e.queue())
	}
	if since.IsZero() {
		return 0
	}
	return time.Since(since)
}

func (e *endpoint) count(result string) { e.attempts.WithLabelValues(e.name, result).Inc() }

var errGone = errors.New("the receiver has said that it is gone")

// refusal is an answer that is no success.
type refusal struct {
	status int
	body   []byte
	said   string // the body, as it may be logged
}

func (r *refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the answer was %d %s: %s", r.status, http.StatusText(r.status), r.said), ": ")
}

// pause is a failure after which the receiver wants no request until a time.
type pause struct {
	error
	until time.Time
}

func (p pause) Unwrap() error { return p.error }

// againAfter returns when a job that failed is to run again: after the usual backoff, or a longer pause.
func againAfter(job catalog.Job, err error) time.Time {
	again := time.Now().Add(backoff.After(job.Attempts))
	if p, asked := errors.AsType[pause](err); asked && p.until.After(again) {
		return p.until
	}
	return again
}

// checkWishes returns an error if the receiver wants no request now. It waits out a short pause.
func (e *endpoint) checkWishes(ctx context.Context) error {
	switch w, err := e.wishes(ctx); {
	case err != nil:
		return err
	case w.Gone:
		return errGone
	case time.Until(w.PauseUntil) > shortPause:
		return pause{fmt.Errorf("the receiver has asked for a pause until %s", w.PauseUntil.UTC().Format(time.RFC3339)), w.PauseUntil}
	case time.Now().Before(w.PauseUntil):
		return retry.Sleep(ctx, time.Until(w.PauseUntil))
	}
	return nil
}

// request sends JSON, and returns the header and the body of a successful answer. No error has the URL.
func (e *endpoint) request(ctx context.Context, method string, to *url.URL, header http.Header, body []byte) (http.Header, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(body))
	if err != nil {
		return nil, nil, withoutURL(err)
	}
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "mvd/"+version.String())
	response, err := e.client.Do(request)
	if err != nil {
		return nil, nil, withoutURL(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswer)) // the status is what counts
	if response.StatusCode/100 == 2 {
		return response.Header, answer, nil
	}
	return nil, nil, e.heed(ctx, &refusal{response.StatusCode, answer, e.quote(answer)}, response.Header)
}

// heed notes what a refusal asks for, and returns it as an error.
func (e *endpoint) heed(ctx context.Context, r *refusal, header http.Header) error {
	if r.status == http.StatusGone && !e.plain {
		e.log.ErrorContext(ctx, "a receiver is gone, and gets nothing more until the next start", "receiver", e.name, "error", r)
		return errors.Join(errGone, e.noteWish(ctx, func(w *wishes) { w.Gone = true }))
	}
	wait := retryAfter(header.Get("Retry-After"))
	if e.Discord {
		wait = max(wait, discordError(r).wait())
	}
	if wait <= 0 {
		return r
	}
	until := time.Now().Add(wait)
	return pause{errors.Join(r, e.noteWish(ctx, func(w *wishes) { w.PauseUntil = until })), until}
}

// retryAfter reads seconds or a date. It returns 0 for anything else.
func retryAfter(value string) time.Duration {
	if date, err := http.ParseTime(value); err == nil {
		return min(time.Until(date), maxPause)
	}
	n, _ := strconv.ParseFloat(value, 64)
	return seconds(n)
}

func seconds(n float64) time.Duration {
	if n > 0 { // which NaN is not
		return time.Duration(min(n, maxPause.Seconds()) * float64(time.Second))
	}
	return 0
}

// anyURL also matches one whose slashes JSON has escaped.
var anyURL = regexp.MustCompile(`https?:[\\/]+[^\s"'<>]+`)

// quote returns the beginning of an answer on one line. Servers often repeat the request in an error, so it
// leaves out whatever may be a secret of the receiver's, and every URL.
func (e *endpoint) quote(answer []byte) string {
	const shortestSecret, hidden = 8, "[hidden]"
	password, _ := e.URL.User.Password()
	secrets := []string{strings.TrimPrefix(e.Secret, "whsec_"), e.URL.RequestURI(), e.URL.EscapedPath(), e.URL.Path, e.URL.RawQuery, password}
	for _, values := range e.URL.Query() {
		secrets = append(secrets, values...)
	}
	for segment := range strings.SplitSeq(e.URL.Path+e.URL.EscapedPath(), "/") {
		if len(segment) >= shortestSecret {
			secrets = append(secrets, segment)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	said := anyURL.ReplaceAllString(text.UTF8(answer), hidden)
	for _, secret := range secrets {
		if len(secret) > 2 {
			said = strings.NewReplacer(secret, hidden, url.QueryEscape(secret), hidden, strings.ReplaceAll(secret, "/", `\/`), hidden).Replace(said)
		}
	}
	return fmt.Sprintf("%.*s", maxQuote, text.Printable(strings.Join(strings.Fields(said), " ")))
}

// withoutURL keeps a URL, whose path or query may be a secret, out of log lines.
func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}
