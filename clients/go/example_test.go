package mvdclient_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// record streams three seconds of one player as a match.
func record(ctx context.Context, client *mvdclient.Client, matchID string) error {
	log, err := client.OpenLog(ctx, "eu-1", mvdclient.LogOptions{})
	if err != nil {
		return err
	}
	err = errors.Join(
		log.BeginMap(demo.Header{Map: "q3dm6", FPS: 20, MaxClients: 16}),
		log.Start(mvdv1.StartKind_START_KIND_EXACT, matchID, nil))

	var frame demo.Frame
	frame.AddPlayer(0)
	for ; err == nil && frame.ServerTime <= 3000; frame.ServerTime += 50 {
		err = log.WriteFrame(&frame)
	}
	return errors.Join(err, log.Stop(), log.Close(ctx))
}

// replay downloads a match, and prints its frames from a moment on.
func replay(ctx context.Context, client *mvdclient.Client, matchID string, from time.Duration, w io.Writer) error {
	if _, err := client.WaitStored(ctx, matchID); err != nil {
		return err
	}
	var file bytes.Buffer
	if _, err := client.Download(ctx, &mvdv1.DownloadRecordingRequest{MatchId: matchID}, &file); err != nil {
		return err
	}
	reader, err := demo.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		return err
	}
	var frame demo.Frame
	for err = reader.Seek(from); err == nil; {
		if err = reader.Next(&frame); err == nil {
			_, err = fmt.Fprintln(w, frame.Elapsed, frame.PlayerCount())
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func TestExamples(t *testing.T) {
	client, err := mvdclient.Dial(mvdtest.StartServer(t, mvdtest.Options{}).GRPC, mvdclient.Options{})
	must(t, err)
	defer client.Close()

	var out bytes.Buffer
	must(t, record(t.Context(), client, "final"))
	must(t, replay(t.Context(), client, "final", 2900*time.Millisecond, &out))
	if want := "2.9s 1\n2.95s 1\n3s 1\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}
