// Package message reads and writes the messages that a game server sends to a client: game
// states, reliable commands and snapshots. It covers protocols 66 to 71, whose messages are alike.
//
// A demo file and a network packet each wrap such a message and give it a number. This package
// knows neither of them, and nothing of a recording. Package clientdemo decides what a message holds.
package message

import (
	"cmp"
	"slices"

	"github.com/q3mvd/mvd/msg"
)

// Limits that the engine fixes.
const (
	MaxSize          = 16383 // bytes in a message that every client accepts
	MaxAge           = 31    // messages between a snapshot and the one that it is a delta of
	MaxConfigstrings = 1024
	maxAreaMask      = 32 // bytes
)

// The numbers that begin the parts of a message.
const (
	opNothing      = 1
	opGamestate    = 2
	opConfigstring = 3
	opBaseline     = 4
	opCommand      = 5
	opDownload     = 6
	opSnapshot     = 7
	opEnd          = 8
	opSpeex        = 9
	opOpus         = 10
)

// Message is all that a server sends to a client at one time. Any part may be missing.
type Message struct {
	Acknowledged int32 // the number of the client's last command that the server has
	Commands     []Command
	Gamestate    *Gamestate
	Snapshot     *Snapshot

	// Base is the snapshot that Snapshot is a delta of, or nil for none. Its number
	// is lower by at most MaxAge, and it was sent after the last game state.
	Base *Snapshot
	// Baselines are those of the last game state. An entity that Base lacks is a delta of its baseline.
	Baselines []Entity
}

// Command is a reliable command. A server repeats it in each message until the client acknowledges its number.
type Command struct {
	Number int32
	Text   []byte // with no zero byte
}

// Gamestate makes a client load a map.
type Gamestate struct {
	LastCommand   int32    // the number of the last command before it
	Configstrings [][]byte // by index, with no zero byte; an empty one is not sent
	Baselines     []Entity // by ascending slot
	Slot          int      // the client's own
	ChecksumFeed  int32    // which only a pure server needs
}

// Entity is an entity's state in a slot. Snapshots may share a state.
type Entity struct {
	Slot  int
	State *msg.Entity
}

// Snapshot is what a client sees of one server frame.
type Snapshot struct {
	Number     int32 // of its message
	ServerTime int32
	Flags      uint8
	AreaMask   []byte // a set bit hides an area of the map; at most 32 bytes
	Player     msg.Player
	Entities   []Entity // by ascending slot

	states []msg.Entity // backs the entities of a copy
}

// Bits of [Snapshot.Flags].
const (
	FlagRateDelayed = 1 // the server held snapshots back to keep to the client's rate
	FlagNotActive   = 2 // the client has not entered the game, and ignores the snapshot
	FlagServerCount = 4 // flips at each map_restart
)

// CopyFrom makes s a copy of from that shares no memory with it. It reuses the memory of s.
func (s *Snapshot) CopyFrom(from *Snapshot) {
	if s == from {
		return
	}
	s.Number, s.ServerTime, s.Flags, s.Player = from.Number, from.ServerTime, from.Flags, from.Player
	s.AreaMask, s.states = append(s.AreaMask[:0], from.AreaMask...), s.states[:0]
	for _, e := range from.Entities {
		s.add(e.Slot, e.State)
	}
	s.listEntities()
}

// add appends a copy of a state to the snapshot's own memory, and returns that copy.
func (s *Snapshot) add(slot int, state *msg.Entity) *msg.Entity {
	s.states = append(s.states, *state)
	added := &s.states[len(s.states)-1]
	added[msg.EntityNumber] = uint32(slot)
	return added
}

// listEntities makes the entities those in the snapshot's own memory.
func (s *Snapshot) listEntities() {
	s.Entities = s.Entities[:0]
	for i := range s.states {
		s.Entities = append(s.Entities, Entity{s.states[i].Int(msg.EntityNumber), &s.states[i]})
	}
}

var zeroEntity msg.Entity

// baselineOf returns the baseline of a slot, which is all zero if the game state gave none.
func baselineOf(baselines []Entity, slot int) *msg.Entity {
	if i, ok := slices.BinarySearchFunc(baselines, slot, func(e Entity, slot int) int { return cmp.Compare(e.Slot, slot) }); ok {
		return baselines[i].State
	}
	return &zeroEntity
}
