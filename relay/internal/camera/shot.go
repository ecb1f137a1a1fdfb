package camera

import (
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/clientdemo"
	"github.com/q3mvd/mvd/demo/clientdemo/message"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/msg"
	"github.com/q3mvd/mvd/relay/internal/history"
)

// slotSet has a bit for each entity slot.
type slotSet [16]uint64

func (s *slotSet) has(slot int) bool { return s[slot>>6&15]>>(slot&63)&1 != 0 }
func (s *slotSet) add(slot int)      { s[slot>>6&15] |= 1 << (slot & 63) }

// shot is all that it takes to make a snapshot again. The next snapshots are deltas of one that
// the client has acknowledged, and a shot is a thirtieth of the size of its snapshot.
type shot struct {
	number int32 // of its message
	frame  *history.Frame
	timing
	flags  uint8
	player msg.Player
	// seen has the entities in view. Those that are also in muted have an event that the viewer must not hear.
	seen, muted slotSet
}

// Scratch is the memory in which snapshots are made. Cameras that take turns can share one. The zero value is ready for use.
type Scratch struct {
	snapshot, base rendering
	frame          demo.Frame
	nearest        []message.Entity
}

type rendering struct {
	message.Snapshot
	states [clientdemo.MaxEntities]msg.Entity
}

// eventOf returns the event that an entity carries, or 0, and whether it is nothing but that event.
func eventOf(e *msg.Entity) (event uint32, only bool) {
	if kind := e[msg.EntityType]; kind > mod.TypeEvents {
		return kind << 16, true
	}
	return e[msg.EntityEvent], false
}

// look chooses the entities that the player in a slot sees, at most limit of them.
func (s *shot) look(slot, limit int, scratch *Scratch) {
	s.seen = slotSet{}
	own, count := s.player.ClientNum(), 0
	for _, e := range s.frame.Entities {
		if at := e.Slot(); at != slot && at != own && e.VisibleTo(slot) {
			s.seen.add(at)
			count++
		}
	}
	if count <= limit {
		return
	}
	scratch.frame.Reset()
	for _, e := range s.frame.Entities {
		if s.seen.has(e.Slot()) {
			*scratch.frame.AddEntity(e.Slot()) = demo.Entity{State: *e.State, Visibility: e.Visibility}
		}
	}
	eye := s.player
	eye[msg.PlayerClientNum], scratch.frame.ServerTime, s.seen = uint32(slot), s.frame.ServerTime, slotSet{}
	scratch.nearest = clientdemo.AppendVisible(scratch.nearest[:0], &scratch.frame, &eye, limit)
	for _, e := range scratch.nearest {
		s.seen.add(e.Slot)
	}
}

// mute finds the events that are over. An entity keeps its event for 300 ms, and a client plays it when
// it first sees it. That would be the second time for a player whom the viewer has just stopped following.
// before is the last shot, or nil after a jump, when every event that is there already is over.
func (s *shot) mute(before *shot) {
	s.muted = slotSet{}
	for _, e := range s.frame.Entities {
		slot := e.Slot()
		if !s.seen.has(slot) || before != nil && before.seen.has(slot) && !before.muted.has(slot) {
			continue
		}
		event, _ := eventOf(e.State)
		if event == 0 {
			continue
		}
		if before == nil {
			s.muted.add(slot)
		} else if old := before.frame.Entity(slot); old != nil {
			if was, _ := eventOf(old); was == event {
				s.muted.add(slot)
			}
		}
	}
}

// render makes the shot's snapshot.
func (s *shot) render(into *rendering) *message.Snapshot {
	into.Number, into.ServerTime, into.Flags, into.Player = s.number, s.time, s.flags, s.player
	entities := into.Entities[:0]
	for _, e := range s.frame.Entities {
		slot, state := e.Slot(), e.State
		if !s.seen.has(slot) {
			continue
		}
		muted := s.muted.has(slot)
		if _, only := eventOf(state); muted && only {
			continue
		}
		if muted || s.changes(state) {
			state = &into.states[len(entities)]
			if *state = *e.State; muted {
				state[msg.EntityEvent] = 0
			}
			s.entity(state)
		}
		entities = append(entities, message.Entity{Slot: slot, State: state})
	}
	into.Entities = entities
	return &into.Snapshot
}
