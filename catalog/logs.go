package catalog

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/match"
)

// Log is how far the recorder has come in the log of one run of a game server.
// It changes at starts, stops and map changes, never for a frame.
type Log struct {
	ServerID string `json:"serverId"`
	RunID    string `json:"runId"`
	// FirstSeen orders a server's runs.
	FirstSeen time.Time `json:"firstSeen"`
	// Holder names the log's owner: the one recorder session that may change it. Each session has a new name.
	Holder string `json:"holder,omitempty"`
	// Handled is the last entry whose effects are all in the catalog and the spool. The open recording's spool
	// can have later frames.
	Handled uint64 `json:"handled,omitempty"`
	// Captured is the capture time of that entry.
	Captured time.Time `json:"captured,omitzero"`
	// Horizon is the capture time up to which the log is complete: it has no more frames for a bot's claim
	// that ended by then.
	Horizon time.Time `json:"horizon,omitzero"`
	// MatchKey names the match that the log is in.
	MatchKey string `json:"matchKey,omitempty"`
	// Recording is the number of its open recording, or 0, and GameState the
	// sequence number of the entry that began that recording's map.
	Recording int    `json:"recording,omitempty"`
	GameState uint64 `json:"gameState,omitempty"`
	// Unlisted describes the open recording until it has frames, and its match lists it.
	Unlisted *Recording `json:"unlisted,omitempty"`
	// Spooled is the entry with the last frame that the recording is known to have.
	Spooled uint64 `json:"spooled,omitempty"`
	// Gap is a loss that the next frame has to declare. Counted is the last entry whose lost frames have been
	// added to it.
	Gap     *demo.Gap `json:"gap,omitempty"`
	Counted uint64    `json:"counted,omitempty"`
	// Automatic is set while the server wants all of this map recorded.
	Automatic *match.Start `json:"automatic,omitempty"`
	// LastStart is the sequence number of the last Start that was handled.
	LastStart uint64 `json:"lastStart,omitempty"`
	// Missed is a start that was handled before the catalog was lost or restored, and must be handled again.
	Missed *match.Start `json:"missed,omitempty"`
	// Waiting is a start that has no room yet.
	Waiting *match.WaitingStart `json:"waiting,omitempty"`
	// HadHumans says that people have played, so that bots alone count as idle.
	HadHumans bool `json:"hadHumans,omitempty"`
	// Behind says that the catalog was restored. Entries that it has not seen were stored before, and are not
	// lost.
	Behind bool `json:"behind,omitempty"`
	// Dormant is how schema 1 said that this map's automatic match ended for being idle.
	Dormant bool `json:"dormant,omitempty"`
	// Finished says that the recorder no longer waits for this log. The game server may still come back with
	// more.
	Finished bool `json:"finished,omitempty"`
}

// Log returns one log.
func (q Queries) Log(ctx context.Context, serverID, runID string) (*Log, error) {
	return doc[Log](ctx, q, "run "+runID, `SELECT doc FROM logs WHERE server_id = ? AND run_id = ?`, serverID, runID)
}

// OpenLogs returns a server's logs that are not finished.
func (q Queries) OpenLogs(ctx context.Context, serverID string) ([]*Log, error) {
	return docs[Log](ctx, q, `SELECT doc FROM logs WHERE finished = 0 AND server_id = ?`, serverID)
}

// AllOpenLogs returns every server's logs that are not finished.
func (q Queries) AllOpenLogs(ctx context.Context) ([]*Log, error) {
	return docs[Log](ctx, q, `SELECT doc FROM logs WHERE finished = 0`)
}

// PutLog adds or replaces a log.
func (tx *Tx) PutLog(ctx context.Context, l *Log) error {
	finished := 0
	if l.Finished {
		finished = 1
	}
	_, err := tx.put(ctx, l, `INSERT INTO logs (doc, server_id, run_id, finished, seen_time) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (server_id, run_id) DO UPDATE SET doc = excluded.doc, finished = excluded.finished, seen_time = excluded.seen_time`,
		l.ServerID, l.RunID, finished, Now().UnixMicro())
	return err
}

// ReleaseLog closes a log's recording, and leaves the log with no owner. It is for a restored catalog, whose
// copy of the log is out of date.
func (tx *Tx) ReleaseLog(ctx context.Context, l *Log) error {
	m, err := tx.MatchByKey(ctx, l.MatchKey)
	if err == nil {
		err = tx.CloseRecording(ctx, m, l.Recording)
	}
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	l.Holder, l.Recording, l.Unlisted, l.Spooled, l.Gap, l.Behind = rand.Text(), 0, nil, 0, nil, true
	tx.Notify(TopicServer, l.ServerID)
	return tx.PutLog(ctx, l)
}

// CloseRecording queues a match's recording for the store, if it is listed as open.
func (tx *Tx) CloseRecording(ctx context.Context, m *Match, number int) error {
	listed := m.Recording(number)
	if listed == nil || !listed.Open {
		return nil
	}
	listed.Open = false
	if err := tx.Save(ctx, m); err != nil {
		return err
	}
	return tx.Enqueue(ctx, JobFinalize, m.Key, Now())
}

// Server is what was last saved about a game server's stream.
type Server struct {
	ID       string    `json:"id"`
	RunID    string    `json:"runId"`
	Client   string    `json:"client,omitempty"`
	LastSeen time.Time `json:"lastSeen"`

	// MatchID is not kept: it is filled in from [Queries.Stoppable].
	MatchID string `json:"matchId,omitempty"`

	// The other fields are filled only in a node's report.

	Node       string    `json:"node,omitempty"`
	Map        string    `json:"map,omitempty"`
	Players    []Player  `json:"players,omitempty"`
	LastFrame  time.Time `json:"lastFrame,omitzero"`
	Backlog    uint64    `json:"backlog,omitempty"`
	LostFrames uint64    `json:"lostFrames,omitempty"`
}

// Connected reports whether a node has the server's stream.
func (s *Server) Connected() bool { return s.Node != "" }

// Server returns one server.
func (q Queries) Server(ctx context.Context, id string) (*Server, error) {
	return doc[Server](ctx, q, fmt.Sprintf("server %q", id), `SELECT doc FROM servers WHERE id = ?`, id)
}

// Servers returns all servers, by id.
func (q Queries) Servers(ctx context.Context) ([]*Server, error) {
	return docs[Server](ctx, q, `SELECT doc FROM servers ORDER BY id`)
}

// PutServer adds or replaces a server.
func (tx *Tx) PutServer(ctx context.Context, s *Server) error {
	_, err := tx.put(ctx, s, `INSERT INTO servers (doc, id) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET doc = excluded.doc`, s.ID)
	return err
}

// Report is what a node tells the others every few seconds. It is the node's
// lease on the logs that it lists.
type Report struct {
	Servers []*Server `json:"servers,omitempty"`
	// Holders names the sessions that have a stream on this node, as [Log.Holder] does.
	Holders []string `json:"holders,omitempty"`
}

// PutReport replaces this node's report.
func (c *Catalog) PutReport(ctx context.Context, r Report) error {
	return c.Update(ctx, "\t"+c.id, func(tx *Tx) error {
		_, err := tx.put(ctx, r, `INSERT INTO nodes (doc, id, seen_time) VALUES (?, ?, ?)
			ON CONFLICT (id) DO UPDATE SET doc = excluded.doc, seen_time = excluded.seen_time`, c.id, Now().UnixMicro())
		return err
	})
}

// Reports returns what the other nodes have reported since a time.
func (c *Catalog) Reports(ctx context.Context, since time.Time) ([]*Report, error) {
	return docs[Report](ctx, c.Queries, `SELECT doc FROM nodes WHERE seen_time >= ? AND id <> ?`, since.UnixMicro(), c.id)
}
