package main

import (
	"fmt"
	"strings"

	"github.com/q3mvd/mvd/cmd/internal/settings"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/match"
)

// parseRule reads "AGE" or "LABEL:AGE", where an age is a duration or "forever".
func parseRule(text string) (r archive.Rule, err error) {
	colon := strings.LastIndexByte(text, ':')
	if colon >= 0 {
		r.Label = strings.TrimSpace(text[:colon])
		key, value, _ := strings.Cut(r.Label, "=")
		if err := match.CheckLabels(map[string]string{key: value}); err != nil {
			return r, err
		}
		if key != strings.TrimSpace(key) {
			return r, fmt.Errorf(`%q has a space before "="`, text)
		}
	}
	age := strings.TrimSpace(text[colon+1:])
	if age == "forever" {
		r.Age = archive.Forever
	} else if r.Age, err = settings.ParseDuration(age); err != nil || r.Age == 0 {
		return r, fmt.Errorf("%q is not a rule such as 365d, kind=scrim:14d or final:forever", text)
	}
	return r, nil
}
