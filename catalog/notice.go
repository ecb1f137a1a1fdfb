package catalog

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Topic is a kind of change.
type Topic string

const (
	// TopicServer says that the matches or the streams of server Key changed.
	TopicServer Topic = "server"
	// TopicEvent says that there are new events.
	TopicEvent Topic = "event"
	// TopicJob says that a job of kind Key is due.
	TopicJob Topic = "job"
	// TopicToken says that a token was made or revoked, or a link revoked.
	TopicToken Topic = "token"
	// TopicAll says that notices may have been missed: anything may have changed.
	TopicAll Topic = "all"
)

// Notice is a hint, from any node, to read the catalog again. It can come twice.
type Notice struct {
	Topic Topic
	Key   string
}

// Notify sends a notice when the transaction commits.
func (tx *Tx) Notify(topic Topic, key string) {
	if n := (Notice{topic, key}); !slices.Contains(tx.notices, n) {
		tx.notices = append(tx.notices, n)
	}
}

// Subscribe calls fn for every notice until cancel is called. fn must not block.
func (c *Catalog) Subscribe(fn func(Notice)) (cancel func()) {
	h := &c.notices
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.subscribers == nil {
		h.subscribers = map[*func(Notice)]struct{}{}
	}
	h.subscribers[&fn] = struct{}{}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.subscribers, &fn)
	}
}

// Signal returns a channel that becomes ready after a notice with this topic
// and key. Notices that come while it is ready are merged.
func (c *Catalog) Signal(topic Topic, key string) (ready <-chan struct{}, cancel func()) {
	signal := make(chan struct{}, 1)
	return signal, c.Subscribe(func(n Notice) {
		if n == (Notice{topic, key}) || n.Topic == TopicAll {
			select {
			case signal <- struct{}{}:
			default:
			}
		}
	})
}

type hub struct {
	mu          sync.RWMutex
	subscribers map[*func(Notice)]struct{}
	encoded     atomic.Uint64
}

func (h *hub) send(n Notice) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for fn := range h.subscribers {
		(*fn)(n)
	}
}

// encode returns a payload that no other notice has: "NODE.NUMBER TOPIC KEY".
func (c *Catalog) encode(n Notice) string {
	return fmt.Sprintf("%s.%d %s %s", c.id, c.notices.encoded.Add(1), n.Topic, n.Key)
}

// receive delivers another node's notice. This node's own went out at their commit.
func (c *Catalog) receive(payload string) {
	if parts := strings.SplitN(payload, " ", 3); len(parts) == 3 && !strings.HasPrefix(parts[0], c.id) {
		c.notices.send(Notice{Topic(parts[1]), parts[2]})
	}
}
