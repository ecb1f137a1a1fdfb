// Command cutcaptures makes the files in testdata/captures from the long captures. It needs the
// zstd command.
//
//	go run ./internal/testbed/cutcaptures ../shared/captures testdata/captures
//
// It copies frames as bytes, and uses neither package msg nor package demo. The cuts therefore
// hold what the engine's encoder wrote, and can show a fault in ours.
package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// cut is a range of the frames of one capture.
type cut struct {
	name          string
	first, frames int // first must be a keyframe, so a multiple of 150
	// The game's log has no times, so the range of its kills is given too. The first kill is 0.
	firstKill, kills int
	tvd              bool // TVD1 has no keyframes, so its cut must begin at frame 0
}

var cuts = []cut{
	{name: "restarts", frames: 3080, kills: 25},
	{name: "edges", frames: 320},
	{name: "duel", frames: 600, kills: 1, tvd: true},
	{name: "ctf-6v6", first: 3000, frames: 340, firstKill: 95, kills: 14},
	{name: "ffa-64", frames: 30},
}

const (
	keyframeInterval = 150
	indexOffsetAt    = 16
	endOfTable       = 0xFFFF
	entityRecordSize = 2 + 4 + 4 + 208 // slot, svFlags, singleClient, entityState_t
	playerRecordSize = 1 + 468         // slot, playerState_t
)

var le = binary.LittleEndian

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: cutcaptures FROM_FOLDER TO_FOLDER")
	}
	for _, c := range cuts {
		read := func(extension string) []byte {
			data, err := os.ReadFile(filepath.Join(os.Args[1], c.name+extension))
			check(err)
			return data
		}
		write := func(extension string, data []byte) {
			check(os.WriteFile(filepath.Join(os.Args[2], c.name+extension), data, 0o644))
		}
		raw, table, times := c.cutRaw(zstd(read(".q3raw.zst"), "--decompress"))
		write(".q3raw.zst", zstd(raw, "-19"))
		write(".mvd", c.cutMVD(read(".mvd"), table, times))
		if c.tvd {
			write(".tvd", c.cutTVD(read(".tvd"), times))
		}
		if c.kills > 0 {
			lines := strings.SplitAfter(string(read(".kills.tsv")), "\n")
			write(".kills.tsv", []byte(lines[0]+strings.Join(lines[1+c.firstKill:][:c.kills], "")))
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func zstd(data []byte, flag string) []byte {
	cmd := exec.Command("zstd", "--stdout", flag)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(data), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		check(fmt.Errorf("zstd %s: %w", flag, err))
	}
	return out
}

// cutRaw also returns the configstrings before the cut's first frame, and each frame's server time.
func (c cut) cutRaw(file []byte) (out []byte, table configstrings, times []uint32) {
	in := &reader{data: file}
	head, table := in.header(16)
	for range c.first {
		in.rawFrame(table)
	}
	start := in.at
	for range c.frames {
		times = append(times, in.rawFrame(configstrings{}))
	}
	return slices.Concat(head, table.bytes(), file[start:in.at]), table, times
}

// cutMVD gives the engine's frames a header and an index that fit the cut.
func (c cut) cutMVD(file []byte, table configstrings, times []uint32) []byte {
	in := &reader{data: file}
	head, _ := in.header(24)
	for range c.first {
		in.encodedFrame()
	}
	out := slices.Concat(head, table.bytes())
	index := le.AppendUint32(nil, uint32((c.frames+keyframeInterval-1)/keyframeInterval))
	for i, serverTime := range times {
		if i%keyframeInterval == 0 {
			index = le.AppendUint64(le.AppendUint32(index, serverTime), uint64(len(out)))
		}
		out = append(out, in.encodedFrame()...)
	}
	le.PutUint64(out[indexOffsetAt:], uint64(len(out)))
	return append(out, index...)
}

// cutTVD compresses the first frames again, and corrects the duration in the trailer.
func (c cut) cutTVD(file []byte, times []uint32) []byte {
	in := &reader{data: file}
	in.header(16)
	trailerAt := len(file) - int(le.Uint32(file[len(file)-4:]))
	frames := &reader{data: zstd(file[in.at:trailerAt], "--decompress")}
	for range c.frames {
		frames.encodedFrame()
	}
	trailer := file[trailerAt:]
	_, duration, _ := bytes.Cut(trailer, []byte("dur\x00\x04\x00"))
	le.PutUint32(duration, times[len(times)-1]-times[0])
	return slices.Concat(file[:in.at], zstd(frames.data[:frames.at], "-19"), trailer)
}

type configstrings map[int][]byte

// bytes returns the table as a header has it.
func (table configstrings) bytes() (out []byte) {
	for _, index := range slices.Sorted(maps.Keys(table)) {
		if value := table[index]; len(value) > 0 {
			out = append(le.AppendUint16(le.AppendUint16(out, uint16(index)), uint16(len(value))), value...)
		}
	}
	return le.AppendUint16(out, endOfTable)
}

// reader steps through a file that is known to be whole.
type reader struct {
	data []byte
	at   int
}

func (r *reader) take(n int) []byte {
	r.at += n
	return r.data[r.at-n : r.at]
}

func (r *reader) u16() int { return int(le.Uint16(r.take(2))) }

// header returns the bytes before the configstrings, and those. The map's name begins at mapAt.
func (r *reader) header(mapAt int) (head []byte, table configstrings) {
	r.take(mapAt)
	for range 2 { // the map's name and the timestamp
		r.take(bytes.IndexByte(r.data[r.at:], 0) + 1)
	}
	head, table = r.data[:r.at], configstrings{}
	for index := r.u16(); index != endOfTable; index = r.u16() {
		table[index] = r.take(r.u16())
	}
	return head, table
}

// rawFrame skips a frame of a raw capture, and applies its configstrings to table.
func (r *reader) rawFrame(table configstrings) (serverTime uint32) {
	serverTime = le.Uint32(r.take(4))
	r.take(r.u16() * entityRecordSize)
	r.take(int(r.take(1)[0]) * playerRecordSize)
	for range r.u16() {
		index := r.u16()
		table[index] = r.take(r.u16())
	}
	for range r.u16() {
		r.take(1) // the command's target
		r.take(r.u16())
	}
	return serverTime
}

// encodedFrame returns a frame of MVD1 or TVD1, with its size in front.
func (r *reader) encodedFrame() []byte { return r.take(4 + int(le.Uint32(r.data[r.at:]))) }
