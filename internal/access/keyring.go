package access

import (
	"context"
	"crypto/subtle"
	"errors"
	"strings"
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

// Grant is a token or a link in force.
type Grant struct {
	catalog.Token
	// Link is set for a guest of one match, whose token is then a reader's with no id.
	Link *catalog.Link

	valid context.Context
	end   context.CancelCauseFunc
}

// newGrant returns a grant that also ends with its issuer, which may be nil.
func newGrant(t catalog.Token, issuer *Grant) *Grant {
	within := context.Background()
	if issuer != nil {
		within = issuer.valid
	}
	valid, end := context.WithCancelCause(within)
	return &Grant{Token: t, valid: valid, end: end}
}

// Issuer returns the name by which [Keyring.Issuer] finds the grant again. It may be called on nil.
func (g *Grant) Issuer() string {
	switch {
	case g == nil:
		return NoIssuer
	case g.Link != nil:
		return linkIssuer + g.Link.ID
	case g.ID == "":
		return OpenIssuer
	}
	return g.ID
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
	open    *Grant
	linkKey []byte

	mu     sync.RWMutex
	grants map[string]*Grant
	links  map[string]*Grant // those that have been used on this node
}

// LoadKeyring reads the catalog's tokens.
func LoadKeyring(ctx context.Context, cat *catalog.Catalog) (*Keyring, error) {
	key, err := cat.Secret(ctx, "links")
	if err != nil {
		return nil, err
	}
	k := &Keyring{
		catalog: cat, open: newGrant(catalog.Token{Role: catalog.RoleAdmin}, nil), linkKey: []byte(key),
		grants: map[string]*Grant{}, links: map[string]*Grant{},
	}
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

// Issuer returns the grant that an issuer's name stands for, which may have ended. For [NoIssuer] it is nil.
func (k *Keyring) Issuer(ctx context.Context, name string) (*Grant, error) {
	switch id, isLink := strings.CutPrefix(name, linkIssuer); {
	case name == NoIssuer:
		return nil, nil
	case name == OpenIssuer:
		return k.open, nil
	case isLink:
		return k.findLink(ctx, id)
	}
	return k.find(ctx, name, func() error { return nil })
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
		g = newGrant(*t, nil)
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
	revoked, err := k.catalog.RevokedLinks(ctx)
	k.endLinks(revoked...)
	return err
}
