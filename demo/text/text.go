// Package text handles game text: names, chat and configstrings, which are any
// bytes and not UTF-8. Its functions take a string or a byte slice.
package text

import (
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Text is game text in either of its forms.
type Text interface {
	~string | ~[]byte
}

// Info visits the keys and values of an info string, `\key\value\key\value`,
// whose first backslash is optional.
func Info[T Text](info T) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for rest := strings.TrimPrefix(string(info), `\`); rest != ""; {
			var key, value string
			key, rest, _ = strings.Cut(rest, `\`)
			value, rest, _ = strings.Cut(rest, `\`)
			if !yield(key, value) {
				return
			}
		}
	}
}

// InfoValue returns the first value of a key in an info string, or "". As in
// the engine, the case of the key does not matter.
func InfoValue[T Text](info T, key string) string {
	for k, v := range Info(info) {
		if strings.EqualFold(k, key) {
			return v
		}
	}
	return ""
}

// Int reads a number as the game does: the digits after any spaces and a sign,
// up to the first other byte. It returns 0 if there are none, and clamps the
// result to 32 bits.
func Int[T Text](text T) int {
	s := strings.TrimLeft(string(text), " \t")
	end := 0
	for end < len(s) && (isDigit(s[end]) || end == 0 && (s[0] == '-' || s[0] == '+')) {
		end++
	}
	n, _ := strconv.ParseInt(s[:end], 10, 32) // on an error, n is 0 or the nearest limit
	return int(n)
}

// StripColors removes colour codes: a caret followed by a letter or a digit.
func StripColors[T Text](text T) string {
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '^' && i+1 < len(text) && (isDigit(text[i+1]) || isLetter(text[i+1])) {
			i++
			continue
		}
		out = append(out, text[i])
	}
	return string(out)
}

// UTF8 returns text as valid UTF-8, fit for JSON, protobuf and SQL. What is
// valid stays, and any other byte is read as Latin-1, so that names which
// differ in such bytes still differ. A zero byte becomes U+FFFD.
func UTF8[T Text](text T) string {
	s := string(text)
	if utf8.ValidString(s) && !strings.Contains(s, "\x00") {
		return s
	}
	var out strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if r == 0 {
			r = utf8.RuneError
		} else if size == 1 {
			r = rune(s[0])
		}
		out.WriteRune(r)
		s = s[size:]
	}
	return out.String()
}

// Printable returns text as one line that is safe to print on a terminal.
// Control and formatting characters become escapes such as \x1b.
func Printable[T Text](text T) string {
	var out strings.Builder
	for _, r := range UTF8(text) {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// PrintableJSON returns JSON with the same meaning that is safe to print on a
// terminal: encoders leave DEL, the C1 controls and formatting characters bare.
func PrintableJSON(data []byte) []byte {
	out := make([]byte, 0, len(data))
	for _, r := range string(data) {
		if r <= '~' || unicode.IsGraphic(r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}

// A spreadsheet may begin a cell at a semicolon too, depending on its language.
var formula = regexp.MustCompile(`(^|;)([\s"]*[-=+@])`)

// Cell returns [Printable] text for a CSV file. What a spreadsheet would take for a formula gets an apostrophe before it.
func Cell[T Text](text T) string { return formula.ReplaceAllString(Printable(text), "$1'$2") }

// Plain returns text without colour codes, as valid UTF-8.
func Plain[T Text](text T) string { return UTF8(StripColors(text)) }

// Clock writes an elapsed time in whole seconds as a game shows it: "1:30" or "1:02:03".
func Clock(d time.Duration) string {
	s := int64(d / time.Second)
	if s >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
	}
	return fmt.Sprintf("%d:%02d", s/60, s%60)
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
