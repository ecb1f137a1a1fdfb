package main

import (
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/archive"
)

func TestRetentionRulesAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]archive.Rule{
		"30d":            {Age: 30 * 24 * time.Hour},
		"kind=scrim:1d":  {Label: "kind=scrim", Age: 24 * time.Hour},
		"final: forever": {Label: "final", Age: archive.Forever},
		"at=20:00:48h":   {Label: "at=20:00", Age: 48 * time.Hour},
	} {
		if got, err := parseRule(text); got != want || err != nil {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
	for _, bad := range []string{"", "30", "0", "0d", "-1d", ":30d", "=x:30d", "kind=scrim", "kind = scrim:1d"} {
		if _, err := parseRule(bad); err == nil {
			t.Errorf("%q is taken for a rule", bad)
		}
	}
}
