package replay

import (
	"slices"
	"sync"
)

const (
	maxRecent      = 256
	maxRecentBytes = 32 << 20
)

// Recent keeps the answers that were last asked for, so that a crowd which
// watches one replay costs little more than one viewer. The zero value is
// empty, and it is safe for concurrent use.
type Recent struct {
	mu      sync.Mutex
	answers []answer // the least recently used first
	bytes   int
}

type answer struct {
	key  string
	body []byte
}

// Get returns the answer with this key, which nobody may change, or nil.
func (r *Recent) Get(key string) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	body := r.remove(key)
	if body != nil {
		r.add(key, body)
	}
	return body
}

// Put keeps an answer, in place of the oldest ones if need be.
func (r *Recent) Put(key string, body []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.remove(key)
	for r.add(key, body); len(r.answers) > maxRecent || r.bytes > maxRecentBytes; {
		r.remove(r.answers[0].key)
	}
}

func (r *Recent) add(key string, body []byte) {
	r.answers, r.bytes = append(r.answers, answer{key, body}), r.bytes+len(body)
}

func (r *Recent) remove(key string) (body []byte) {
	if i := slices.IndexFunc(r.answers, func(a answer) bool { return a.key == key }); i >= 0 {
		body = r.answers[i].body
		r.answers, r.bytes = slices.Delete(r.answers, i, i+1), r.bytes-len(body)
	}
	return body
}
