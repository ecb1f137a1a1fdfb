package wire_test

import (
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func marshal(t testing.TB, entries ...*mvdv1.Entry) []byte {
	data, err := proto.Marshal(&mvdv1.StreamFramesRequest{Entries: entries, ClockUs: 77, Backlog: 3})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func plainFrame() *mvdv1.Entry {
	frame := &mvdv1.Frame{ServerTime: -5, Form: mvdv1.FrameForm_FRAME_FORM_CHANGES, Entities: []byte{1, 2}, Players: []byte{3}}
	return &mvdv1.Entry{Sequence: 1 << 40, CapturedUs: 9, LostFrames: 2, Body: &mvdv1.Entry_Frame{Frame: frame}}
}

func FuzzBatchAgreesWithTheLibrary(f *testing.F) {
	talk := plainFrame()
	talk.GetFrame().Configstrings = []*mvdv1.Configstring{{Index: 6, Value: []byte("1")}}
	talk.GetFrame().Commands = []*mvdv1.Command{{Target: 255, Text: []byte("print")}}
	full := marshal(f, talk, talk)
	f.Add(full)
	f.Add(full[:len(full)/2])
	f.Add(marshal(f, &mvdv1.Entry{Body: &mvdv1.Entry_Frame{Frame: &mvdv1.Frame{}}}, &mvdv1.Entry{}))
	f.Add(marshal(f, plainFrame(), &mvdv1.Entry{Body: &mvdv1.Entry_Stop{Stop: &mvdv1.Stop{}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var batch wire.Batch
		if _, err := batch.Decode(full); err != nil { // so that leftovers would show
			t.Fatal(err)
		}
		got, err := batch.Decode(data)
		want := new(mvdv1.StreamFramesRequest)
		if wantErr := proto.Unmarshal(data, want); (err == nil) != (wantErr == nil) || err == nil && !proto.Equal(got, want) {
			t.Errorf("got %v (%v), want %v (%v)", got, err, want, wantErr)
		}
	})
}

func TestBatchAllocatesNothingForPlainFrames(t *testing.T) {
	var batch wire.Batch
	data := marshal(t, plainFrame(), plainFrame(), plainFrame())
	if n := testing.AllocsPerRun(10, func() { _, _ = batch.Decode(data) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
