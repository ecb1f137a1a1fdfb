package text_test

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/q3mvd/mvd/demo/text"
)

func TestWords(t *testing.T) {
	for command, want := range map[string][]string{
		"":                           nil,
		" a\tb\n":                    {"a", "b"},
		`chat "two words" x`:         {"chat", "two words", "x"},
		`cp "left open`:              {"cp", "left open"},
		`cp "`:                       {"cp", ""},
		`a"b"c "no \" escape`:        {"a", "b", "c", `no \`, "escape"},
		`a/* b */c "// kept" // not`: {"a", "c", "// kept"},
		"a /*/ b /* open":            {"a", "b"},
		"\xe4\xf6 b\x00c":            {"\xe4\xf6", "b"},
	} {
		if got := text.Words(command); !slices.Equal(got, want) || len(want) > 0 && text.Verb(command) != want[0] {
			t.Errorf("%q gives %q, want %q", command, got, want)
		}
	}
}

func TestForms(t *testing.T) {
	for _, c := range [][2]string{
		{text.InfoValue(`n\Sarge\T\1\t\2`, "t"), "1"},
		{text.InfoValue(`\a\1\odd`, "odd"), ""},
		{text.StripColors("^1S^^7a^-r^"), "S^a^-r^"},
		{text.UTF8("\xff\xd0\x22\x25 決勝\x00"), "ÿÐ\"% 決勝\uFFFD"},
		{text.Printable("a\x1b[2J\n\u202e"), `a\x1b[2J\n\u202e`},
		{text.Clock(90900 * time.Millisecond), "1:30"},
		{text.Clock(3723 * time.Second), "1:02:03"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
	for s, want := range map[string]int{" 5.00": 5, "-7x": -7, "x": 0, "-": 0, "99999999999": 1<<31 - 1} {
		if got := text.Int(s); got != want {
			t.Errorf("Int(%q) is %d, want %d", s, got, want)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("chat \"^1\xff\xd0\x22\x25\x19\" /* x")
	f.Fuzz(func(t *testing.T, s string) {
		if !utf8.ValidString(text.Plain(s)) || strings.ContainsFunc(text.Printable(s), unicode.IsControl) {
			t.Errorf("%q gives %q and %q", s, text.Plain(s), text.Printable(s))
		}
		for _, word := range append(text.Words(s), text.InfoValue(s, "n")) {
			if !strings.Contains(s, word) {
				t.Errorf("%q has no %q", s, word)
			}
		}
	})
}
