package camera

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/clientdemo"
	"github.com/q3mvd/mvd/demo/clientdemo/message"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/relay/internal/history"
)

const (
	// A client drops the connection if 64 commands pile up between receiving and running them, and it
	// acknowledges them before it runs them. So they go out in bursts of at most this many, and then at a pace.
	commandBurst, commandPace = 32, 16 // milliseconds a command
	// maxWaiting bounds the commands that wait for their turn. Later ones are dropped.
	maxWaiting = 128
	// boardPause is the least time between two scoreboards that nobody asked for, in milliseconds.
	boardPause = 500
)

// console keeps a client's configstrings right, and sends it commands.
type console struct {
	commands       clientdemo.Commands
	unacknowledged []message.Command
	released       int32 // the number of the last command that was sent
	busyUntil      int32 // the client's time by which it has run what it was sent, at the pace
	closed         bool  // nothing more is queued before the next game state

	table      demo.Configstrings // as the client should have it
	from       *history.Table     // what that was made of
	shift      int32              // of the times in configstrings and commands
	systemInfo []byte

	board   *history.Board // the last that was sent, or nil if the client needs one
	boardAt int32
}

// ownInfo is the configstring of the viewer's own slot. No scoreboard lists it.
const ownInfo = `n\ \t\3\model\sarge\hmodel\sarge\c1\4\c2\5\hc\100\w\0\l\0\tt\0\tl\0`

var folderName = regexp.MustCompile(`^\w[\w+-]{0,30}(\.[\w+-]{1,30})?$`)

// Folder returns the mod folder that a recording needs, or "" for the base game.
func Folder(t *history.Table) string {
	known := map[string]string{"CPMA": "cpma", "OSP": "osp", "Team Arena": "missionpack"}
	folder := cmp.Or(text.InfoValue(t.Get(demo.ConfigSystemInfo), "fs_game"), known[t.Mod.Name])
	if !folderName.MatchString(folder) || slices.Contains([]string{"baseq3", "baseoa"}, strings.ToLower(folder)) {
		return ""
	}
	return folder
}

// gamestate begins a map. A client copies the system info into its settings, so of the recorded one only the folder is kept.
func (c *console) gamestate(t *history.Table, shift int32, serverID int) *message.Gamestate {
	c.systemInfo = fmt.Appendf(nil, `\sv_serverid\%d\sv_pure\0\sv_cheats\0\g_synchronousClients\0\pmove_fixed\0`, serverID)
	if folder := Folder(t); folder != "" {
		c.systemInfo = append(c.systemInfo, `\fs_game\`+folder...)
	}
	c.from, c.board, c.unacknowledged, c.busyUntil, c.closed = nil, nil, nil, 0, false
	c.setTable(t, shift)
	return c.commands.Gamestate(&c.table, ownSlot)
}

func (c *console) setTable(t *history.Table, shift int32) {
	if t == c.from && shift == c.shift {
		return
	}
	c.from, c.shift = t, shift
	for index := range demo.MaxConfigstrings {
		value := t.Get(index)
		switch {
		case index == demo.ConfigSystemInfo:
			value = c.systemInfo
		case index == demo.ConfigServerInfo:
			value = withoutLocks(value)
		case index == demo.ConfigPlayers+ownSlot && len(value) == 0:
			value = []byte(ownInfo)
		case len(value) > 0:
			value = t.Mod.ShiftConfigstring(index, value, shift)
		}
		if !bytes.Equal(value, c.table.Get(index)) && c.table.Set(index, value) == nil {
			c.commands.ConfigstringsChanged()
		}
	}
}

// withoutLocks returns the server info without the key that makes OpenArena's
// client overwrite its saved graphics settings, and restart its renderer.
func withoutLocks(serverInfo []byte) (kept []byte) {
	for key, value := range text.Info(serverInfo) {
		if !strings.EqualFold(key, "videoflags") {
			kept = fmt.Appendf(kept, `\%s\%s`, key, value)
		}
	}
	return kept
}

// update brings the client up to a moment.
func (c *console) update(t *history.Table, board *history.Board, now *timing) {
	if c.closed {
		return
	}
	shift := now.shift()
	if now.rate != 1 {
		shift = c.steadyShift(t, now)
	}
	all := c.board == nil || shift != c.shift && len(board.Standing) > 0
	c.setTable(t, shift)
	if all {
		for _, command := range board.Standing {
			c.forward(command)
		}
	}
	if all || board != c.board && now.time-c.boardAt >= boardPause {
		c.forward(board.Scores)
		c.board, c.boardAt = board, now.time
	}
}

// steadyShift is for a pause and other speeds, in which the true shift changes with every snapshot. It
// changes only when the client's clock would show the wrong second, and then sets that to the start of the right one.
func (c *console) steadyShift(t *history.Table, now *timing) int32 {
	const second, margin = 1000, 200
	clock := now.gameTime - t.State.Start - int32(t.State.Paused.Milliseconds())
	into := (clock%second + second) % second
	if shownInto := into + now.shift() - c.shift; shownInto >= 0 && shownInto < second-margin {
		return c.shift
	}
	return now.shift() + into
}

// forward queues a command of the recording.
func (c *console) forward(command []byte) { c.add(c.from.Mod.ShiftCommand(command, c.shift)) }

func (c *console) add(command []byte) {
	if !c.closed && c.commands.Waiting() < maxWaiting {
		c.commands.Add(command)
	}
}

// release returns the commands for a message.
func (c *console) release(now int32) []message.Command {
	c.busyUntil = max(c.busyUntil, now)
	had, room := len(c.unacknowledged), commandBurst-int(c.busyUntil-now+commandPace-1)/commandPace
	c.unacknowledged = c.commands.Release(&c.table, min(had+room, commandBurst))
	count := int32(len(c.unacknowledged) - had)
	c.released, c.busyUntil = c.released+count, c.busyUntil+count*commandPace
	return c.unacknowledged
}

func (c *console) acknowledge(number int32) {
	if len(c.unacknowledged) > 0 && number >= c.unacknowledged[0].Number {
		c.commands.Acknowledge(number)
		c.unacknowledged = c.commands.Release(&c.table, 0)
	}
}

// Quotable returns text that can stand between a command's quotes: one line, with no quote of its own.
func Quotable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '"':
			return '\''
		case r < ' ' || r == 0x7f:
			return -1
		case r > 0x7f:
			return '.' // as the client would show each of its bytes
		}
		return r
	}, s)
}
