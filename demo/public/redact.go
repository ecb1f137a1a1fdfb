package public

import (
	"net/netip"
	"regexp"
	"strings"

	"github.com/q3mvd/mvd/demo/text"
)

// mask stands for what was removed. Nothing that it replaces is shorter.
const mask = "***"

// Each pattern also matches a colour code, so that its digit is never taken for more.
var (
	guid = regexp.MustCompile(`\^\d|[0-9A-Fa-f]{32,}`)
	ipv4 = regexp.MustCompile(`\^\d|\d{1,3}(\.\d{1,3}){3,}(:\d+)?`)
	ipv6 = regexp.MustCompile(`\^\d|[0-9A-Za-z]*:[0-9A-Fa-f]*:[0-9A-Za-z:]*`)
)

// Text replaces GUIDs and IP addresses in any game text, such as a name, with "***".
func Text[T text.Text](t T) T {
	s := string(t)
	if !isSuspect(s) {
		return t
	}
	s = ipv4.ReplaceAllStringFunc(s, maskMatch)
	s = ipv6.ReplaceAllStringFunc(s, maskIPv6)
	return T(guid.ReplaceAllStringFunc(s, maskMatch))
}

// maskMatch spares a colour code, and a row of switches such as the list of a map's items.
func maskMatch(s string) string {
	if s[0] == '^' || strings.Trim(s, "01") == "" {
		return s
	}
	return mask
}

// isSuspect spares most text the patterns.
func isSuspect(s string) bool {
	if strings.Count(s, ".") >= 3 || strings.Count(s, ":") >= 2 {
		return true
	}
	run := 0
	for i := 0; i < len(s) && run < 32; i++ {
		if c := s[i]; '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'f' {
			run++
		} else {
			run = 0
		}
	}
	return run == 32
}

// maskIPv6 takes words joined by colons. An address among them may have a label
// before it, and a port or a colon after it.
func maskIPv6(s string) string {
	const shortest = 7 // so that smileys stay
	label, port := strings.IndexByte(s, ':')+1, strings.LastIndexByte(s, ':')
	for _, start := range []int{0, label} {
		for _, end := range []int{len(s), port} {
			if end-start < shortest {
				continue
			}
			if _, err := netip.ParseAddr(s[start:end]); err == nil {
				return s[:start] + mask + s[end:]
			}
		}
	}
	return s
}
