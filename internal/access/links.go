package access

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/q3mvd/mvd/catalog"
)

// The reasons for refusing a link to a match.
var (
	ErrLinkUnknown = errors.New("the link is not one that this service knows: check that all of it was copied")
	ErrLinkRevoked = errors.New("the link has been revoked")
)

// An issuer names the access that a link or a ticket was made with, and ends with. It is one of these, or the
// id of a token, or what [Grant.Issuer] returns for a link.
const (
	// NoIssuer marks what the service itself made, or the public.
	NoIssuer = "-"
	// OpenIssuer marks what was made while there were no tokens. The first token ends it.
	OpenIssuer = "open"

	linkIssuer = "link:"
)

const (
	// maxLinks is how many links one issuer can make to one match.
	maxLinks = 100
	// linksLock serialises changes to links. No server's id can equal it.
	linksLock = "\tlinks"
)

// CreateLink stores a link to a match. If one that is just like it has not been revoked, it returns that.
func CreateLink(ctx context.Context, cat *catalog.Catalog, want catalog.Link) (made *catalog.Link, err error) {
	if err := errors.Join(checkName("link name", want.Name), checkDelay(want.Delay)); err != nil {
		return nil, err
	}
	err = cat.Update(ctx, linksLock, func(tx *catalog.Tx) error {
		own, err := tx.LinksTo(ctx, want.MatchKey)
		if err != nil {
			return err
		}
		own = slices.DeleteFunc(own, func(l *catalog.Link) bool { return l.Issuer != want.Issuer })
		for _, l := range own {
			if l.RevokeTime.IsZero() && l.Overlay == want.Overlay && l.Name == want.Name && reflect.DeepEqual(l.Delay, want.Delay) {
				made = l
				return nil
			}
		}
		if len(own) >= maxLinks {
			return fmt.Errorf("%w link: one token can make %d links to a match", catalog.ErrInvalid, maxLinks)
		}
		want.ID, want.CreateTime, made = newID(), catalog.Now(), &want
		return tx.PutLink(ctx, made)
	})
	return made, err
}

// RevokeLink ends a link: at once on this node, and soon on the others. It can be repeated.
func (k *Keyring) RevokeLink(ctx context.Context, id string) (l *catalog.Link, err error) {
	err = k.catalog.Update(ctx, linksLock, func(tx *catalog.Tx) error {
		if l, err = tx.LinkByID(ctx, id); err != nil || !l.RevokeTime.IsZero() {
			return err
		}
		l.RevokeTime = catalog.Now()
		return tx.PutLink(ctx, l)
	})
	if err == nil {
		k.endLinks(id)
	}
	return l, err
}

// LinkSecret returns the text that stands for a link in a URL: its id and a signature.
func (k *Keyring) LinkSecret(id string) string {
	const signatureBytes = 16
	mac := hmac.New(sha256.New, k.linkKey)
	mac.Write([]byte(linkIssuer + id))
	return id + "-" + hex.EncodeToString(mac.Sum(nil)[:signatureBytes])
}

// CheckLink returns the grant of a link's secret. A forged one costs no query.
func (k *Keyring) CheckLink(ctx context.Context, secret string) (*Grant, error) {
	id := secret[:min(len(secret), idLength)]
	if !hmac.Equal([]byte(secret), []byte(k.LinkSecret(id))) {
		return nil, ErrLinkUnknown
	}
	g, err := k.findLink(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case g.Err() != nil:
		return nil, ErrLinkRevoked
	}
	return g, nil
}

// findLink returns a link's grant, which may have ended.
func (k *Keyring) findLink(ctx context.Context, id string) (*Grant, error) {
	k.mu.RLock()
	g := k.links[id]
	k.mu.RUnlock()
	if g != nil {
		return g, nil
	}
	l, err := k.catalog.LinkByID(ctx, id)
	if errors.Is(err, catalog.ErrNotFound) {
		return nil, ErrLinkUnknown
	} else if err != nil {
		return nil, err
	}
	issuer, err := k.Issuer(ctx, l.Issuer)
	if err != nil {
		return nil, err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if g = k.links[id]; g == nil {
		g = newGrant(catalog.Token{Role: catalog.RoleReader, Delay: l.Delay}, issuer)
		g.Link, k.links[id] = l, g
	}
	if !l.RevokeTime.IsZero() {
		g.end(ErrLinkRevoked)
	}
	return g, nil
}

func (k *Keyring) endLinks(ids ...string) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	for _, id := range ids {
		if g := k.links[id]; g != nil {
			g.end(ErrLinkRevoked)
		}
	}
}
