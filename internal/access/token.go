// Package access says who a caller is, and what they may see. It makes, checks
// and revokes tokens and links to one match, gives each caller one [View], and seals
// cookies, tickets and download links.
//
// A token's secret is shown once and only its SHA-256 is kept. It has 128 random bits
// or more, so a slow hash would add nothing.
package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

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

// MaxDelay is the longest delay that a token or a link can have.
const MaxDelay = 24 * time.Hour

// CreateToken stores a token with the name, role, server and delay of want, and returns its secret. The first
// must be an admin's, since it closes the service to everyone else.
func CreateToken(ctx context.Context, cat *catalog.Catalog, want catalog.Token) (*catalog.Token, string, error) {
	t := &want
	if err := check(t); err != nil {
		return nil, "", err
	}
	t.ID, t.CreateTime = newID(), catalog.Now()
	secret := prefix + "_" + t.ID + "_" + rand.Text()
	t.Hash = hash(secret)
	err := cat.Update(ctx, lock, func(tx *catalog.Tx) error {
		if t.Role != catalog.RoleAdmin {
			if others, err := tx.Tokens(ctx); err != nil {
				return err
			} else if len(others) == 0 {
				return fmt.Errorf("%w role %q: the first token must be an admin's", catalog.ErrInvalid, t.Role)
			}
		}
		return tx.PutToken(ctx, t)
	})
	if err != nil {
		return nil, "", err
	}
	return t, secret, nil
}

func newID() string { return strings.ToLower(rand.Text()[:idLength]) }

func check(t *catalog.Token) error {
	if err := errors.Join(checkName("token name", t.Name), checkDelay(t.Delay)); err != nil {
		return err
	}
	if t.Delay != nil && t.Role != catalog.RoleReader {
		return fmt.Errorf("%w delay: only a token with the role reader has one", catalog.ErrInvalid)
	}
	switch t.Role {
	case catalog.RoleServer:
		return catalog.CheckID("server id", t.ServerID)
	case catalog.RoleBot, catalog.RoleReader, catalog.RoleReferee, catalog.RoleAdmin:
		if t.ServerID != "" {
			return fmt.Errorf("%w server id: only a token with the role server has one", catalog.ErrInvalid)
		}
		return nil
	}
	return fmt.Errorf("%w role %q: it must be server, bot, reader, referee or admin", catalog.ErrInvalid, t.Role)
}

func checkName(what, name string) error {
	if name == "" {
		return nil
	}
	return catalog.CheckID(what, name)
}

func checkDelay(delay *time.Duration) error {
	if delay != nil && (*delay < 0 || *delay > MaxDelay) {
		return fmt.Errorf("%w delay %v: it must be from 0 to %v", catalog.ErrInvalid, *delay, MaxDelay)
	}
	return nil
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
