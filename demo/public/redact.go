package public

import (
	"cmp"
	"net/netip"
	"regexp"
	"strings"

	"github.com/q3mvd/mvd/demo/text"
)

// mask replaces a GUID or an address. It is never longer than what it replaces, so text stays within its limits.
const mask = "***"

// Each pattern also matches a colour code, so that the digit of a code never counts as part of a GUID or an address.
var (
	guid = regexp.MustCompile(`\^\d|[0-9A-Fa-f]{32,}|[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}`)
	ipv4 = regexp.MustCompile(`\^\d|\d{1,3}(\.\d{1,3}){3,}(:\d+)?`)
	ipv6 = regexp.MustCompile(`\^[0-9A-Za-z]|[0-9A-Za-z]*:[0-9A-Za-z]*:[0-9A-Za-z:]*`)
)

// Text replaces GUIDs and IP addresses in any game text, such as a name, with "***".
func Text[T text.Text](t T) T {
	s := string(t)
	if !mayHoldAddressOrGUID(s) {
		return t
	}
	s = ipv4.ReplaceAllStringFunc(s, maskMatch)
	s = ipv6.ReplaceAllStringFunc(s, maskIPv6)
	return T(guid.ReplaceAllStringFunc(s, maskMatch))
}

// maskMatch returns the mask for a match. It leaves a colour code as it is, and also a
// string of only 0s and 1s, such as the configstring that lists a map's items.
func maskMatch(s string) string {
	if s[0] == '^' || strings.Trim(s, "01") == "" {
		return s
	}
	return mask
}

// mayHoldAddressOrGUID is a quick test that saves running the patterns on most text.
func mayHoldAddressOrGUID(s string) bool {
	if strings.Count(s, ".") >= 3 || strings.Count(s, ":") >= 2 {
		return true
	}
	run := 0
	for i := 0; i < len(s) && run < 32; i++ {
		if c := s[i]; '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'f' || c == '-' {
			run++
		} else {
			run = 0
		}
	}
	return run == 32
}

// maskIPv6 masks the IPv6 addresses in s, which is words joined by colons. An address may begin at any word.
func maskIPv6(s string) string {
	var out strings.Builder
	for s != "" {
		n := leadingIPv6(s)
		if n > 0 {
			out.WriteString(mask)
		} else {
			n = cmp.Or(strings.IndexByte(s, ':')+1, len(s))
			out.WriteString(s[:n])
		}
		s = s[n:]
	}
	return out.String()
}

// leadingIPv6 returns the length of the longest address that s begins with, or 0.
func leadingIPv6(s string) int {
	const shortest, longest = 7, 39 // smileys are shorter
	for end := min(len(s), longest); end >= shortest; end-- {
		if end < len(s) && s[end] != ':' {
			continue
		}
		if _, err := netip.ParseAddr(s[:end]); err == nil {
			return end
		}
	}
	return 0
}
