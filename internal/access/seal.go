package access

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/q3mvd/mvd/catalog"
)

// The reasons why a [Sealer] refuses a text. Each is worded to follow "the link", "the cookie" or "the ticket".
var (
	ErrForged  = errors.New("is not one that this service made")
	ErrExpired = errors.New("has expired")
)

// Purpose keeps what was sealed for one use from passing for another.
type Purpose string

// The purposes. That of cookies is empty, so that cookies from the first release stay valid.
const (
	ForCookie Purpose = ""
	ForLink   Purpose = "link"
	ForTicket Purpose = "ticket"
)

const sealVersion = "1"

// Sealer makes the texts that the service hands out and later trusts: cookies, links and
// tickets. Each is a version, an expiry and some fields, encrypted and signed with a
// key that all nodes share. It is safe in a URL, a cookie and a game's console.
type Sealer struct{ cipher cipher.AEAD }

// NewSealer reads the key from the catalog, which makes it if need be.
func NewSealer(ctx context.Context, cat *catalog.Catalog) (*Sealer, error) {
	secret, err := cat.Secret(ctx, "sessions")
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256([]byte(secret))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	return &Sealer{gcm}, err
}

// Seal takes fields that have no spaces.
func (s *Sealer) Seal(purpose Purpose, expiry time.Time, fields ...string) string {
	plain := strings.Join(append([]string{sealVersion, strconv.FormatInt(expiry.Unix(), 10)}, fields...), " ")
	return base64.RawURLEncoding.EncodeToString(s.cipher.Seal(nil, nil, []byte(plain), []byte(purpose)))
}

// Open returns the fields of a text that was sealed with so many of them.
func (s *Sealer) Open(purpose Purpose, text string, count int) ([]string, error) {
	sealed, _ := base64.RawURLEncoding.DecodeString(text) // what is not base64 does not open
	plain, err := s.cipher.Open(nil, nil, sealed, []byte(purpose))
	fields := strings.Split(string(plain), " ")
	if err != nil || len(fields) != 2+count || fields[0] != sealVersion {
		return nil, ErrForged
	}
	return fields[2:], CheckExpiry(fields[1])
}

// CheckExpiry returns [ErrExpired] unless a time in Unix seconds is still to come.
func CheckExpiry(seconds string) error {
	if expiry, err := strconv.ParseInt(seconds, 10, 64); err != nil || time.Now().Unix() >= expiry {
		return ErrExpired
	}
	return nil
}
