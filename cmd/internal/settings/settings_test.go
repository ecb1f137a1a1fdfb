package settings

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
)

type result struct {
	Data    string
	PreRoll time.Duration
	Rate    int
	Public  bool
	Retain  []string
}

func load(t *testing.T, file string, env map[string]string, args ...string) (r result, err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mvd.yaml")
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.Var(Text(&path, "FILE"), FileFlag, "")
	flags.Var(Text(&r.Data, "DIR"), "data", "")
	flags.Var(Duration(&r.PreRoll, 0), "pre-roll", "")
	flags.Var(Int(&r.Rate, 1), "rate", "")
	flags.Var(List(&r.Retain, "RULE", func(s string) (string, error) { return s, nil }), "retain", "")
	Switch(flags, &r.Public, "public", "")
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	err = Apply(flags, func(name string) string { return env[name] })
	return r, err
}

const sample = "# café\ndata: C:\\mvd\\données\npre-roll: 2d\nrate: 7\npublic: Yes\nretain:\n  - 30d\n  - kind=scrim:1d\n"

func TestFlagThenVariableThenFile(t *testing.T) {
	env := map[string]string{"MVD_RATE": "8", "MVD_PRE_ROLL": "5s\r", "MVD_RETAIN": "a:1d; b:2d", "MVD_DATA": ""}
	got, err := load(t, sample, env, "--rate=9", "--public=false")
	want := result{Data: `C:\mvd\données`, PreRoll: 5 * time.Second, Rate: 9, Retain: []string{"a:1d", "b:2d"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := result{`C:\mvd\données`, 48 * time.Hour, 7, true, []string{"30d", "kind=scrim:1d"}}
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	wide := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, file := range map[string]string{
		"plain": sample, "CRLF": crlf, "byte order mark": "\uFEFF" + crlf,
		"UTF-16LE": wide(unicode.LittleEndian), "UTF-16BE": wide(unicode.BigEndian),
		"document marks": "---\n" + sample + "---\n", "no last newline": strings.TrimSpace(sample),
		"space in a rule": strings.Replace(sample, "scrim:", "scrim: ", 1),
	} {
		if got, err := load(t, file, nil); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	if got, err := load(t, "# nothing\nretain:\n", nil); err != nil || !reflect.DeepEqual(got, result{}) {
		t.Errorf("a file with no settings: got %+v, %v", got, err)
	}
}

func TestErrorsNameTheSetting(t *testing.T) {
	for file, want := range map[string]string{
		"rate: 1\nstorge: x":                `mvd.yaml:2: unknown key "storge"`,
		"preRoll: 1s":                       `unknown key "preRoll": write "pre-roll"`,
		"config: other.yaml":                `unknown key "config"`,
		"pre-roll: 10":                      `mvd.yaml:1: pre-roll: "10" is not a length of time`,
		"pre-roll: -1s":                     `pre-roll: "-1s" is not`,
		"pre-roll: 999999999d":              `pre-roll: "999999999d" is not`,
		"rate: 1,000":                       `rate: "1,000" is not a whole number`,
		"rate: 0":                           `rate: "0" is not a whole number from 1`,
		"public: maybe":                     `public: "maybe" is neither`,
		"data:":                             "data: it has no value",
		"data: [a, b]":                      "data: expected a single value",
		"rate: 1\n---\nrate: 2":             "mvd.yaml:3: rate: it is already set on line 1",
		"data: a\nrate:\u00a01\npublic: no": "mvd.yaml: yaml: line 2",
		"```yaml\nrate: 1\n```":             "mvd.yaml: yaml: found character that cannot start any token",
		"rate=1":                            `line 1: expected "key: value"`,
		"rate: 1\ndata: caf\xe9":            "UTF-8",
		"x: 1\npublic: 3":                   "mvd.yaml:2: public:",
	} {
		if _, err := load(t, file, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
	if _, err := load(t, "", map[string]string{"MVD_RATE": "many"}); err == nil || !strings.HasPrefix(err.Error(), `MVD_RATE: "many"`) {
		t.Errorf("a bad variable: got %v", err)
	}
	if _, err := load(t, "rate: many", nil, "--rate=2"); err == nil {
		t.Error("a bad value passed because a flag hides it")
	}
}
