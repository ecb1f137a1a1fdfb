package game

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/cclient"
	"github.com/q3mvd/mvd/internal/testbed/netfault"
)

const restartsFrames = 3080

func TestOutageLongerThanTheBufferLosesNothing(t *testing.T) {
	t.Parallel()
	s, spill := startService(t), t.TempDir()
	link := netfault.Start(t, s.GRPC)
	player, input := startFed(t, cclient.Options{Addr: link.Addr, Match: "m", BufferSize: smallestBuffer, Spill: spill, Variant: cclient.Thread})
	input.feed(0.1)
	s.awaitRecording("m")
	link.Refuse()
	input.feed(0.7)
	if len(spillFiles(t, spill)) != 1 {
		t.Error("nothing was spilled")
	}
	link.Restore()
	input.finish()
	wantExit(t, player, 0)
	s.recording("m").wantEngineBytes(t, "restarts")
	if left := spillFiles(t, spill); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// quitDuringOutage leaves the end of the match "m" in a spill folder, and returns the folder.
func quitDuringOutage(t *testing.T, s *service, options cclient.Options, wantStatus int) string {
	t.Helper()
	link := netfault.Start(t, s.GRPC)
	options.Addr, options.Match, options.Spill, options.CloseWait = link.Addr, "m", t.TempDir(), time.Millisecond
	player, input := startFed(t, options)
	input.feed(0.2)
	s.awaitRecording("m")
	link.Refuse()
	input.finish()
	wantExit(t, player, wantStatus)
	return options.Spill
}

func TestNextRunFinishesTheMatch(t *testing.T) {
	t.Parallel()
	s := startService(t)
	spill := quitDuringOutage(t, s, cclient.Options{Variant: cclient.Bits32}, cclient.ExitSpilled)
	path := spillFiles(t, spill)[0]
	file, err := os.ReadFile(path)
	must(t, err)

	cclient.Play(t, cclient.Options{Addr: s.GRPC, Spill: spill, File: capture(t, "edges"), Match: "next", Variant: cclient.Address})
	s.recording("m").wantEngineBytes(t, "restarts")
	s.recording("next").wantEngineBytes(t, "edges")

	// As after a crash between the delivery and the removal of the file.
	must(t, os.WriteFile(path, file, 0o600))
	cclient.Play(t, cclient.Options{Addr: s.GRPC, Spill: spill, Variant: cclient.Address})
	if ids, left := s.matchIDs(), spillFiles(t, spill); len(ids) != 2 || len(left) > 0 {
		t.Errorf("matches %q, files %v", ids, left)
	}
}

func TestRunsThatNeverConnectedAreAllDelivered(t *testing.T) {
	t.Parallel()
	const runs = 34 // more than the client holds at once
	away, spill := testbed.FreeAddr(t), t.TempDir()
	for i := range runs {
		options := cclient.Options{Addr: away, Spill: spill, File: capture(t, "duel"), Frames: i + 1, Match: fmt.Sprint(i), BufferSize: smallestBuffer, CloseWait: time.Millisecond}
		wantExit(t, cclient.Start(t, options), cclient.ExitSpilled)
	}
	s := startService(t)
	cclient.Play(t, cclient.Options{Addr: s.GRPC, Spill: spill, Variant: cclient.Address})
	for i := range runs {
		if r := s.recording(fmt.Sprint(i)); r.Frames != i+1 || len(r.Gaps) > 0 {
			t.Errorf("run %d: %d frames, gaps %v", i, r.Frames, r.Gaps)
		}
	}
}

// wantDeclaredEnd checks for the start of the capture "restarts", and a gap in place of the rest.
func (r recording) wantDeclaredEnd(t *testing.T) {
	t.Helper()
	engine, err := os.ReadFile(testbed.Capture(t, "restarts.mvd"))
	must(t, err)
	if !bytes.HasPrefix(content(engine), content(r.file)) || r.Frames == restartsFrames {
		t.Errorf("its %d frames are not a first part of the engine's", r.Frames)
	}
	if len(r.Gaps) != 1 || r.Gaps[0].Frame != r.Frames {
		t.Errorf("want a gap after frame %d, got %+v", r.Frames, r.Gaps)
	}
}

// graceFlags give the test ample time to start the next run, and then end the match soon.
var graceFlags = []string{"--grace", "8s"}

func TestQuitPastTheSpillLimitIsDeclared(t *testing.T) {
	t.Parallel()
	const limit = 500 << 10
	s := startService(t, graceFlags...)
	spill := quitDuringOutage(t, s, cclient.Options{SpillLimit: limit}, cclient.ExitUndelivered)
	info, err := os.Stat(spillFiles(t, spill)[0])
	must(t, err)
	if info.Size() > limit {
		t.Errorf("the spill file has %d bytes", info.Size())
	}
	cclient.Play(t, cclient.Options{Addr: s.GRPC, Spill: spill})
	s.recording("m").wantDeclaredEnd(t)
}

func TestDamagedSpillFileIsDeliveredUpToTheDamageAndKept(t *testing.T) {
	t.Parallel()
	s := startService(t, graceFlags...)
	spill := quitDuringOutage(t, s, cclient.Options{}, cclient.ExitSpilled)
	path := spillFiles(t, spill)[0]
	file, err := os.ReadFile(path)
	must(t, err)
	file[len(file)-5000] ^= 1
	must(t, os.WriteFile(path, file, 0o600))

	cclient.Play(t, cclient.Options{Addr: s.GRPC, Spill: spill})
	s.recording("m").wantDeclaredEnd(t)
	if left := spillFiles(t, spill); len(left) != 1 || left[0] != path+".bad" {
		t.Errorf("the folder has %v", left)
	}
}

func TestDroppedFramesAreCountedAndTheRestIsTrue(t *testing.T) {
	t.Parallel()
	s := startService(t)
	link := netfault.Start(t, s.GRPC)
	link.Refuse()
	player, input := startFed(t, cclient.Options{Addr: link.Addr, Match: "m", BufferSize: smallestBuffer, Drop: true, Variant: cclient.Address})
	input.feed(0.85)
	link.Restore()
	s.awaitRecording("m")
	// The player shows notices only between frames. This one comes with an acknowledgement.
	player.Await("the buffer had room again", func() bool {
		input.feed(0.001)
		return strings.Contains(player.Log(), `recording "m"`)
	})
	input.finish()
	wantExit(t, player, 0)

	r, lost := s.recording("m"), 0
	for _, gap := range r.Gaps {
		lost += gap.Lost
	}
	if said := fmt.Sprintf("lost %d\n", lost); lost == 0 || r.Frames+lost != restartsFrames || !strings.Contains(player.Log(), said) {
		t.Fatalf("%d frames, and gaps %+v", r.Frames, r.Gaps)
	}
	engine, err := os.ReadFile(testbed.Capture(t, "restarts.mvd"))
	must(t, err)
	want := states(t, recording{file: engine})
	for serverTime, state := range states(t, r) {
		if want[serverTime] != state {
			t.Fatalf("the state at server time %d is not the engine's", serverTime)
		}
	}
}

// states gives a digest of the configstrings, entities and players at each server time.
func states(t *testing.T, r recording) map[int32]uint32 {
	t.Helper()
	digests := map[int32]uint32{}
	table := r.each(t, func(*demo.Frame) {}).Configstrings.Clone()
	r.each(t, func(f *demo.Frame) {
		must(t, table.Apply(f.Configstrings))
		var state []byte
		for index, value := range table.All() {
			state = append(strconv.AppendInt(state, int64(index), 10), value...)
		}
		for _, entity := range f.Entities() {
			state, _ = binary.Append(state, binary.LittleEndian, entity.State[:])
		}
		for _, player := range f.Players() {
			state, _ = binary.Append(state, binary.LittleEndian, player[:])
		}
		digests[f.ServerTime] = crc32.ChecksumIEEE(state)
	})
	return digests
}
