package catalog

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on what users name, in characters.
const (
	MaxID         = 128
	MaxLabels     = 32
	MaxLabelKey   = 64
	MaxLabelValue = 256
)

// The labels that the recorder sets. They do not count towards [MaxLabels].
const (
	// LabelContinues has the id of the match that this one's frames came too late for.
	LabelContinues = "continues"
	// LabelLostRecordings has the numbers of recordings of which nothing arrived, or could be read back.
	LabelLostRecordings = "lost-recordings"
)

// CheckID checks a match's or a server's id, which what names in the error.
func CheckID(what, id string) error {
	if id == "" || id == "." || id == ".." {
		return fmt.Errorf(`%w %s %q: it must not be empty, "." or ".."`, ErrInvalid, what, id)
	}
	return checkText(what, id, MaxID)
}

// CheckLabels checks the number of labels, and each key and value.
func CheckLabels(labels map[string]string) error {
	count := len(labels)
	for _, own := range []string{LabelContinues, LabelLostRecordings} {
		if _, set := labels[own]; set {
			count--
		}
	}
	if count > MaxLabels {
		return fmt.Errorf("%w labels: there are %d, and the limit is %d", ErrInvalid, count, MaxLabels)
	}
	for key, value := range labels {
		if err := checkText("label key", key, MaxLabelKey); err != nil {
			return err
		}
		if key == "" || strings.Contains(key, "=") {
			return fmt.Errorf(`%w label key %q: it must not be empty or hold "="`, ErrInvalid, key)
		}
		if err := checkText(fmt.Sprintf("value of label %q", key), value, MaxLabelValue); err != nil {
			return err
		}
	}
	return nil
}

func checkText(what, text string, limit int) error {
	if n := utf8.RuneCountInString(text); n > limit {
		return fmt.Errorf("%w %s: it has %d characters, and the limit is %d", ErrInvalid, what, n, limit)
	}
	if !printable(text) {
		return fmt.Errorf("%w %s %q: it must be printable text", ErrInvalid, what, text)
	}
	return nil
}

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unprintable)
}

// unprintable lets the joiners pass, which emoji and several scripts need.
func unprintable(r rune) bool { return !unicode.IsGraphic(r) && !unicode.Is(unicode.Join_Control, r) }

// MakeID turns any text into a valid id that ends in suffix.
func MakeID(text, suffix string) string {
	runes := []rune(text)
	runes = runes[:min(len(runes), MaxID-len(suffix))]
	for i, r := range runes {
		if unprintable(r) || r == utf8.RuneError {
			runes[i] = '_'
		}
	}
	id := string(runes) + suffix
	if CheckID("id", id) != nil {
		id += "_"
	}
	return id
}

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
