package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	"github.com/q3mvd/mvd/storage/local"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newArchive(t *testing.T) *Archive {
	cat := must(catalog.Open(t.Context(), filepath.Join(t.TempDir(), "catalog.db")))
	t.Cleanup(func() { _ = cat.Close() })
	return &Archive{Catalog: cat, Store: must(local.New(t.TempDir())), Scratch: Scratch(t.TempDir()), Log: slog.New(slog.DiscardHandler)}
}

func section(file []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file)))
}

func toy(t *testing.T, name string) []byte {
	return toygame.Game{Map: name, Players: []string{"Sarge"}}.File(t, 5)
}

func add(t *testing.T, a *Archive, name string) *catalog.Match {
	m, _, err := a.Import(t.Context(), name+".mvd", nil, section(toy(t, name)))
	return must(m, err)
}

func objects(t *testing.T, a *Archive) (n int) {
	for range a.Store.List(t.Context(), "") {
		n++
	}
	return n
}

func TestImportIsRepeatable(t *testing.T) {
	t.Parallel()
	a, file := newArchive(t), toy(t, "q3dm6")
	made := make(chan *catalog.Match, 4)
	var all sync.WaitGroup
	for range cap(made) {
		all.Go(func() {
			if m, created, err := a.Import(t.Context(), `C:\demos\final.mvd`, nil, section(file)); must(created, err) {
				made <- m
			}
		})
	}
	all.Wait()
	if len(made) != 1 || objects(t, a) != 1 {
		t.Fatalf("one file made %d matches and %d objects", len(made), objects(t, a))
	}
	m := <-made
	kept := must(io.ReadAll(must(a.Store.Get(t.Context(), m.FileKey(1), 0, -1))))
	if want := time.Date(2024, 3, 1, 20, 0, 0, 0, time.UTC); m.ID != "final" || !m.StartTime.Equal(want) || !bytes.Equal(kept, file) {
		t.Errorf("got %+v", m)
	}
	if other := add(t, a, "final"); other.ID != "final-2" {
		t.Errorf("another file of that name is %q", other.ID)
	}
}

func TestImportRefusesDamage(t *testing.T) {
	t.Parallel()
	a, file := newArchive(t), toy(t, "q3dm6")
	flipped := bytes.Clone(file)
	flipped[len(file)/3] ^= 1
	for name, bad := range map[string][]byte{"empty": nil, "text": []byte("hello, world"), "cut": file[:len(file)/3], "flipped": flipped} {
		if _, _, err := a.Import(t.Context(), name, nil, section(bad)); !errors.Is(err, ErrBadFile) || objects(t, a) != 0 {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestImportConvertsTVD(t *testing.T) {
	t.Parallel()
	a, file := newArchive(t), must(os.ReadFile(testbed.Capture(t, "duel.tvd")))
	m, _, err := a.Import(t.Context(), "duel.tvd", nil, section(file))
	start := must(io.ReadAll(must(a.Store.Get(t.Context(), must(m, err).FileKey(1), 0, 4))))
	if r := m.Recordings[0]; m.ID != "duel" || string(start) != "MVD1" || r.Frames == 0 || len(r.Players) == 0 {
		t.Errorf("got %q and %+v", start, m)
	}
}

func TestLongestRuleForALabelWins(t *testing.T) {
	const day = 24 * time.Hour
	rules := Rules{{"kind=scrim", day}, {"", 30 * day}, {"final", Forever}, {"at=20:00", 2 * day}}
	for _, c := range []struct {
		labels map[string]string
		want   time.Duration
	}{
		{nil, 30 * day},
		{map[string]string{"kind": "cup"}, 30 * day},
		{map[string]string{"kind": "scrim"}, day},
		{map[string]string{"kind": "scrim", "at": "20:00"}, 2 * day},
		{map[string]string{"kind": "scrim", "final": "yes"}, Forever},
	} {
		if got := rules.keep(&catalog.Match{Labels: c.labels}); got != c.want {
			t.Errorf("%v: kept for %v, want %v", c.labels, got, c.want)
		}
	}
	if got := rules[:1].keep(&catalog.Match{}); got != Forever {
		t.Errorf("a match that no rule names is kept for %v", got)
	}
	if rules.expired(&catalog.Match{State: catalog.StateRecording}, time.Now()) {
		t.Error("a running match has expired")
	}
}

func TestRunAppliesTheRules(t *testing.T) {
	t.Parallel()
	a := newArchive(t)
	add(t, a, "old")
	if ids, _, err := a.Expire(t.Context(), false); ids != nil || err != nil {
		t.Fatalf("with no rules: %q, %v", ids, err)
	}
	a.Rules, a.DryRun = Rules{{Age: 24 * time.Hour}}, true
	if ids, _, err := a.Expire(t.Context(), false); len(ids) != 1 || err != nil {
		t.Fatalf("a dry run: %q, %v", ids, err)
	}
	must(a.Catalog.Match(t.Context(), "old"))

	a.DryRun = false
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { _ = a.Run(t.Context()) })
	testbed.Eventually(t, "the match to go", func() bool {
		_, err := a.Catalog.Match(t.Context(), "old")
		return errors.Is(err, catalog.ErrNotFound)
	})
}

func TestRebuild(t *testing.T) {
	t.Parallel()
	old := newArchive(t)
	put := func(m *catalog.Match, text []byte) {
		must(0, old.Store.Put(t.Context(), m.ManifestKey(), bytes.NewReader(text), int64(len(text))))
	}
	matches := map[string]*catalog.Match{}
	for _, name := range []string{"plain", "relabelled", "damaged", "emptied"} {
		matches[name] = add(t, old, name)
		put(matches[name], must(matches[name].Manifest()))
	}
	add(t, old, "unfinished")
	relabelled, damaged := matches["relabelled"], matches["damaged"]
	relabelled.Revision, relabelled.Labels, damaged.Revision = 2, map[string]string{"season": "2"}, 2
	put(relabelled, must(relabelled.Manifest()))
	put(damaged, []byte("{"))
	must(0, old.Store.Delete(t.Context(), matches["emptied"].FileKey(1)))

	fresh := newArchive(t)
	fresh.Store = old.Store
	result := must(fresh.Rebuild(t.Context()))
	if problems := fmt.Sprint(result.Problems); result.Added != 4 || len(result.Problems) != 3 ||
		!strings.Contains(problems, "revision 2") || !strings.Contains(problems, "is missing") || !strings.Contains(problems, "no manifest") {
		t.Errorf("got %+v", result)
	}
	found, _, err := fresh.Catalog.List(t.Context(), catalog.Filter{Labels: []string{"season=2"}, Player: "sarge"})
	if len(found) != 1 || !reflect.DeepEqual(found[0].Recordings, relabelled.Recordings) {
		t.Errorf("by its latest label: %+v, %v", found, err)
	}
	if m := must(fresh.Catalog.Match(t.Context(), "damaged")); m.Revision != 2 || !m.Hold {
		t.Errorf("with its latest manifest damaged: %+v", m)
	}
	if m := add(t, fresh, "plain"); m.Key != matches["plain"].Key {
		t.Error("a file was imported again after the rebuild")
	}
	if again := must(fresh.Rebuild(t.Context())); again.Added != 0 || again.Unchanged != 4 {
		t.Errorf("a second time: %+v", again)
	}
	if behind := must(old.Rebuild(t.Context())); behind.Updated != 2 || behind.Unchanged != 2 {
		t.Errorf("into an older catalog: %+v", behind)
	}
}
