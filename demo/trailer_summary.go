package demo

import "math"

func appendInt(dst []byte, v int) []byte { return le.AppendUint32(dst, uint32(v)) }

func appendBool(dst []byte, v bool) []byte {
	if v {
		return append(dst, 1)
	}
	return append(dst, 0)
}

func appendSummary(dst []byte, s *Summary) []byte {
	dst = appendDuration(appendInt(appendInt(dst, s.Frames), s.Keyframes), s.Duration)
	dst = appendBlob(appendBlob(appendInt(dst, s.FPS), s.Map), s.Mod)
	dst = appendBool(appendInt(dst, s.GameType), s.Ended)
	dst = appendInt(appendInt(dst, s.RedScore), s.BlueScore)
	for _, v := range append(s.Bounds.Min[:], s.Bounds.Max[:]...) {
		dst = le.AppendUint32(dst, math.Float32bits(v))
	}
	dst = appendInt(dst, len(s.Players))
	for _, p := range s.Players {
		dst = appendBool(append(dst, byte(p.Slot)), p.Bot)
		dst = appendInt(appendInt(dst, int(p.Team)), p.Score)
		dst = appendBlob(appendDuration(appendDuration(dst, p.Joined), p.Left), p.Name)
	}
	dst = appendInt(dst, len(s.Gaps))
	for _, g := range s.Gaps {
		dst = appendDuration(appendInt(appendLoss(dst, g), g.Frame), g.Elapsed)
	}
	dst = appendInt(dst, len(s.Anchors))
	for _, a := range s.Anchors {
		dst = le.AppendUint64(appendDuration(appendInt(dst, a.Frame), a.Elapsed), toUnixNano(a.Wall))
	}
	return dst
}

func readSummary(in *input) Summary {
	s := Summary{
		Frames: readCount(in), Keyframes: readCount(in), Duration: readDuration(in),
		FPS: readCount(in), Map: string(in.blob()), Mod: string(in.blob()),
		GameType: int(in.i32()), Ended: in.u8() != 0, RedScore: int(in.i32()), BlueScore: int(in.i32()),
	}
	for _, corner := range []*[3]float32{&s.Bounds.Min, &s.Bounds.Max} {
		for i := range corner {
			corner[i] = math.Float32frombits(in.u32())
		}
	}
	for n := readCount(in); n > 0 && in.err == nil; n-- {
		s.Players = append(s.Players, Player{
			Slot: in.u8(), Bot: in.u8() != 0, Team: Team(in.i32()), Score: int(in.i32()),
			Joined: readDuration(in), Left: readDuration(in), Name: string(in.blob()),
		})
	}
	for n := readCount(in); n > 0 && in.err == nil; n-- {
		g := readLoss(in)
		g.Frame, g.Elapsed = readCount(in), readDuration(in)
		s.Gaps = append(s.Gaps, g)
	}
	for n := readCount(in); n > 0 && in.err == nil; n-- {
		s.Anchors = append(s.Anchors, Anchor{readCount(in), readDuration(in), fromUnixNano(in.i64())})
	}
	return s
}
