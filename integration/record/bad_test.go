package record

import (
	"bytes"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

type request = mvdv1.StreamFramesRequest

// Each bad message ends its own stream, and neither the frames before it nor another match suffer.
func TestBadStreams(t *testing.T) {
	_, api := start(t, "--grace", "2s")
	const whole, changes = mvdv1.FrameForm_FRAME_FORM_WHOLE, mvdv1.FrameForm_FRAME_FORM_CHANGES
	frame := func(sequence uint64, f *mvdv1.Frame) *mvdv1.Entry {
		return &mvdv1.Entry{Sequence: sequence, Body: &mvdv1.Entry_Frame{Frame: f}}
	}
	next := func(entries ...*mvdv1.Entry) *request { return &request{Entries: entries} }
	bad := func(f *mvdv1.Frame) *request { return next(frame(5, f)) }
	entity := func(slot int) []byte { return append([]byte{byte(slot), byte(slot >> 8)}, make([]byte, 216)...) }

	bystander := api.Walker("bystander")
	must(t, bystander.Start(mvdv1.StartKind_START_KIND_EXACT, "bystander", nil))
	cases := map[string]struct {
		message *request
		cause   string
	}{
		"short entity":      {bad(&mvdv1.Frame{Form: whole, Entities: make([]byte, 100)}), "size"},
		"short player":      {bad(&mvdv1.Frame{Form: whole, Players: make([]byte, 468)}), "size"},
		"short change":      {bad(&mvdv1.Frame{Form: changes, Entities: []byte{1, 0, 1, 1, 9}}), "size"},
		"entity slot":       {bad(&mvdv1.Frame{Form: whole, Entities: entity(1023)}), "slot"},
		"player slot":       {bad(&mvdv1.Frame{Form: changes, Players: []byte{64, 0, 0}}), "slot"},
		"slot order":        {bad(&mvdv1.Frame{Form: whole, Entities: append(entity(2), entity(1)...)}), "order"},
		"no form":           {bad(&mvdv1.Frame{}), "form"},
		"long configstring": {bad(&mvdv1.Frame{Form: whole, Configstrings: []*mvdv1.Configstring{{Value: bytes.Repeat([]byte("x"), 8192)}}}), "8191"},
		"configstring":      {bad(&mvdv1.Frame{Form: whole, Configstrings: []*mvdv1.Configstring{{Index: 1024}}}), "index"},
		"command target":    {bad(&mvdv1.Frame{Form: whole, Commands: []*mvdv1.Command{{Target: 64}}}), "target"},
		"skipped entry":     {next(frame(6, &mvdv1.Frame{Form: whole})), "order"},
		"repeated entry":    {next(frame(4, &mvdv1.Frame{Form: whole})), "order"},
		"empty entry":       {next(&mvdv1.Entry{Sequence: 5}), "body"},
		"second hello":      {&request{Hello: &mvdv1.Hello{}}, "hello"},
		"sv_fps":            {next(&mvdv1.Entry{Sequence: 5, Body: &mvdv1.Entry_GameState{GameState: &mvdv1.GameState{MaxClients: 8}}}), "sv_fps"},
		"between maps":      {next(&mvdv1.Entry{Sequence: 5, Body: &mvdv1.Entry_MapEnd{MapEnd: &mvdv1.MapEnd{}}}, frame(6, &mvdv1.Frame{Form: whole})), "no map"},
	}
	refusal := func(messages ...*request) error {
		stream, err := api.StreamFrames(t.Context())
		must(t, err)
		for _, message := range messages {
			_ = stream.Send(message) // Recv has the reason for any failure
		}
		for err == nil {
			_, err = stream.Recv()
		}
		return err
	}
	wantRefusal := func(name, cause string, err error) {
		if status.Code(err) != codes.InvalidArgument || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want a refusal that names %q", name, err, cause)
		}
	}

	for name, c := range cases {
		bystander.Play(1)
		wantRefusal(name, c.cause, refusal(&request{
			Hello: &mvdv1.Hello{ServerId: name, RunId: "12345678", FirstSequence: 1},
			Entries: []*mvdv1.Entry{
				{Sequence: 1, Body: &mvdv1.Entry_GameState{GameState: wire.GameState(mvdtest.WalkerMap)}},
				{Sequence: 2, Body: &mvdv1.Entry_Start{Start: &mvdv1.Start{Kind: mvdv1.StartKind_START_KIND_EXACT, MatchId: []byte(name)}}},
				frame(3, &mvdv1.Frame{Form: whole, Entities: entity(1)}),
				frame(4, &mvdv1.Frame{Form: changes, ServerTime: 50}),
			},
		}, c.message))
	}
	for cause, hello := range map[string]*mvdv1.Hello{
		"hello":     nil,
		"server id": {RunId: "12345678", FirstSequence: 1},
		"run id":    {ServerId: "s1", RunId: "../../x", FirstSequence: 1},
		"sequence":  {ServerId: "s1", RunId: "12345678"},
	} {
		wantRefusal("a first message", cause, refusal(&request{Hello: hello}))
	}
	bystander.Quit()

	for name := range cases {
		if _, files := api.Stored(name); len(mvdtest.ServerTimes(t, files[0])) != 2 {
			t.Errorf("%s: the good frames were not kept", name)
		}
	}
	if match, files := api.Stored("bystander"); len(mvdtest.ServerTimes(t, files[0])) != len(cases) || len(match.GetRecordings()[0].GetGaps()) > 0 {
		t.Errorf("the other match suffered: %v", match)
	}
}
