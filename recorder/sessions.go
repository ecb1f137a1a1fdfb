package recorder

import (
	"slices"
	"sync"

	"github.com/q3mvd/mvd/catalog"
)

// sessions are those of this node, by server id.
type sessions struct {
	mu       sync.Mutex
	byServer map[string][]*session
}

// get returns a log's session, which is not loaded yet if it is new.
func (all *sessions) get(r *Recorder, id logID) *session {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, s := range all.byServer[id.server] {
		if s.id == id {
			return s
		}
	}
	if all.byServer == nil {
		all.byServer = map[string][]*session{}
	}
	s := &session{recorder: r, id: id, logger: r.logger.With("server", id.server, "run", id.run)}
	all.byServer[id.server] = append(all.byServer[id.server], s)
	return s
}

func (all *sessions) remove(s *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	rest := slices.DeleteFunc(all.byServer[s.id.server], func(other *session) bool { return other == s })
	if all.byServer[s.id.server] = rest; len(rest) == 0 {
		delete(all.byServer, s.id.server)
	}
}

func (all *sessions) of(serverID string) []*session {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.Clone(all.byServer[serverID])
}

func (all *sessions) all() (list []*session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, some := range all.byServer {
		list = append(list, some...)
	}
	return list
}

// notify tells the sessions that a notice concerns to read the catalog again.
func (all *sessions) notify(n catalog.Notice) {
	var concerned []*session
	switch n.Topic {
	case catalog.TopicServer:
		concerned = all.of(n.Key)
	case catalog.TopicAll:
		concerned = all.all()
	default:
	}
	for _, s := range concerned {
		s.stale.Store(true)
		if l := s.status.view().link; l != nil {
			l.nudge()
		}
	}
}
