package service

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"google.golang.org/grpc/codes"

	"github.com/q3mvd/mvd/clients/go/playback"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// signed is a game in which every frame's text is its own.
type signed struct {
	demo.Source
	name string
}

func (s signed) text(frame int) []byte { return fmt.Appendf(nil, "print %s-%d", s.name, frame) }

func (s signed) Next(into *demo.Frame) error {
	err := s.Source.Next(into)
	into.Commands = []demo.Command{{Target: demo.Everyone, Text: s.text(into.Number)}}
	into.Configstrings = []demo.Configstring{{Index: 900 + into.Number%7, Value: s.text(into.Number)}}
	return err
}

func TestStreamsThatShareBuffersKeepTheirOwnText(t *testing.T) {
	t.Parallel()
	const frames = 400 // past two keyframes, which repeat earlier configstrings
	u := startNode(t).as("")
	var games []signed
	var playing sync.WaitGroup
	for i := range 6 {
		game := signed{duel.Source(frames), strings.Repeat(fmt.Sprint(i), 8)}
		games = append(games, game)
		playing.Go(func() {
			options := playback.Options{ServerID: game.name, MatchID: game.name, Speed: 30, ConnectLimit: testbed.Patience}
			if _, err := playback.Play(t.Context(), u.Client, game, options); err != nil {
				t.Error(err)
			}
		})
	}
	playing.Wait()
	for _, game := range games {
		file := u.get(matchPath(game.name) + "/recordings/1").body
		must(demo.Verify(bytes.NewReader(file), int64(len(file))))
		reader, f := must(demo.NewReader(bytes.NewReader(file), int64(len(file)))), new(demo.Frame)
		for n := range frames {
			err := reader.Next(f)
			if err != nil || !bytes.Equal(f.Commands[0].Text, game.text(n)) || !bytes.Equal(reader.Configstrings().Get(900+n%7), game.text(n)) {
				t.Fatalf("frame %d of %s: %v, %v", n, game.name, f.Commands, err)
			}
		}
	}
}

func TestStreamMustBeginWithAHello(t *testing.T) {
	t.Parallel()
	stream := must(startNode(t).as("").StreamFrames(t.Context()))
	if err := stream.Send(&mvdv1.StreamFramesRequest{ClockUs: 1}); err != nil && !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	wantCode(t, end(stream.Recv), codes.InvalidArgument, "hello")
}

func TestSilentPeerIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := within(stallTime, func() error { <-t.Context().Done(); return nil })
		wantCode(t, statusOf(err).Err(), codes.DeadlineExceeded, "30s")
	})
}
