package match

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

// Slug returns up to 40 of the letters and digits in text that mean the same on
// every file system and store, with a hyphen for whatever parts them.
func Slug(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	slug := strings.Join(words, "-")
	return strings.TrimSuffix(slug[:min(len(slug), 40)], "-")
}

// newKey makes a key that people can recognise.
func newKey(id string) string {
	slug := cmp.Or(Slug(id), "match")
	var unique [8]byte
	_, _ = rand.Read(unique[:]) // never fails
	return slug + "-" + hex.EncodeToString(unique[:])
}

// StorePrefix begins the key of every match's file and manifest in the store.
const StorePrefix = "matches/"

// Folder is the prefix of all that the store holds of the match with this key.
func Folder(key string) string { return StorePrefix + key + "/" }

// FileKey is where the store holds a recording.
func (m *Match) FileKey(number int) string { return Folder(m.Key) + strconv.Itoa(number) + ".mvd" }

// ManifestKey is where the store holds the match's current revision. The keys
// of one match's revisions sort in their order.
func (m *Match) ManifestKey() string {
	return fmt.Sprintf("%s%06d.json", ManifestPrefix(m.Key), m.Revision)
}

// ManifestPrefix begins the key of each manifest of the match with this key.
func ManifestPrefix(key string) string { return Folder(key) + "manifest-" }
