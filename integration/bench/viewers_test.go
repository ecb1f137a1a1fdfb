package bench

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/clients/go/load"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/retry"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

var viewers = flag.Int("viewers", 500, "live viewers of one match")

// viewerDelay is short, so that most of the run has frames to show.
const viewerDelay = 5 * time.Second

// viewing is what one viewer got.
type viewing struct {
	frames, bytes int
	late          []time.Duration // beyond the delay, for each batch over gRPC
	err           error
}

// BenchmarkViewers has a crowd follow one match, half as the page does and half over gRPC.
func BenchmarkViewers(b *testing.B) {
	seen, joined := make([]viewing, *viewers), false
	var crowd sync.WaitGroup
	r := playUntil(b, load.Options{Matches: 1, Duration: *short}, crowd.Wait, func(service *mvdtest.Server, s sample) {
		if joined || s.FramesAcked == 0 {
			return
		}
		joined = true
		id := liveMatch(b, service)
		for i := range seen {
			watch := []func(context.Context, *mvdtest.Server, string, *viewing) error{watchPage, watchRPC}[i%2]
			crowd.Go(func() { seen[i].err = watch(b.Context(), service, id, &seen[i]) })
		}
	}, "--live-delay", viewerDelay.String()).whole(b)

	var whole int
	var bytes [2]int
	var late []time.Duration
	for i, v := range seen {
		if v.err == nil && int64(v.frames) == r.FramesStored {
			whole++
		} else {
			b.Errorf("viewer %d got %d frames: %v", i, v.frames, v.err)
		}
		bytes[i%2], late = v.bytes, append(late, v.late...)
	}
	if r.FramesStored != r.FramesSent || r.Gaps > 0 || len(late) == 0 {
		b.Fatalf("%d of %d frames were stored, with %d gaps, and %d batches were timed", r.FramesStored, r.FramesSent, r.Gaps, len(late))
	}
	slices.Sort(late)
	from, to := r.at(0.3), r.at(1)
	rate := func(bytes int) float64 { return float64(bytes) * 8 / 1e3 / short.Seconds() }
	r.print(fmt.Sprintf("%d viewers of %s for %v", *viewers, *capture, *short),
		fmt.Sprintf("acknowledged\tmedian %d ms, 99%% %d ms, longest %d ms", r.AckMedianMS, r.AckP99MS, r.AckMaxMS),
		fmt.Sprintf("viewers with every frame\t%d", whole),
		fmt.Sprintf("beyond the delay\tmedian %d ms, 99%% %d ms", late[len(late)/2].Milliseconds(), late[len(late)*99/100].Milliseconds()),
		fmt.Sprintf("a viewer takes\t%.0f kbit/s on the page, %.0f kbit/s over gRPC", rate(bytes[0]), rate(bytes[1])),
		fmt.Sprintf("service\t%.1f%% of a core, %.0f MB at the peak", 100*(to.cpu-from.cpu).Seconds()/(to.Elapsed-from.Elapsed).Seconds(), r.peak/1e6))
}

func liveMatch(b *testing.B, service *mvdtest.Server) string {
	client, err := mvdclient.Dial(service.GRPC, mvdclient.Options{})
	must(b, err)
	defer client.Close()
	page, err := client.ListMatches(b.Context(), &mvdv1.ListMatchesRequest{})
	must(b, err)
	return page.GetMatches()[0].GetMatchId()
}

// watchPage asks for the news as often as it is told to, on a connection of its own. As the page does, it gets
// the match again now and then, and takes from the stored file what the news did not have.
func watchPage(ctx context.Context, service *mvdtest.Server, id string, v *viewing) error {
	client, path := &http.Client{Transport: new(http.Transport)}, service.URL+"/viewer/matches/"+url.PathEscape(id)
	defer client.CloseIdleConnections()
	get := func(path string, into any) error {
		response, err := client.Get(path)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if v.bytes += len(body); err != nil || response.StatusCode != http.StatusOK {
			return errors.Join(err, fmt.Errorf("%s: %.200s", response.Status, body))
		}
		return json.Unmarshal(body, into)
	}
	type piece struct {
		Run    int
		Frames []json.RawMessage
	}
	var news struct {
		Next, Stamp string
		PauseMS     int
		Updates     []struct{ Pieces []piece }
	}
	frames := map[int]int{} // by run
	for looked := time.Now(); !strings.HasPrefix(news.Stamp, "stored"); {
		news.Updates = nil
		err := errors.Join(retry.Sleep(ctx, time.Duration(news.PauseMS)*time.Millisecond), get(path+"/live?public&after="+news.Next, &news))
		if time.Since(looked) > 15*time.Second {
			looked, err = time.Now(), errors.Join(err, get(path+"?public", new(struct{})))
		}
		if err != nil {
			return err
		}
		for _, update := range news.Updates {
			for _, p := range update.Pieces {
				frames[p.Run] += len(p.Frames)
			}
		}
	}
	var index struct{ RunsMS []int }
	err := get(path+"/recordings/1/runs?public", &index)
	for run := 0; run < len(index.RunsMS) && err == nil; run++ {
		if frames[run] < demo.KeyframeInterval {
			var whole piece
			err = get(fmt.Sprintf("%s/recordings/1/runs/%d?public", path, run), &whole)
			frames[run] = len(whole.Frames)
		}
		v.frames += frames[run]
	}
	return err
}

// watchRPC has a connection of its own, as each real viewer does.
func watchRPC(ctx context.Context, service *mvdtest.Server, id string, v *viewing) error {
	client, err := mvdclient.Dial(service.GRPC, mvdclient.Options{})
	if err != nil {
		return err
	}
	defer client.Close()
	stream, err := client.FollowMatch(ctx, &mvdv1.FollowMatchRequest{MatchId: id, Public: true})
	for err == nil {
		var r *mvdv1.FollowMatchResponse
		if r, err = stream.Recv(); len(r.GetFrames()) > 0 {
			v.frames, v.bytes = v.frames+len(r.GetFrames()), v.bytes+proto.Size(r)
			v.late = append(v.late, time.Since(r.GetCaptureTime().AsTime())-viewerDelay)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
