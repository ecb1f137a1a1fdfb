package relay

import (
	"bytes"
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/clients/go/playback"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/tvcheck"
	"github.com/q3mvd/mvd/msg"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/relay/internal/clienttest"
)

// node is a real mvd-server with a relay, and with tokens.
type node struct {
	*mvdtest.Server
	t     testing.TB
	tv    string
	admin mvdtest.API
	token string // the admin's
}

func startNode(t testing.TB, options mvdtest.Options) *node {
	options.Flags = append(options.Flags, "--tv", "127.0.0.1:0")
	n := &node{t: t, Server: mvdtest.StartServer(t, options)}
	relaying := regexp.MustCompile(`relaying tv=(\S+)\n`)
	n.Await("the relay ran", func() bool { return relaying.MatchString(n.Log()) })
	n.tv = relaying.FindStringSubmatch(n.Log())[1]
	n.token = must(mvdtest.Connect(t, n.GRPC).CreateToken(t.Context(), &mvdv1.CreateTokenRequest{Role: mvdv1.Role_ROLE_ADMIN})).GetSecret()
	n.admin = mvdtest.ConnectWith(t, n.GRPC, mvdclient.Options{Token: n.token})
	return n
}

// play plays a file into the node as a match, in the background.
func (n *node) play(id string, file []byte, o playback.Options) {
	var playing sync.WaitGroup
	o.ServerID, o.MatchID, o.ConnectLimit = id, id, time.Minute
	playing.Go(func() { _, _ = playback.Play(n.t.Context(), n.admin.Client, sourceOf(file), o) }) // the end of the test may cut it short
	n.t.Cleanup(playing.Wait)
	n.admin.Await(id, "its first frame", func(m *mvdv1.Match) bool { return len(m.GetRecordings()) > 0 })
}

func dial(t testing.TB, addr, password string) *clienttest.Client {
	return clienttest.Start(t, must(net.Dial("udp", addr)), clienttest.Options{UserInfo: `\password\` + password})
}

// startTV runs mvd tv, and returns the address that it says to type.
func startTV(t testing.TB, cli mvdtest.CLI, args ...string) (*mvdtest.Command, string) {
	tv, typed := cli.Start(t, append([]string{"tv", "--listen", "127.0.0.1:0"}, args...)...), regexp.MustCompile(`/connect (\S+)\n`)
	tv.Await("mvd tv said what to type", func() bool { return typed.MatchString(tv.Stdout()) })
	return tv, typed.FindStringSubmatch(tv.Stdout())[1]
}

// markedDuel has the number of each frame in an entity, in a player's score and in some chat.
func markedDuel(t testing.TB, length time.Duration) []byte {
	return capture(t, "duel", 0, length, func(n int, f *demo.Frame) {
		f.AddEntity(900).State[msg.EntityFrame] = uint32(n)
		f.Player(0)[msg.PlayerPersistant] = uint32(n)
		for slot := 0; slot < 2 && n%10 == 0; slot++ {
			f.Commands = append(f.Commands,
				demo.Command{Target: slot, Text: fmt.Appendf(nil, "tchat \"\x19(Sarge^7\x19)\x19: ^5secret %d\"", n)},
				demo.Command{Target: slot, Text: fmt.Appendf(nil, "chat \"\x19[Sarge^7\x19]\x19: ^6secret %d\"", n)},
				demo.Command{Target: slot, Text: fmt.Appendf(nil, "chat \"Sarge^7\x19: ^2hello %d\"", n)})
		}
	})
}

var frameNumbers = regexp.MustCompile(`hello (\d+)|(?m)^(\d+) 0 "|scores \d+ \S+ \S+ \S+ 0 (\d+)`)

// newestIn returns the number of the newest frame that a text of markedDuel tells of.
func newestIn(said string) (newest int) {
	for _, m := range frameNumbers.FindAllStringSubmatch(said, -1) {
		newest = max(newest, text.Int(m[1]+m[2]+m[3]))
	}
	return newest
}

// newestFor returns the number of the newest frame of markedDuel that a viewer knows anything of.
func newestFor(c *clienttest.Client) int {
	newest := newestIn(c.Console())
	for _, s := range c.Seen() {
		if n := len(s.Entities); n > 0 {
			newest = max(newest, s.Entities[n-1].State.Int(msg.EntityFrame))
		}
	}
	return newest
}

func TestReaderGetsNoTeamChatAndNothingNewerThanTheDelay(t *testing.T) {
	t.Parallel()
	const delay, fps = 4 * time.Second, 40
	n, file := startNode(t, mvdtest.Options{Flags: []string{"--public", "--live-delay", delay.String()}}), markedDuel(t, 8*time.Second)
	mvdtest.Binary(t, "mvd")
	began := time.Now()
	n.play("final", file, playback.Options{Speed: 1})
	ticket := func(full bool) string {
		return must(n.admin.CreateTicket(t.Context(), &mvdv1.CreateTicketRequest{MatchId: "final", Full: full})).GetTicket()
	}
	caster := dial(t, n.tv, ticket(true))
	cli := n.CLI("MVD_TOKEN=" + n.token)
	_, edge := startTV(t, cli, "final")
	_, fullEdge := startTV(t, cli, "final", "--full")
	edgeCaster := dial(t, fullEdge, "")
	readers := map[string]*clienttest.Client{
		"the public": dial(t, n.tv, "leftover"), "a ticket": dial(t, n.tv, ticket(false)), "a token": dial(t, n.tv, n.token), "mvd tv": dial(t, edge, ""),
	}
	browser, statuses, packet := must(net.Dial("udp", n.tv)), "", make([]byte, 1500)
	defer browser.Close()
	typed := strings.Split("tv seek +999,tv speed 8,tv auto,score,tv seek 9:99,tv live,follow 1,tv list,tv seek 0:14,team s,tv speed 8,follow 0", ",")
	round, lastRound := 0, time.Now()
	testbed.Eventually(t, "the end of the match", func() bool {
		if time.Since(lastRound) < 200*time.Millisecond {
			return false
		}
		round, lastRound = round+1, time.Now()
		must(browser.Write([]byte(mark + "getstatus")))
		must(0, browser.SetReadDeadline(time.Now().Add(time.Second)))
		size, _ := browser.Read(packet)
		statuses += string(packet[:size])
		known, over := map[string]int{"a browser": newestIn(statuses)}, true
		for name, c := range readers {
			known[name] = newestFor(c)
			if over = over && known[name] == 8*fps; c.Last().Map > 0 {
				c.Type(typed[round%len(typed)])
			}
		}
		if caster.Last().Map > 0 && round%5 == 0 {
			caster.Type("say secret spoiler")
		}
		for name, newest := range known {
			if due := int((time.Since(began) - delay).Seconds() * fps); newest > max(due, 0) {
				t.Fatalf("%s knows of frame %d while %d is due", name, newest, due)
			}
		}
		return over
	})
	for name, c := range readers {
		if got := c.Console(); strings.Contains(got, "secret") || strings.Contains(got, "tinfo") || !strings.Contains(got, "hello") {
			t.Errorf("%s got %q", name, got)
		}
	}
	for _, c := range []*clienttest.Client{caster, edgeCaster} {
		c.AwaitText("^5secret")
		c.AwaitText("The match is over")
	}
	if caster.AwaitText("spoiler"); newestIn(statuses) == 0 || !strings.Contains(readers["a token"].Console(), "revoke it") {
		t.Errorf("a browser got %q, and the viewer with a token %q", statuses, readers["a token"].Console())
	}
}

func TestReaderLearnsOfTheNextMapOnlyAfterTheDelay(t *testing.T) {
	t.Parallel()
	const delay = 3 * time.Second
	n := startNode(t, mvdtest.Options{Flags: []string{"--public", "--live-delay", delay.String()}})
	first, second := sourceOf(capture(t, "duel", 0, 2*time.Second, nil)), sourceOf(capture(t, "ctf-6v6", 0, time.Second, nil))
	log := must(n.admin.OpenLog(t.Context(), "arena", mvdclient.LogOptions{Wait: true}))
	must(0, log.BeginMap(first.Header()))
	must(0, log.Start(mvdv1.StartKind_START_KIND_EXACT, "final", nil))
	must(0, demo.Each(first, log.WriteFrame))
	n.admin.Await("final", "its first frame", func(m *mvdv1.Match) bool { return len(m.GetRecordings()) > 0 })
	_, edge := startTV(t, n.CLI("MVD_TOKEN="+n.token), "final")
	readers := []*clienttest.Client{dial(t, n.tv, ""), dial(t, edge, "")}
	readers[0].AwaitMap(1)

	began := time.Now()
	must(0, log.BeginMap(second.Header()))
	must(0, demo.Each(second, log.WriteFrame))
	must(0, log.Stop())
	must(0, log.Close(t.Context()))
	var lastRound time.Time
	testbed.Eventually(t, "the next map", func() bool {
		if time.Since(lastRound) < 500*time.Millisecond {
			return false
		}
		all := true
		for i, c := range readers {
			knows := strings.Contains(c.Console(), second.Header().Map)
			if after := time.Since(began); after < delay && (knows || strings.Contains(c.Console(), "is over")) {
				t.Fatalf("after %v, reader %d has got %q", after, i, c.Console())
			}
			for _, command := range []string{"tv seek +999", "tv map 2", "tv list"} {
				c.Type(command)
			}
			all, lastRound = all && knows, time.Now()
		}
		return all
	})
}

func TestTickets(t *testing.T) {
	t.Parallel()
	n, file := startNode(t, mvdtest.Options{Flags: []string{"--live-delay", "0s", "--tv-name", "tv.example:27000"}}), markedDuel(t, 0)
	for _, id := range []string{"final", "other"} {
		n.play(id, file, playback.Options{})
		n.admin.Stored(id)
	}
	made := must(n.admin.CreateToken(t.Context(), &mvdv1.CreateTokenRequest{Role: mvdv1.Role_ROLE_READER}))
	reader := mvdtest.ConnectWith(t, n.GRPC, mvdclient.Options{Token: made.GetSecret()})
	if _, err := reader.CreateTicket(t.Context(), &mvdv1.CreateTicketRequest{MatchId: "final", Full: true}); status.Code(err) != codes.PermissionDenied {
		t.Errorf("a reader who asks for more gets %v", err)
	}
	ticket := must(reader.CreateTicket(t.Context(), &mvdv1.CreateTicketRequest{MatchId: "final"}))
	if want := "/password " + ticket.GetTicket() + "; connect tv.example:27000"; ticket.GetCommand() != want {
		t.Errorf("the line is %q", ticket.GetCommand())
	}
	for password, refusal := range map[string]string{"": "needs a ticket", n.token: "never takes", "A" + ticket.GetTicket(): "needs a ticket"} {
		c := dial(t, n.tv, password)
		c.AwaitText(refusal)
		c.Silence(true)
	}

	c := dial(t, n.tv, ticket.GetTicket())
	c.AwaitText("hello")
	c.Ask("tv watch other", "for another match")
	c.Ask("tv watch none", "for another match")
	c.Ask("tv list", "#1  final")
	shown(t, tvcheck.Load(t, public.Source(sourceOf(file))), c.Seen()...)
	if strings.Contains(c.Console(), "#2") || strings.Contains(c.Console(), "secret") {
		t.Errorf("the viewer got %q", c.Console())
	}
	must(n.admin.RevokeToken(t.Context(), &mvdv1.RevokeTokenRequest{TokenId: made.GetToken().GetTokenId()}))
	c.AwaitText(`disconnect "your access has ended"`)
	dial(t, n.tv, ticket.GetTicket()).AwaitText("access that has ended")

	c = dial(t, n.tv, must(n.admin.CreateTicket(t.Context(), &mvdv1.CreateTicketRequest{MatchId: "other", Full: true})).GetTicket())
	c.AwaitText("secret")
	must(n.admin.DeleteMatch(t.Context(), &mvdv1.DeleteMatchRequest{MatchId: "other"}))
	c.AwaitText("the match is gone")
}

func TestRelayOfAMatchRidesOutARestartOfTheService(t *testing.T) {
	t.Parallel()
	n := startNode(t, mvdtest.Options{Flags: []string{"--live-delay", "0s"}})
	mvdtest.Binary(t, "mvd")
	n.play("final", markedDuel(t, 0), playback.Options{Speed: 1})
	_, edge := startTV(t, n.CLI("MVD_TOKEN="+n.token), "final")
	c := dial(t, edge, "")
	c.AwaitMap(1)
	n.Restart()
	before := newestFor(c)
	testbed.Eventually(t, "later frames", func() bool { return newestFor(c) > before+160 })
	if c.Last().Map != 1 {
		t.Error("the map was loaded again")
	}
}

// A bot's token can download a map as soon as it is stored. That the first match was over must not release the second.
func TestRelayOfAMatchKeepsARematchBehindTheDelay(t *testing.T) {
	t.Parallel()
	const delay = 5 * time.Second
	n, file := startNode(t, mvdtest.Options{Flags: []string{"--live-delay", delay.String()}}), markedDuel(t, time.Second)
	mvdtest.Binary(t, "mvd")
	n.play("final", capture(t, "duel", 0, time.Second, nil), playback.Options{Speed: 1})
	_, edge := startTV(t, n.CLI("MVD_TOKEN="+n.token), "final")
	first := dial(t, edge, "")
	first.AwaitText("The match is over")
	must(n.admin.DeleteMatch(t.Context(), &mvdv1.DeleteMatchRequest{MatchId: "final"}))
	began := time.Now()
	n.play("final", file, playback.Options{Speed: 1})
	first.AwaitText("the match is gone")

	second := dial(t, edge, "")
	testbed.Eventually(t, "frames of the rematch", func() bool { return newestFor(second) > 0 })
	if after := time.Since(began); after < delay {
		t.Errorf("the rematch was shown %v after it began", after)
	}
}

func TestACompactedMatchIsRelayed(t *testing.T) {
	t.Parallel()
	n, file := startNode(t, mvdtest.Options{Flags: []string{"--public", "--live-delay", "0s", "--compact-after", "1s"}}), markedDuel(t, 0)
	must(n.admin.Import(t.Context(), "final.mvd", nil, bytes.NewReader(file)))
	n.Await("the original was removed", func() bool { return strings.Contains(n.Log(), "compacted a recording") })
	_, edge := startTV(t, n.CLI("MVD_TOKEN="+n.token), "final")
	ticket := must(n.admin.CreateTicket(t.Context(), &mvdv1.CreateTicketRequest{MatchId: "final"})).GetTicket()
	for _, c := range []*clienttest.Client{dial(t, n.tv, ticket), dial(t, edge, "")} {
		c.AwaitText("hello")
		shown(t, tvcheck.Load(t, public.Source(sourceOf(file))), c.Seen()...)
	}
}

func TestCommandServesAnyFile(t *testing.T) {
	t.Parallel()
	coded := filepath.Join(t.TempDir(), "duel.mvdz")
	mvdtest.CLI{}.OK(t, "convert", testbed.Capture(t, "duel.mvd"), coded)
	for _, path := range []string{testbed.Capture(t, "duel.mvd"), coded, testbed.Capture(t, "duel.tvd"), testbed.Capture(t, "duel.q3raw.zst")} {
		tv, addr := startTV(t, mvdtest.CLI{}, path)
		c := dial(t, addr, "")
		c.AwaitText(filepath.Base(path) + ": map")
		c.AwaitMap(1)
		shown(t, tvcheck.Load(t, sourceOf(capture(t, "duel", 0, 0, nil))), c.Last())
		if status := tv.Term(); status != 0 {
			t.Errorf("mvd tv exited %d", status)
		}
		c.AwaitText("the relay has stopped")
	}
	for complaint, args := range map[string][]string{
		"missing.mvd": {"missing.mvd"}, "no frame can be read": {"relay.go"}, "not HOST:PORT": {"x", "--listen", "27970"},
		"no file final": {"final", "--addr", testbed.FreeAddr(t)},
	} {
		if r := (mvdtest.CLI{}).Run(t, append([]string{"tv"}, args...)...); r.Code == 0 || !strings.Contains(r.Stderr, complaint) {
			t.Errorf("mvd tv %q: %+v", args, r)
		}
	}
}
