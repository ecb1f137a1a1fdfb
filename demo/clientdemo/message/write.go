package message

import "github.com/q3mvd/mvd/msg"

// Append appends the message to dst, and may overwrite dst's spare capacity.
// The caller checks that the message is no longer than [MaxSize].
func (m *Message) Append(dst []byte) []byte {
	var w msg.Writer
	w.Reset(dst)
	w.WriteBits(uint32(m.Acknowledged), 32)
	for _, c := range m.Commands {
		w.WriteBits(opCommand, 8)
		w.WriteBits(uint32(c.Number), 32)
		writeString(&w, c.Text)
	}
	if m.Gamestate != nil {
		writeGamestate(&w, m.Gamestate)
	}
	if m.Snapshot != nil {
		writeSnapshot(&w, m.Snapshot, m.Base, m.Baselines)
	}
	w.WriteBits(opEnd, 8)
	return w.Bytes()
}

// ConfigstringSize returns the bytes that a configstring takes in a game state, or one more.
func ConfigstringSize(index int, value []byte) int {
	var w msg.Writer
	writeConfigstring(&w, index, value)
	return w.BitLen()/8 + 1
}

func writeString(w *msg.Writer, s []byte) {
	w.WriteData(s)
	w.WriteBits(0, 8)
}

func writeConfigstring(w *msg.Writer, index int, value []byte) {
	w.WriteBits(opConfigstring, 8)
	w.WriteBits(uint32(index), 16)
	writeString(w, value)
}

func writeGamestate(w *msg.Writer, g *Gamestate) {
	w.WriteBits(opGamestate, 8)
	w.WriteBits(uint32(g.LastCommand), 32)
	for index, value := range g.Configstrings {
		if len(value) > 0 {
			writeConfigstring(w, index, value)
		}
	}
	for _, e := range g.Baselines {
		w.WriteBits(opBaseline, 8)
		w.WriteEntity(e.Slot, nil, e.State, true)
	}
	w.WriteBits(opEnd, 8)
	w.WriteBits(uint32(g.Slot), 32)
	w.WriteBits(uint32(g.ChecksumFeed), 32)
}

var noSnapshot Snapshot

func writeSnapshot(w *msg.Writer, s, base *Snapshot, baselines []Entity) {
	var age int32
	if base == nil {
		base = &noSnapshot
	} else {
		age = s.Number - base.Number
	}
	w.WriteBits(opSnapshot, 8)
	w.WriteBits(uint32(s.ServerTime), 32)
	w.WriteBits(uint32(age), 8)
	w.WriteBits(uint32(s.Flags), 8)
	w.WriteBits(uint32(len(s.AreaMask)), 8)
	w.WriteData(s.AreaMask)
	w.WritePlayer(&base.Player, &s.Player)

	old := base.Entities
	for _, e := range s.Entities {
		for ; len(old) > 0 && old[0].Slot < e.Slot; old = old[1:] {
			w.WriteEntityRemoval(old[0].Slot)
		}
		if len(old) > 0 && old[0].Slot == e.Slot {
			w.WriteEntity(e.Slot, old[0].State, e.State, false)
			old = old[1:]
		} else {
			w.WriteEntity(e.Slot, baselineOf(baselines, e.Slot), e.State, true)
		}
	}
	for _, e := range old {
		w.WriteEntityRemoval(e.Slot)
	}
	w.WriteBits(msg.NoSlot, msg.SlotBits)
}
