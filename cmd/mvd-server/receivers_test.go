package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/q3mvd/mvd/cmd/internal/settings"
)

const testSecret = "whsec_dGhpcnR5LXR3byBieXRlcyB0byBzaWduIGEgdGVzdC4="

// readSettings only parses, so no address is ever contacted.
func readSettings(t *testing.T, file string, args ...string) (*options, error) {
	path := filepath.Join(t.TempDir(), "mvd.yaml")
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	o, flags := defaultOptions(), pflag.NewFlagSet("", pflag.ContinueOnError)
	o.register(flags)
	if err := flags.Parse(append(args, "--config", path)); err != nil {
		return nil, flagError(nil, err)
	}
	if err := settings.Apply(o.flags, func(string) string { return "" }); err != nil {
		return nil, err
	}
	return o, o.check()
}

func TestAReceiverIsTheSameInTheFileAndAsAFlag(t *testing.T) {
	const want = `site http://site.example/hook?a=b,c ["game.ended" "match.public"] ["league=spring cup" "season=4"] 5m0s`
	const start = "receiver:\n  - name: site\n    url: http://site.example/hook?a=b,c\n    min-length: 5m\n    secret: " + testSecret + "\n"
	for file, args := range map[string][]string{
		start + "    events: [game.ended, match.public]\n    labels: [league=spring cup, season=4]":            nil,
		start + "    events: game.ended, match.public\n    labels:\n      league: spring cup\n      season: 4": nil,
		"": {"--receiver", `name=site url=http://site.example/hook?a=b,c events=game.ended,match.public label="league=spring cup" label=season=4 min-length=5m secret=` + testSecret},
	} {
		o, err := readSettings(t, file, args...)
		if err != nil {
			t.Fatal(err)
		}
		r := o.webhook.Receivers[0]
		if got := fmt.Sprintf("%s %s %q %q %v", r.Name, r.URL, r.Events, r.Labels, r.MinLength); got != want || r.Secret != testSecret {
			t.Errorf("%s%s: got %s", file, args, got)
		}
	}
}

func TestWrongReceiversAreExplainedWithoutTheirSecrets(t *testing.T) {
	const channel, site = "https://discord.com/api/webhooks/1/hush", " url=http://site.example/hush"
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"--webhook", channel}, "give it as --discord"},
		{[]string{"--webhook", "https://canary.discordapp.com/api/v10/webhooks/1/hush"}, "give it as --discord"},
		{[]string{"--receiver", "name=a url=" + channel}, `give it as "discord"`},
		{[]string{"--discord", "https://discord.com/channels/1/hush"}, "Integrations"},
		{[]string{"--discord", channel, "--discord", channel}, "twice"},
		{[]string{"--receiver", "name=a events=game.ended discord=" + channel}, "only results"},
		{[]string{"--receiver", site}, "needs a name"},
		{[]string{"--receiver", "name=a"}, `needs "url"`},
		{[]string{"--receiver", "name=a" + site}, "needs a secret"},
		{[]string{"--receiver", "name=a secret=hush" + site}, "whsec_"},
		{[]string{"--receiver", "name=a events=stored" + site}, "match.stored"},
		{[]string{"--receiver", "name=a length=5m" + site}, "min-length"},
		{[]string{"--receiver", "name=a" + site + site}, "only one"},
		{[]string{"--receiver", "http://site.example/hush?a=b"}, "KEY=VALUE"},
		{[]string{"--receiver", "name=a" + site, "--receiver", "name=a" + site, "--webhook-secret", testSecret}, "two receivers"},
	} {
		if _, err := readSettings(t, "", c.args...); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: got %v, want %q", c.args, err, c.want)
		}
	}
}
