package catalog

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// Role says what a token may do.
type Role string

// The roles. Each is its name in the API, in lower case.
const (
	RoleServer  Role = "server"
	RoleBot     Role = "bot"
	RoleReader  Role = "reader"
	RoleAdmin   Role = "admin"
	RoleReferee Role = "referee"
)

// Token is a credential. A revoked one is kept, so that a service that has had
// tokens never becomes open again.
type Token struct {
	ID         string    `json:"id"`
	Hash       string    `json:"hash"`
	Name       string    `json:"name,omitempty"`
	Role       Role      `json:"role"`
	ServerID   string    `json:"serverId,omitempty"`
	CreateTime time.Time `json:"createTime"`
	RevokeTime time.Time `json:"revokeTime,omitzero"`
	// Delay replaces the live delay for a reader, if it is set.
	Delay *time.Duration `json:"delay,omitempty"`
}

// Token returns the token with this id.
func (q Queries) Token(ctx context.Context, id string) (*Token, error) {
	if err := CheckID("token id", id); err != nil {
		return nil, err
	}
	return doc[Token](ctx, q, fmt.Sprintf("token %q", id), `SELECT doc FROM tokens WHERE id = ?`, id)
}

// Tokens returns all tokens, oldest first.
func (q Queries) Tokens(ctx context.Context) ([]*Token, error) {
	tokens, err := docs[Token](ctx, q, `SELECT doc FROM tokens ORDER BY id`)
	slices.SortStableFunc(tokens, func(a, b *Token) int { return a.CreateTime.Compare(b.CreateTime) })
	return tokens, err
}

// PutToken adds or replaces a token, and tells every node.
func (tx *Tx) PutToken(ctx context.Context, t *Token) error {
	tx.Notify(TopicToken, "")
	_, err := tx.put(ctx, t, `INSERT INTO tokens (doc, id, hash) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET doc = excluded.doc`, t.ID, t.Hash)
	return err
}
