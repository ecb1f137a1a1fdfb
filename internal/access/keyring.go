package access

import (
	"context"
	"crypto/subtle"
	"errors"
	"sync"
	"time"

	"github.com/q3mvd/mvd/catalog"
)

// The reasons for refusing a caller.
var (
	ErrMissing = errors.New("a token is needed")
	ErrUnknown = errors.New("the token is not known")
	ErrRevoked = errors.New("the token has been revoked")
)

// poll is how often the tokens are read again. Another process that changes them in SQLite sends no notice.
const poll = 3 * time.Second

// Grant is a token in force.
type Grant struct {
	catalog.Token

	valid context.Context
	end   context.CancelCauseFunc
}

func newGrant(t catalog.Token) *Grant {
	valid, end := context.WithCancelCause(context.Background())
	return &Grant{Token: t, valid: valid, end: end}
}

// Err returns nil while the grant is in force, and then why it ended.
func (g *Grant) Err() error { return context.Cause(g.valid) }

// OnEnd calls fn with the reason when the grant ends, unless stop is called first.
func (g *Grant) OnEnd(fn func(error)) (stop func() bool) {
	return context.AfterFunc(g.valid, func() { fn(g.Err()) })
}

// Keyring checks secrets against a copy of the catalog's tokens, so game servers
// can connect while the database is away.
type Keyring struct {
	catalog *catalog.Catalog
	// open makes everyone an admin. It ends for good at the first token.
	open *Grant

	mu     sync.RWMutex
	grants map[string]*Grant
}

// LoadKeyring reads the catalog's tokens.
func LoadKeyring(ctx context.Context, cat *catalog.Catalog) (*Keyring, error) {
	k := &Keyring{catalog: cat, open: newGrant(catalog.Token{Role: catalog.RoleAdmin}), grants: map[string]*Grant{}}
	return k, k.reload(ctx)
}

// Open reports whether no token has ever been made.
func (k *Keyring) Open() bool { return k.open.Err() == nil }

// OpenGrant returns the grant that everyone has until the first token is made.
func (k *Keyring) OpenGrant() *Grant { return k.open }

// Check returns the grant of a secret, which may be empty. While the keyring is
// open, that is an admin's with no id. A token that the copy lacks costs a
// query, which mayQuery can refuse.
func (k *Keyring) Check(ctx context.Context, secret string, mayQuery func() error) (*Grant, error) {
	g, err := k.find(ctx, idOf(secret), mayQuery)
	switch {
	case k.Open():
		return k.open, nil
	case secret == "":
		return nil, ErrMissing
	case err != nil:
		return nil, err
	case subtle.ConstantTimeCompare([]byte(hash(secret)), []byte(g.Hash)) == 0:
		return nil, ErrUnknown
	case g.Err() != nil:
		return nil, g.Err()
	}
	return g, nil
}

// Find returns the grant of the token with this id, which may have ended.
func (k *Keyring) Find(ctx context.Context, id string) (*Grant, error) {
	return k.find(ctx, id, func() error { return nil })
}

func (k *Keyring) find(ctx context.Context, id string, mayQuery func() error) (*Grant, error) {
	if id == "" {
		return nil, ErrUnknown
	}
	k.mu.RLock()
	g := k.grants[id]
	k.mu.RUnlock()
	if g != nil {
		return g, nil
	}
	if err := mayQuery(); err != nil {
		return nil, err
	}
	// Another node may have made it a moment ago.
	t, err := k.catalog.Token(ctx, id)
	if errors.Is(err, catalog.ErrNotFound) {
		return nil, ErrUnknown
	} else if err != nil {
		return nil, err
	}
	return k.Note(t), nil
}

// Note puts a new or revoked token into effect at once. Nothing undoes a
// revocation, so the order of notes does not matter.
func (k *Keyring) Note(t *catalog.Token) *Grant {
	k.open.end(ErrMissing)
	k.mu.Lock()
	defer k.mu.Unlock()
	g := k.grants[t.ID]
	if g == nil {
		g = newGrant(*t)
		k.grants[t.ID] = g
	}
	if !t.RevokeTime.IsZero() {
		g.end(ErrRevoked)
	}
	return g
}

// Run follows the catalog until ctx ends.
func (k *Keyring) Run(ctx context.Context) error {
	changed, cancel := k.catalog.Signal(catalog.TopicToken, "")
	defer cancel()
	for {
		_ = k.reload(ctx) // the copy serves until the database is back, and calls report the outage
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		case <-time.After(poll):
		}
	}
}

func (k *Keyring) reload(ctx context.Context) error {
	tokens, err := k.catalog.Tokens(ctx)
	if err != nil {
		return err
	}
	for _, t := range tokens {
		k.Note(t)
	}
	return nil
}
