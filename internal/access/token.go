// Package access says who a caller is, and what they may see. It makes, checks
// and revokes tokens, gives each caller one [View], and seals cookies and links.
//
// A token's secret is shown once and only its SHA-256 is kept. It has 128 random bits
// or more, so a slow hash would add nothing.
package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/q3mvd/mvd/catalog"
)

// A secret is "mvd_ID_RANDOM". The prefix lets scanners spot a leaked one, and
// the id says which token to revoke.
const (
	prefix   = "mvd"
	idLength = 12
)

// lock serialises changes to tokens. No server's id can equal it.
const lock = "\ttokens"

// CreateToken stores a new token and returns its secret. The first must be an
// admin's, since it closes the service to everyone else.
func CreateToken(ctx context.Context, cat *catalog.Catalog, name string, role catalog.Role, serverID string) (*catalog.Token, string, error) {
	if err := check(name, role, serverID); err != nil {
		return nil, "", err
	}
	id := strings.ToLower(rand.Text()[:idLength])
	secret := prefix + "_" + id + "_" + rand.Text()
	t := &catalog.Token{ID: id, Hash: hash(secret), Name: name, Role: role, ServerID: serverID, CreateTime: catalog.Now()}
	err := cat.Update(ctx, lock, func(tx *catalog.Tx) error {
		if role != catalog.RoleAdmin {
			if others, err := tx.Tokens(ctx); err != nil {
				return err
			} else if len(others) == 0 {
				return fmt.Errorf("%w role %q: the first token must be an admin's", catalog.ErrInvalid, role)
			}
		}
		return tx.PutToken(ctx, t)
	})
	if err != nil {
		return nil, "", err
	}
	return t, secret, nil
}

func check(name string, role catalog.Role, serverID string) error {
	if name != "" {
		if err := catalog.CheckID("token name", name); err != nil {
			return err
		}
	}
	switch role {
	case catalog.RoleServer:
		return catalog.CheckID("server id", serverID)
	case catalog.RoleBot, catalog.RoleReader, catalog.RoleAdmin:
		if serverID != "" {
			return fmt.Errorf("%w server id: only a token with the role server has one", catalog.ErrInvalid)
		}
		return nil
	}
	return fmt.Errorf("%w role %q: it must be server, bot, reader or admin", catalog.ErrInvalid, role)
}

// RevokeToken ends a token's access on every node. It can be repeated.
func RevokeToken(ctx context.Context, cat *catalog.Catalog, id string) (t *catalog.Token, err error) {
	if strings.HasPrefix(id, prefix+"_") {
		id = idOf(id) // a secret given by mistake must not be quoted in an error
	}
	err = cat.Update(ctx, lock, func(tx *catalog.Tx) error {
		if t, err = tx.Token(ctx, id); err != nil || !t.RevokeTime.IsZero() {
			return err
		}
		t.RevokeTime = catalog.Now()
		return tx.PutToken(ctx, t)
	})
	return t, err
}

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// idOf returns the id in a secret, or "" if it does not have a secret's form.
func idOf(secret string) string {
	parts := strings.SplitN(secret, "_", 3)
	if len(parts) != 3 || parts[0] != prefix || len(parts[1]) != idLength || catalog.CheckID("id", parts[1]) != nil {
		return ""
	}
	return parts[1]
}
