package relay

import (
	"time"

	"github.com/q3mvd/mvd/demo/clientdemo/message"
)

const (
	// catchUp is how late a snapshot is still sent. After a short stall a client so gets every one.
	catchUp = 250 * time.Millisecond
	// A client that has been silent for quietAfter gets only one snapshot in each quietInterval.
	quietAfter, quietInterval = 3 * time.Second, time.Second
	// loadingInterval is the time between the empty messages by which a client shows whether it got its game state.
	loadingInterval = 500 * time.Millisecond
	// leaveTime lets a client run its last commands before the next game state. It would otherwise apply them to the new map.
	leaveTime = time.Second
	// longestMap keeps a client's time within its 31 bits.
	longestMap = 20 * 24 * time.Hour
	// packetOverhead is the size of the IP and UDP headers, which count against a client's rate.
	packetOverhead = 28
)

// serve sends a viewer what is due, and sets when to do so again.
func (s *Server) serve(v *viewer, now time.Duration) {
	defer s.survive(v)
	if v.next != nil && (v.state == waiting || v.state == playing) && s.prepare(v) {
		if v.state == waiting {
			s.accept(v)
		} else {
			s.tell(v.addr, v.next.title())
			v.camera.Print("^3Next: " + v.next.title())
			v.camera.Close()
			v.state, v.since = leaving, now
		}
	}
	// One snapshot is enough for a turn. A viewer who is further behind catches up in the next ones.
	for sent := false; v.due <= now; {
		switch {
		case v.state < loading:
			v.due = now + pollTime
		case v.free > now:
			v.due = v.free
		case v.channel.Busy():
			s.packet = v.channel.SendMore(s.packet[:0])
			s.send(v, now)
		case v.state == loading:
			s.serveLoading(v, now)
		case v.state == leaving && now-v.since >= leaveTime && v.camera.Flushed():
			s.loadNext(v, now)
		default:
			clock := v.camera.Due(v.clock(max(v.earliest, v.free, now-catchUp)))
			if v.due = v.timeOf(clock); v.due > now || sent {
				return
			}
			s.sendSnapshot(v, clock, now)
			sent = true
		}
	}
}

func (s *Server) serveLoading(v *viewer, now time.Duration) {
	m := message.Message{Acknowledged: v.channel.LastCommand()}
	if v.gamestateNumber == 0 {
		m.Gamestate, v.gamestateNumber = v.gamestate, v.channel.Next()
	} else if now < v.earliest {
		v.due = v.earliest
		return
	}
	v.earliest = now + loadingInterval
	s.transmit(v, m.Append(s.message[:0]), nil, now)
}

// sendSnapshot sends the snapshot for a time of the client's.
func (s *Server) sendSnapshot(v *viewer, clock int32, now time.Duration) {
	at := v.timeOf(clock)
	m := message.Message{Acknowledged: v.channel.LastCommand()}
	data := v.camera.Snapshot(s.message[:0], &m, v.channel.Next(), clock, v.free > v.earliest, &s.scratch)
	s.transmit(v, data, m.Commands, now)
	// A snapshot waits for a frame. Counting from when it could have gone keeps the average at the client's snaps.
	if v.earliest = max(v.earliest+v.interval, at+v.interval/4); now-v.heard > quietAfter {
		v.earliest = at + quietInterval
	}
	switch {
	case v.next != nil:
	case now-v.entered > longestMap:
		v.next = v.current
	case v.camera.AtEnd():
		s.moveOn(v)
	default:
		v.toldEnd, v.sentOn = false, false
	}
}

// transmit sends a message, or its first fragment.
func (s *Server) transmit(v *viewer, data []byte, commands []message.Command, now time.Duration) {
	s.message, s.packet = data, v.channel.Send(s.packet[:0], data, commands)
	s.send(v, now)
}

// send sends the packet, and counts it against the viewer's rate.
func (s *Server) send(v *viewer, now time.Duration) {
	s.write(s.packet, v.addr)
	v.free = max(v.free, now-catchUp) + time.Duration(len(s.packet)+packetOverhead)*time.Second/time.Duration(v.rate)
}
