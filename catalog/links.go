package catalog

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// Link opens one match for whoever has it. Its secret is not kept, since it is a signature of the id.
type Link struct {
	ID       string `json:"id"`
	MatchID  string `json:"matchId"`
	MatchKey string `json:"matchKey"`
	// Overlay says that it opens only the overlay, and not the page.
	Overlay bool `json:"overlay,omitempty"`
	// Delay replaces the live delay, if it is set.
	Delay *time.Duration `json:"delay,omitempty"`
	Name  string         `json:"name,omitempty"`
	// Issuer names the access that the link ends with.
	Issuer     string    `json:"issuer"`
	CreateTime time.Time `json:"createTime"`
	RevokeTime time.Time `json:"revokeTime,omitzero"`
}

// LinkByID returns the link with this id.
func (q Queries) LinkByID(ctx context.Context, id string) (*Link, error) {
	if err := CheckID("link id", id); err != nil {
		return nil, err
	}
	return doc[Link](ctx, q, fmt.Sprintf("link %q", id), `SELECT doc FROM links WHERE id = ?`, id)
}

// LinksTo returns a match's links, oldest first.
func (q Queries) LinksTo(ctx context.Context, matchKey string) ([]*Link, error) {
	links, err := docs[Link](ctx, q, `SELECT doc FROM links WHERE match_key = ? ORDER BY id`, matchKey)
	slices.SortStableFunc(links, func(a, b *Link) int { return a.CreateTime.Compare(b.CreateTime) })
	return links, err
}

// RevokedLinks returns the ids of all links that have been revoked.
func (q Queries) RevokedLinks(ctx context.Context) ([]string, error) {
	return q.texts(ctx, `SELECT id FROM links WHERE revoked = 1`)
}

// PutLink adds or replaces a link. It tells every node of a revocation.
func (tx *Tx) PutLink(ctx context.Context, l *Link) error {
	revoked := 0
	if !l.RevokeTime.IsZero() {
		revoked = 1
		tx.Notify(TopicToken, "")
	}
	_, err := tx.put(ctx, l, `INSERT INTO links (doc, id, match_key, revoked) VALUES (?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET doc = excluded.doc, revoked = excluded.revoked`, l.ID, l.MatchKey, revoked)
	return err
}
