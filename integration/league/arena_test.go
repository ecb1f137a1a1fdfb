package league

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	arena "github.com/q3mvd/mvd/internal/testbed/game"
)

// teamServer is the real game server, with two teams of three bots. However fast or slow the machine is, a warm-up lasts
// until goLive, and a game until finish.
type teamServer struct {
	*arena.Server
	t       *testing.T
	options arena.Options
	names   [6]string // by slot; the even slots are Alpha
}

const (
	endless = "9999" // seconds of warm-up
	// fastForward plays a fifth of a second in each of the engine's frames. Bots think once in each, so with more they get stuck.
	fastForward, realTime = "set fixedtime 200", "set fixedtime 0"
)

func newTeamServer(t *testing.T, home, config string) *teamServer {
	return &teamServer{t: t, names: [6]string(arena.Bots), options: arena.Options{
		Home: home, Config: config, Install: func(string) {},
		Cvars: map[string]string{"g_gametype": "3", "g_doWarmup": "1", "g_warmup": endless, "g_instantgib": "1", "g_logSync": "1"},
	}}
}

func (s *teamServer) start(mapName string) {
	s.options.Map = mapName
	s.Server = arena.Start(s.t, s.options)
}

func (s *teamServer) log() *gameLog {
	text, err := os.ReadFile(filepath.Join(s.Folder, "games.log"))
	if err != nil {
		s.t.Fatal(err)
	}
	return parseGameLog(string(text))
}

// playUntil runs the game fast until the log shows something. Each kill starts the wait anew.
func (s *teamServer) playUntil(what string, shows func(*gameLog) bool) {
	s.t.Helper()
	s.Command(fastForward)
	for log := s.log(); !shows(log); {
		kills := log.last().kills
		s.Await(what, func() bool {
			log = s.log()
			return shows(log) || log.last().kills != kills
		})
	}
	s.Command(realTime)
}

// join puts the teams on a map, in their colours.
func (s *teamServer) join(alphaColour, betaColour string) {
	s.Command("kick allbots")
	for i, name := range s.names {
		s.Command(fmt.Sprintf(`addbot %s 5 %s 0 "%s"`, arena.Bots[i], []string{alphaColour, betaColour}[i%2], name))
	}
}

func (s *teamServer) playUntilAKill() {
	s.t.Helper()
	kills := s.log().last().kills
	s.playUntil("a kill", func(log *gameLog) bool { return log.last().kills > kills })
}

func (s *teamServer) goLive() {
	s.t.Helper()
	s.Command("set g_warmup 2")
	s.playUntil("the game began", func(log *gameLog) bool { return !log.last().warmUp && len(log.last().players) == len(s.names) })
}

func (s *teamServer) rename(slot int, name string) {
	s.Command(fmt.Sprintf(`!rename %d "%s"`, slot, name))
	s.names[slot] = name
}

// finish plays the game to its limit, and through its intermission to the warm-up on the next map.
func (s *teamServer) finish(nextMap string) {
	s.t.Helper()
	s.Command(fmt.Sprintf(`set nextmap "set g_warmup %s; set fraglimit 0; %s; devmap %s"; set fraglimit 5`, endless, realTime, nextMap))
	s.playUntil("the next map", func(log *gameLog) bool { return log.last().mapName == nextMap && log.last().warmUp })
}
