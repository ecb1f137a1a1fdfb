package text

import "strings"

// Words splits a server command as the engine's console does. Spaces and control
// characters separate words. Double quotes group them, have no escape and may be
// left open. Outside quotes, // and /* */ are comments. A zero byte ends the command.
func Words[T Text](command T) []string {
	var words []string
	for rest := beforeZero(string(command)); ; {
		word, after, ok := nextWord(rest)
		if !ok {
			return words
		}
		words, rest = append(words, word), after
	}
}

// Verb returns the first of a command's [Words], or "".
func Verb[T Text](command T) string {
	word, _, _ := nextWord(beforeZero(string(command)))
	return word
}

func beforeZero(s string) string {
	s, _, _ = strings.Cut(s, "\x00")
	return s
}

func nextWord(s string) (word, rest string, ok bool) {
	for s != "" && (s[0] <= ' ' || beginsComment(s)) {
		switch {
		case s[0] <= ' ':
			s = s[1:]
		case s[1] == '*':
			_, s, _ = strings.Cut(s[1:], "*/")
		default:
			s = ""
		}
	}
	if s == "" {
		return "", "", false
	}
	if s[0] == '"' {
		word, rest, _ = strings.Cut(s[1:], `"`)
		return word, rest, true
	}
	end := 0
	for end < len(s) && s[end] > ' ' && s[end] != '"' && !beginsComment(s[end:]) {
		end++
	}
	return s[:end], s[end:], true
}

func beginsComment(s string) bool { return strings.HasPrefix(s, "//") || strings.HasPrefix(s, "/*") }
