package public_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/demo/text"
)

const guid = "9F86D081884C7D659A2FEAA0C55AD015"

func TestCommands(t *testing.T) {
	const all = demo.Everyone
	for _, c := range []struct {
		target int
		text   string
		kept   bool
	}{
		{3, "chat \"Sarge^7\x19: ^2gg\"", true},
		{3, "chat \"Sarge^7\x19: ^2left open", true},
		{all, `chat "console: hello"`, true},
		{all, "print \"Sarge^7 got the flag\n\"", true},
		{all, "map_restart\n", true},
		{3, "scores 2 0 0", true},
		{3, "vchat 0 5 50 taunt", true},

		{3, "tchat \"\x19(Sarge^7\x19)\x19: ^5quad\"", false},
		{all, "tchat \"\x19(Sarge^7\x19)\x19: ^5quad\"", false},
		{3, "chat \"\x19[Sarge^7\x19]\x19: ^6psst\"", false},
		{all, "chat \"\x19[Sarge^7\x19]\x19: ^6psst\"", false},
		{3, "chat \"\x19[Sarge^7\x19: ^2^7\x19]\x19: ^6a name that looks public\"", false},
		{3, `chat "^6console: only for you"`, false},
		{3, `chat "console_tell: only for you"`, false},
		{3, "chat \"^6console: he said Sarge^7\x19: ^2gg\"", false},
		{3, `print "your password is wrong"`, false},
		{3, `cp "an admin warns you"`, false},
		{3, "tinfo 1 0 0 122 0 1 0", false},
		{3, "vtchat 0 5 50 defend", false},
		{3, "vtell 0 5 50 defend", false},
		{3, `cs 544 "n\Sarge\id\` + guid + `"`, false},
		{all, `bcs1 1 "piece"`, false},
		{3, `disconnect "banned"`, false},
		{all, "xstats of an unknown mod", false},
	} {
		var f demo.Frame
		demotest.Send(&f, c.text, c.target)
		if public.Frame(&f); (len(f.Commands) == 1) != c.kept || c.kept && string(f.Commands[0].Text) != c.text {
			t.Errorf("%q to %d gives %+v", c.text, c.target, f.Commands)
		}
	}
}

func TestEachModKeepsItsOwnPublicCommands(t *testing.T) {
	const unmarked = `chat "Sarge^7: ^2gg"`
	all, some := []int{0, 1, 2}, []int{0, 1}
	for _, c := range []struct {
		game, text string
		targets    []int
		kept       bool
	}{
		{"cpma", unmarked, []int{demo.Everyone}, true},
		{"cpma", unmarked, all, true},
		{"cpma", unmarked, some, false},
		{"cpma", `chat "(Sarge): psst"`, all, false},
		{"cpma", `mm2 0 3 "quad"`, all, false},
		{"cpma", "stuff stoprecord", []int{demo.Everyone}, false},
		{"cpma", "rec demo", some, false},
		{"cpma", "xscores 0", some, true},
		{"cpma", "dmscores 0 1 -1", some, true},
		{"cpma", "mstats 1 0", some, true},
		{"cpma", "print \"Timelimit hit\n\"", some, true},
		{"cpma", "print \"^3Sarge  17 0 0 10 101 100^2 4935^1 3807^3 17^7\n\"", some, true},
		{"osp", "xstats1 1 0", some, true},
		{"osp", "statsinfo 1", some, false},
		{"osp", "viewlist 1", some, false},
		{"osp", "print \"Team joincode is: ABCD\n\"", some, false},
		{`baseq3\g_unlagged\1`, `print "Sarge^7 connected"`, all, true},
		{`baseq3\g_unlagged\1`, `print "Your password is wrong"`, some, false},
		{"baseq3", "xscores 0", all, false},
		{"other", unmarked, all, false},
	} {
		m := demotest.NewMatch()
		f := m.Step()
		demotest.Set(f, demo.ConfigServerInfo, `\gamename\`+c.game)
		for _, slot := range all {
			demotest.Join(f, slot, "Sarge", "")
		}
		demotest.Send(f, c.text, c.targets...)
		if got := demotest.Load(t, public.Source(m.Source())).Frames[0].Commands; len(got) > 0 != c.kept || c.kept && len(got) != len(c.targets) {
			t.Errorf("%s: %q to %v leaves %d copies", c.game, c.text, c.targets, len(got))
		}
	}
}

// A client's demo has one state and one copy of each line, whoever else was there.
func TestUnmarkedChatToOneClientIsDropped(t *testing.T) {
	m := demotest.NewMatch()
	demotest.Must(t, m.Header.Configstrings.Set(demo.ConfigServerInfo, []byte(`\gamename\cpma`)))
	f := m.Step()
	demotest.Join(f, 3, "A", `\nick\a\id\7\c\1\rt\0`)
	demotest.Send(f, `chat "B^7: ^2psst"`, 3)
	if f = demotest.Load(t, public.Source(m.Source())).Frames[0]; len(f.Commands) > 0 || string(f.Configstrings[0].Value) != `n\A\nick\a\c\1` {
		t.Errorf("%d commands, and the player %s", len(f.Commands), f.Configstrings[0].Value)
	}
}

func TestConfigstrings(t *testing.T) {
	for _, c := range []struct {
		index     int
		was, want string
	}{
		{544, `n\Sarge\t\1\id\short\ip\host.example\skill\ 5.00`, `n\Sarge\t\1\skill\ 5.00`},
		{607, `ID\` + guid + `\n\` + guid, `n\***`},
		{0, `\mapname\q3dm6\net_ip\a.example\g_password\x\sv_hostname\at 10.0.0.1\g_needpass\1`, `\mapname\q3dm6\sv_hostname\at ***\g_needpass\1`},
		{1, `\sv_serverid\7\sv_mvdaddr\host:7960`, `\sv_serverid\7`},
		{700, `\cl_guid\x\round\2`, `\round\2`},
		{9, "kick 192.168.1.20:27960", "kick ***"},
		{27, strings.Repeat("01", 30), strings.Repeat("01", 30)},
	} {
		var f demo.Frame
		demotest.Set(&f, c.index, c.was)
		h := demo.Header{Configstrings: new(demo.Configstrings)}
		demotest.Must(t, h.Configstrings.Apply(f.Configstrings))
		public.Frame(&f)
		if inFrame, inHeader := f.Configstrings[0].Value, public.Header(h).Configstrings.Get(c.index); string(inFrame) != c.want || string(inHeader) != c.want {
			t.Errorf("%q gives %q and %q", c.was, inFrame, inHeader)
		}
		if string(h.Configstrings.Get(c.index)) != c.was {
			t.Error("the original header was changed")
		}
	}
}

func TestText(t *testing.T) {
	for was, want := range map[string]string{
		"A^7 connected from 203.0.113.9:27960.":    "A^7 connected from ***.",
		"^21.2.3.4 ^3" + guid:                      "^2*** ^3***",
		"guid=" + strings.ToLower(guid):            "guid=***",
		"[2001:db8::1]:27960 ip:fe80::1:2":         "[***]:27960 ip:***",
		"^22001:db8:0:0:0:0:0:1: hi":               "^2***: hi",
		"client:3:ip:2001:db8::1:ping:50":          "client:3:ip:***:ping:50",
		"^x2001:db8::1 ^b2001:db8::1":              "^x*** ^b***",
		"from 2001:db8::1:to:2001:db8::2":          "from ***:to:***",
		"id 9f86d081-884c-7d65-9a2f-eaa0c55ad015.": "id ***.",
		"at 12:30:45 on 1.32e :: gg... :D":         "at 12:30:45 on 1.32e :: gg... :D",
	} {
		if got := public.Text(was); got != want {
			t.Errorf("%q gives %q, want %q", was, got, want)
		}
	}
}

func TestRealMatchKeepsItsGameAndItsPublicChat(t *testing.T) {
	for _, name := range []string{"ctf-6v6", "long-ctf-6v6"} {
		t.Run(name, func(t *testing.T) { checkPublicCopy(t, demotest.Capture(t, name+".mvd")) })
	}
}

func checkPublicCopy(t *testing.T, file []byte) {
	filtered := public.Source(demotest.Open(t, file))
	original := demotest.Reader(t, file)
	table, verbs := filtered.Header().Configstrings.Clone(), map[string]int{}
	said := 0
	var f demo.Frame
	demotest.Must(t, demo.Each(original, func(want *demo.Frame) error {
		demotest.Must(t, filtered.Next(&f))
		for _, c := range want.Commands {
			if bytes.Contains(c.Text, []byte("^7\x19: ^2")) || c.Target == demo.Everyone && bytes.HasPrefix(c.Text, []byte("chat")) {
				said++
			}
		}
		for _, c := range f.Commands {
			verbs[text.Verb(c.Text)]++
		}
		demotest.Must(t, table.Apply(f.Configstrings))
		return demotest.SameStates(&f, want, true)
	}))
	if !table.Equal(original.Configstrings()) || said == 0 || verbs["chat"] != said || verbs["tchat"]+verbs["tinfo"]+verbs["cs"] > 0 {
		t.Errorf("commands %v, want %d of chat; or a configstring changed", verbs, said)
	}
}

// FuzzFrame checks that a configstring never grows, and so stays within its limit.
func FuzzFrame(f *testing.F) {
	f.Add("chat \"A^7\x19: ^21.2.3.4\"", uint16(544))
	f.Add(`\id\`+guid+`\n\fe80::1:2`, uint16(0))
	f.Fuzz(func(t *testing.T, s string, index uint16) {
		var frame demo.Frame
		demotest.Send(&frame, s, 0, demo.Everyone)
		demotest.Set(&frame, int(index), s)
		public.Frame(&frame)
		if got := frame.Configstrings[0].Value; len(got) > len(s) {
			t.Errorf("%q grew to %q", s, got)
		}
	})
}

func ExampleFrame() {
	f := demo.Frame{Commands: []demo.Command{
		{Target: 2, Text: []byte(`tchat "quad in ten"`)},
		{Target: demo.Everyone, Text: []byte(`print "Sarge connected from 192.0.2.7"`)},
	}}
	public.Frame(&f)
	for _, c := range f.Commands {
		fmt.Println(string(c.Text))
	}
	// Output: print "Sarge connected from ***"
}
