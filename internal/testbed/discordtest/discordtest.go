// Package discordtest stands in for one of Discord's webhooks. It enforces the limits that Discord documents, and
// fails its test if a message breaks one or could mention anybody.
package discordtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/q3mvd/mvd/internal/testbed"
)

// Path is the webhook's. Its last part is the secret.
const Path = "/api/webhooks/1234567890/s3cret-t0ken_of-the-channel"

// A webhook takes this many requests in this time.
const (
	bucketSize = 5
	bucketTime = 2 * time.Second
)

// Message is a post as it now stands.
type Message struct {
	Content         string
	Embeds          []Embed
	AllowedMentions *struct{ Parse, Users, Roles []string } `json:"allowed_mentions"`

	Edits   int  `json:"-"`
	Deleted bool `json:"-"`
}

// Embed is the part of a message that has a layout.
type Embed struct {
	Title, URL, Description string
	Color                   int
	Timestamp               time.Time
	Fields                  []struct{ Name, Value string }
	Footer                  struct{ Text string }
}

// Text joins all that Discord reads as Markdown.
func (m Message) Text() string {
	lines := []string{m.Content}
	for _, e := range m.Embeds {
		lines = append(lines, e.Title, e.Description)
		for _, f := range e.Fields {
			lines = append(lines, f.Name, f.Value)
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// Check returns what Discord would refuse a message for, or that it may mention somebody.
func (m Message) Check() error {
	var problems []error
	within := func(what, text string, least, most int) int {
		n := len(utf16.Encode([]rune(strings.TrimSpace(text))))
		if n < least || n > most {
			problems = append(problems, fmt.Errorf("%s has %d characters, and must have %d to %d", what, n, least, most))
		}
		return n
	}
	within("content", m.Content, 0, 2000)
	total := 0
	for _, e := range m.Embeds {
		total += within("title", e.Title, 0, 256) + within("description", e.Description, 0, 4096) + within("footer", e.Footer.Text, 0, 2048)
		for _, f := range e.Fields {
			total += within("a field's name", f.Name, 1, 256) + within("a field's value", f.Value, 1, 1024)
		}
		if u, err := url.Parse(e.URL); e.URL != "" && (err != nil || !strings.Contains(u.Hostname(), ".") || len(e.URL) > 2048) {
			problems = append(problems, errors.New("not a well formed URL"))
		}
		if len(e.Fields) > 25 {
			problems = append(problems, errors.New("too many fields"))
		}
	}
	if total > 6000 || len(m.Embeds) > 10 || m.Text() == "" {
		problems = append(problems, fmt.Errorf("%d embeds have %d characters", len(m.Embeds), total))
	}
	if allowed := m.AllowedMentions; allowed == nil || allowed.Parse == nil || len(allowed.Parse)+len(allowed.Users)+len(allowed.Roles) > 0 {
		problems = append(problems, errors.New("mentions are not turned off"))
	}
	return errors.Join(problems...)
}

// Channel is a webhook with its posts.
type Channel struct {
	// URL is set by [Start].
	URL string

	t        testing.TB
	mu       sync.Mutex
	messages []Message
	reset    time.Time
	used     int
	limited  int
}

// New returns a channel that is only a handler.
func New(t testing.TB) *Channel { return &Channel{t: t} }

// Start serves a channel on loopback until the test ends.
func Start(t testing.TB) *Channel {
	c := New(t)
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	c.URL = server.URL + Path
	return c
}

// Messages returns the posts so far.
func (c *Channel) Messages() []Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.messages)
}

// Await returns the first post that has a text, once there is one.
func (c *Channel) Await(text string) (found Message) {
	c.t.Helper()
	testbed.Eventually(c.t, "a post with "+text, func() bool {
		all := c.Messages()
		i := slices.IndexFunc(all, func(m Message) bool { return strings.Contains(m.Text(), text) })
		if i >= 0 {
			found = all[i]
		}
		return i >= 0
	})
	return found
}

// Delete removes a post, as a moderator would.
func (c *Channel) Delete(index int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.messages[index].Deleted = true
}

// Limited returns how many requests were over the rate limit.
func (c *Channel) Limited() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.limited
}

func (c *Channel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	status, answer := c.serve(w.Header(), r)
	w.Header().Set("Content-Type", "application/json")
	if w.WriteHeader(status); answer != nil {
		_ = json.NewEncoder(w).Encode(answer) // the caller has gone
	}
}

func (c *Channel) serve(header http.Header, r *http.Request) (status int, answer map[string]any) {
	rest, known := strings.CutPrefix(r.URL.Path, Path)
	if !known {
		return http.StatusUnauthorized, map[string]any{"message": "Invalid Webhook Token", "code": 50027}
	}
	if !time.Now().Before(c.reset) {
		c.reset, c.used = time.Now().Add(bucketTime), 0
	}
	c.used++
	left := time.Until(c.reset).Seconds()
	header.Set("X-RateLimit-Remaining", strconv.Itoa(max(bucketSize-c.used, 0)))
	header.Set("X-RateLimit-Reset-After", fmt.Sprint(left))
	if c.used > bucketSize {
		c.limited++
		return http.StatusTooManyRequests, map[string]any{"message": "You are being rate limited.", "retry_after": left}
	}
	var m Message
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := errors.Join(decoder.Decode(&m), m.Check()); err != nil || r.Header.Get("Content-Type") != "application/json" {
		c.t.Errorf("Discord would not take this, or not safely: %v\n%+v", err, m)
		return http.StatusBadRequest, map[string]any{"message": "Invalid Form Body", "code": 50035}
	}

	id, _ := strconv.Atoi(strings.TrimPrefix(rest, "/messages/")) // 0 is no message's
	switch {
	case r.Method == http.MethodPost && rest == "":
		if c.messages = append(c.messages, m); r.URL.Query().Get("wait") != "true" {
			return http.StatusNoContent, nil
		}
		id = len(c.messages)
	case r.Method == http.MethodPatch && id > 0 && id <= len(c.messages) && !c.messages[id-1].Deleted:
		m.Edits = c.messages[id-1].Edits + 1
		c.messages[id-1] = m
	default:
		return http.StatusNotFound, map[string]any{"message": "Unknown Message", "code": 10008}
	}
	return http.StatusOK, map[string]any{"id": strconv.Itoa(id)}
}
