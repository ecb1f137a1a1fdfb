package archive

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"testing"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/storage"
)

var (
	firstGame = []match.Team{{Team: 1, Score: 2}, {Team: 2, Score: 0}}
	rematch   = []match.Team{{Team: 1, Score: 5, Won: true}, {Team: 2, Score: 2}}
)

// addOld stores a recording as the first release did, with the result in its trailer. It writes the manifest too.
func addOld(t *testing.T, a *Archive, id string, file []byte) *match.Match {
	r := match.Recording{Number: 1}
	r.Describe(must(must(demo.NewReader(section(file), int64(len(file)))).Summary()), int64(len(file)), id)
	m := importedMatch(id, nil, r)
	m.Progress.Written = m.Revision
	manifest := must(m.Manifest())
	must(0, a.Store.Put(t.Context(), m.FileKey(1), section(file), int64(len(file))))
	must(0, a.Store.Put(t.Context(), m.ManifestKey(), section(manifest), int64(len(manifest))))
	must(0, a.Catalog.Update(t.Context(), m.ServerID, func(tx *catalog.Tx) error { return tx.Insert(t.Context(), m) }))
	return m
}

func teamsOf(t *testing.T, a *Archive, id string) []match.Team {
	return must(a.Catalog.Match(t.Context(), id)).Recordings[0].Teams
}

func TestImportGivesTheLastFinishedGame(t *testing.T) {
	t.Parallel()
	a := newArchive(t)
	m, _, err := a.Import(t.Context(), "final.mvd", nil, section(testbed.Game(t, "rematch")))
	if r := must(m, err).Recordings[0]; !slices.Equal(r.Teams, rematch) || r.ResultOutdated() {
		t.Errorf("got %+v", r)
	}
}

func TestOldResultsAreCorrected(t *testing.T) {
	t.Parallel()
	a, file := newArchive(t), testbed.Game(t, "rematch")
	damaged := bytes.Clone(file)
	damaged[len(damaged)/2] ^= 1
	final := addOld(t, a, "final", file)
	addOld(t, a, "name", testbed.Game(t, "osp-name"))
	addOld(t, a, "right", toy(t, "q3dm6"))
	addOld(t, a, "damaged", damaged)
	must(0, a.Store.Delete(t.Context(), addOld(t, a, "missing", file).FileKey(1)))
	if !slices.Equal(teamsOf(t, a, "final"), firstGame) {
		t.Fatalf("the trailer has %v", teamsOf(t, a, "final"))
	}

	for range 2 { // the second pass has nothing to change
		must(a.correctResults(t.Context(), catalog.Job{}))
	}
	m := must(a.Catalog.Match(t.Context(), "final"))
	kept := must(io.ReadAll(must(a.Store.Get(t.Context(), final.FileKey(1), 0, -1))))
	if !slices.Equal(m.Recordings[0].Teams, rematch) || m.Revision != 2 || !bytes.Equal(kept, file) {
		t.Errorf("got %+v", m)
	}
	if found, _, err := a.Catalog.List(t.Context(), catalog.Filter{Player: "cccccc"}); len(must(found, err)) > 0 {
		t.Error("a match is still found by a colour code")
	}
	if !slices.Equal(teamsOf(t, a, "damaged"), firstGame) || !slices.Equal(teamsOf(t, a, "missing"), firstGame) {
		t.Error("a match whose file cannot be read has changed")
	}
	var updated []string
	for _, e := range must(a.Catalog.Events(t.Context(), 0, 10)) {
		updated = append(updated, e.Match.ID+" "+string(e.Type))
	}
	if slices.Sort(updated); !slices.Equal(updated, []string{"final updated", "name updated"}) {
		t.Errorf("the events are %q", updated)
	}
}

// refusingStore refuses to give one object until it is mended.
type refusingStore struct {
	storage.Store
	key    string
	mended chan struct{}
}

func (s refusingStore) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	select {
	case <-s.mended:
	default:
		if key == s.key {
			return nil, errors.New("access denied")
		}
	}
	return s.Store.Get(ctx, key, offset, length)
}

func TestCorrectingOutlastsAStoreThatRefuses(t *testing.T) {
	t.Parallel()
	a, file := newArchive(t), testbed.Game(t, "rematch")
	addOld(t, a, "a", file)
	store := refusingStore{a.Store, addOld(t, a, "b", file).FileKey(1), make(chan struct{})}
	addOld(t, a, "c", file)
	a.Store = store
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { _ = a.Run(t.Context()) })
	corrected := func(id string) bool { return slices.Equal(teamsOf(t, a, id), rematch) }
	testbed.Eventually(t, "the other matches", func() bool { return corrected("a") && corrected("c") })
	if corrected("b") {
		t.Fatal("the store did not refuse")
	}
	close(store.mended)
	testbed.Eventually(t, "the last match", func() bool { return corrected("b") })

	// A catalog that is rebuilt beside a running service gets the old manifests.
	fresh := newArchive(t)
	fresh.Store = store
	must(fresh.Rebuild(t.Context()))
	if waiting, _, err := fresh.Catalog.Backlog(t.Context(), jobResults); must(waiting, err) != 1 {
		t.Error("a rebuild does not have the results checked")
	}
}
