package match

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// ErrInvalid says that an id, a label or a manifest breaks a rule.
var ErrInvalid = errors.New("invalid")

// Limits on what users name, in characters.
const (
	MaxID         = 128
	MaxLabels     = 32
	MaxLabelKey   = 64
	MaxLabelValue = 256
)

// The labels that the recorder sets, for programs that do not know the fields. They do not count towards [MaxLabels].
const (
	// LabelContinues repeats [Match.Continues].
	LabelContinues = "continues"
	// LabelLostRecordings repeats [Match.Lost].
	LabelLostRecordings = "lost-recordings"
)

// CheckID checks a match's or a server's id, which what names in the error.
func CheckID(what, id string) error {
	if id == "" || id == "." || id == ".." {
		return fmt.Errorf(`%w %s %q: it must not be empty, "." or ".."`, ErrInvalid, what, id)
	}
	return CheckText(what, id, MaxID)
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
		if err := CheckText("label key", key, MaxLabelKey); err != nil {
			return err
		}
		if key == "" || strings.Contains(key, "=") {
			return fmt.Errorf(`%w label key %q: it must not be empty or hold "="`, ErrInvalid, key)
		}
		if err := CheckText(fmt.Sprintf("value of label %q", key), value, MaxLabelValue); err != nil {
			return err
		}
	}
	return nil
}

// CheckText checks that text is printable, and has at most limit characters.
func CheckText(what, text string, limit int) error {
	if n := utf8.RuneCountInString(text); n > limit {
		return fmt.Errorf("%w %s: it has %d characters, and the limit is %d", ErrInvalid, what, n, limit)
	}
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unprintable) {
		return fmt.Errorf("%w %s %q: it must be printable text", ErrInvalid, what, text)
	}
	return nil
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

// DefaultID names a match that was given no id.
func DefaultID(serverID string, start time.Time) string {
	return MakeID(serverID, start.UTC().Format("-20060102-150405"))
}
