package notify

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
)

// Config says where events go.
type Config struct {
	// URLs are the plain webhooks, which have no name and no filter.
	URLs []*url.URL
	// Secret is "whsec_" and a key in base64. It signs for every receiver that has none of its own.
	Secret    string
	Receivers []Receiver
	// LiveDelay says when a match becomes public.
	LiveDelay time.Duration
}

// Receiver is a webhook or a Discord channel.
type Receiver struct {
	// Name owns the receiver's queue. Only a Discord channel can do without one.
	Name    string
	URL     *url.URL
	Discord bool
	Secret  string
	// Events are the types that a webhook wants. With none it gets the usual ones.
	Events []string
	// Labels are all needed. Each is "key=value", or "key" for any value.
	Labels []string
	// MinLength leaves out matches that turn out shorter. One that is still running is not left out.
	MinLength time.Duration
}

// eventTypes has what a webhook can ask for.
var eventTypes = map[string]catalog.EventType{
	"match.started": catalog.EventStarted, "match.stored": catalog.EventStored, "match.failed": catalog.EventFailed,
	"match.cancelled": catalog.EventCancelled, "match.public": catalog.EventPublic, "match.updated": catalog.EventUpdated,
	"match.deleted": catalog.EventDeleted, gameEnded: catalog.EventGame,
}

const gameEnded = "game.ended"

var usualEvents = []catalog.EventType{catalog.EventStarted, catalog.EventStored, catalog.EventFailed, catalog.EventCancelled}

// Check says what is wrong with a receiver that has a name.
func (r *Receiver) Check() error {
	switch err := match.CheckID("name", r.Name); {
	case r.Name == "":
		return errors.New("it needs a name")
	case err != nil:
		return err
	case r.URL == nil:
		return fmt.Errorf(`%q needs "url" or "discord"`, r.Name)
	case r.Discord && (r.Secret != "" || len(r.Events) > 0):
		return fmt.Errorf("%q is a Discord channel, which gets only results, and takes neither secret nor events", r.Name)
	}
	for _, event := range r.Events {
		if eventTypes[event] == "" {
			return fmt.Errorf("%q: event %.40q is not one of %s", r.Name, event, strings.Join(slices.Sorted(maps.Keys(eventTypes)), ", "))
		}
	}
	for _, label := range r.Labels {
		key, value, _ := strings.Cut(label, "=")
		if err := match.CheckLabels(map[string]string{key: value}); err != nil {
			return fmt.Errorf("%q: %w", r.Name, err)
		}
	}
	return nil
}

// Check says what is wrong with the receivers taken together.
func (c *Config) Check() error {
	if len(c.URLs) > 0 && c.Secret == "" {
		return fmt.Errorf("webhook needs webhook-secret: %w", CheckSecret(""))
	}
	taken := map[string]bool{}
	for _, r := range c.Receivers {
		switch {
		case taken[r.queue()] && r.Name == "":
			return errors.New("discord has one channel twice")
		case taken[r.queue()]:
			return fmt.Errorf("two receivers have the name %q", r.Name)
		case !r.Discord && r.Secret == "" && c.Secret == "":
			return fmt.Errorf("receiver %q needs a secret, or webhook-secret: %w", r.Name, CheckSecret(""))
		}
		taken[r.queue()] = true
	}
	return nil
}

// CheckSecret refuses a secret that receivers' libraries cannot read, or that could be guessed.
func CheckSecret(secret string) error {
	const shortest = len("whsec_") + 32 // 24 bytes
	if _, err := standardwebhooks.NewWebhook(secret); err != nil || len(secret) < shortest {
		return errors.New(`it must be "whsec_" and 24 or more bytes in base64: make one with echo "whsec_$(openssl rand -base64 32)"`)
	}
	return nil
}

// HasDiscord reports whether results are posted anywhere.
func (c *Config) HasDiscord() bool {
	return slices.ContainsFunc(c.Receivers, func(r Receiver) bool { return r.Discord })
}

// WantsGames reports whether anything has to emit [catalog.EventGame].
func (c *Config) WantsGames() bool { return c.wants(catalog.EventGame) }

func (c *Config) wants(event catalog.EventType) bool {
	return slices.ContainsFunc(c.Receivers, func(r Receiver) bool { return r.wants(event) })
}

func (r *Receiver) wants(event catalog.EventType) bool {
	if len(r.Events) == 0 {
		return slices.Contains(usualEvents, event)
	}
	return slices.ContainsFunc(r.Events, func(name string) bool { return eventTypes[name] == event })
}

// selects reports whether a match passes the receiver's filters.
func (r *Receiver) selects(m *match.Match) bool {
	for _, label := range r.Labels {
		key, want, exact := strings.Cut(label, "=")
		if value, has := m.Labels[key]; !has || exact && value != want {
			return false
		}
	}
	return !m.State.Final() || lengthOf(m) >= r.MinLength
}

// lengthOf returns how much was recorded of a final match and its other parts. If nothing was, it goes by the time of day.
func lengthOf(m *match.Match) time.Duration {
	length := m.Duration()
	for _, part := range m.OtherParts {
		length += (&match.Match{Recordings: part.Recordings}).Duration()
	}
	if length == 0 {
		return max(m.EndTime.Sub(m.StartTime), 0)
	}
	return length
}
