package archive

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/storage"
)

// compacting is an archive with one old match, and its compactor.
type compacting struct {
	*Compactor
	t     *testing.T
	store *hookedStore
	file  []byte
	first *match.Match // as it was imported
	busy  bool
}

// hookedStore calls hook before each read and change, and again after each change. An error takes the answer's place.
type hookedStore struct {
	storage.Store
	hook func(step string) error
}

func (s *hookedStore) around(call, key string, do func() error) error {
	step := call + " " + key[strings.LastIndex(key, "/")+1:]
	if err := s.hook(step); err != nil {
		return err
	} else if err := do(); err != nil || call == "get" {
		return err
	}
	return s.hook("after " + step)
}

func (s *hookedStore) Get(ctx context.Context, key string, offset, length int64) (body io.ReadCloser, err error) {
	err = s.around("get", key, func() error { body, err = s.Store.Get(ctx, key, offset, length); return err })
	return body, err
}

func (s *hookedStore) Put(ctx context.Context, key string, body io.Reader, size int64) error {
	return s.around("put", key, func() error { return s.Store.Put(ctx, key, body, size) })
}

func (s *hookedStore) Delete(ctx context.Context, key string) error {
	return s.around("delete", key, func() error { return s.Store.Delete(ctx, key) })
}

func noHook(string) error { return nil }

func newCompacting(t *testing.T) *compacting {
	a := newArchive(t)
	c := &compacting{t: t, store: &hookedStore{a.Store, noHook}, file: toy(t, "final"), first: add(t, a, "final")}
	a.Store = c.store
	c.Compactor = NewCompactor(a, time.Hour, func(context.Context) bool { return !c.busy }, prometheus.NewRegistry())
	c.writeManifest()
	return c
}

func (c *compacting) match() *match.Match {
	return must(c.Catalog.MatchByKey(c.t.Context(), c.first.Key))
}

// writeManifest does what the recorder's job would.
func (c *compacting) writeManifest() {
	must(c.Catalog.Change(c.t.Context(), c.first, func(tx *catalog.Tx, m *match.Match) error {
		text := must(m.Manifest())
		must(0, storage.Ensure(c.t.Context(), c.store.Store, m.ManifestKey(), section(text), int64(len(text))))
		m.Progress.Written = m.Revision
		return tx.Save(c.t.Context(), m)
	}))
}

// passes makes passes, and writes the manifests between them.
func (c *compacting) passes(n int) error {
	for range n {
		if err := c.pass(c.t.Context()); err != nil {
			return err
		}
		c.writeManifest()
	}
	return nil
}

func (c *compacting) wantFiles(want ...string) {
	c.t.Helper()
	var got []string
	for object := range c.Store.List(c.t.Context(), match.Folder(c.first.Key)+"1.") {
		got = append(got, strings.TrimPrefix(object.Key, match.Folder(c.first.Key)))
	}
	if !slices.Equal(got, want) {
		c.t.Fatalf("the store has %q, want %q", got, want)
	}
}

// wantWhole reads the recording as the catalog has it, as it was at first, and as a rebuilt catalog has it.
func (c *compacting) wantWhole() {
	c.t.Helper()
	fresh := newArchive(c.t)
	fresh.Store = c.store.Store
	if rebuilt := must(fresh.Rebuild(c.t.Context())); len(rebuilt.Problems) > 0 {
		c.t.Fatal(rebuilt.Problems)
	}
	for _, m := range []*match.Match{c.match(), c.first, must(fresh.Catalog.MatchByKey(c.t.Context(), c.first.Key))} {
		file := must(fresh.Files().Open(c.t.Context(), m, &m.Recordings[0]))
		if got := must(io.ReadAll(file)); file.Close() != nil || !bytes.Equal(got, c.file) {
			c.t.Fatal("the recording has other bytes")
		}
	}
}

func (c *compacting) replace(key string, change func([]byte)) {
	content := must(io.ReadAll(must(c.Store.Get(c.t.Context(), key, 0, storage.ToEnd))))
	change(content)
	must(0, errors.Join(c.Store.Delete(c.t.Context(), key), c.Store.Put(c.t.Context(), key, section(content), int64(len(content)))))
}

func TestCompactionStoppedAtEveryStep(t *testing.T) {
	t.Parallel()
	errStopped := errors.New("stopped")
	var stoppedAt []string
	for stop := 0; ; stop++ {
		c, calls := newCompacting(t), 0
		c.store.hook = func(step string) error {
			if calls++; calls == stop+1 {
				stoppedAt = append(stoppedAt, step)
			}
			if calls > stop {
				return errStopped
			}
			return nil
		}
		err := c.passes(2)
		if err == nil {
			break
		} else if !errors.Is(err, errStopped) {
			t.Fatal(err)
		}
		c.wantWhole()
		c.store.hook = noHook
		must(0, c.passes(2))
		c.wantFiles("1.mvdz")
		c.wantWhole()
	}
	want := []string{"get 1.mvd", "put 1.mvdz", "after put 1.mvdz", "get 1.mvdz", "delete 1.mvd", "after delete 1.mvd"}
	if got := slices.Compact(stoppedAt); !slices.Equal(got, want) {
		t.Errorf("the steps are %q", got)
	}
}

func TestTheOriginalWaitsForTheManifestAndTheLinks(t *testing.T) {
	t.Parallel()
	c := newCompacting(t)
	must(0, errors.Join(c.pass(t.Context()), c.pass(t.Context())))
	c.wantFiles("1.mvd", "1.mvdz")
	if text := must(c.match().Manifest()); !bytes.Contains(text, []byte(`"version": 2,`)) || !bytes.Contains(must(c.first.Manifest()), []byte(`"version": 1,`)) {
		t.Errorf("the manifest is %s", text)
	}

	for _, life := range []time.Duration{24 * time.Hour, time.Hour} { // another node's setting, which was then lowered
		must(0, c.Catalog.Update(t.Context(), "", func(tx *catalog.Tx) error { return (&Archive{LinkLife: life}).noteLinkLife(t.Context(), tx) }))
	}
	markedAgo := func(age time.Duration) {
		must(0, c.mark(t.Context(), c.first, 1, match.Compact{Size: c.match().Recordings[0].Compact.Size, Time: match.Now().Add(-age)}))
		must(0, c.passes(2))
	}
	markedAgo(23 * time.Hour)
	c.wantFiles("1.mvd", "1.mvdz")
	markedAgo(25 * time.Hour)
	c.wantFiles("1.mvdz")
}

func TestOnlyOldMatchesAreCompactedAndOnlyWhileIdle(t *testing.T) {
	t.Parallel()
	c := newCompacting(t)
	c.after = time.Since(c.first.EndTime) + time.Hour
	must(0, c.passes(1))
	c.wantFiles("1.mvd")

	c.after = time.Hour
	c.store.hook = func(string) error { // a match begins once the original is being read
		c.busy, c.idleAt = true, time.Time{}
		return nil
	}
	if again, err := c.do(t.Context(), catalog.Job{}); err != nil || time.Until(again) > busyPause || c.match().Recordings[0].IsCompact() {
		t.Errorf("while busy: %v, and again at %v", err, again)
	}
}

func TestDamageKeepsTheOriginal(t *testing.T) {
	t.Parallel()
	flip := func(content []byte) { content[len(content)/2] ^= 1 }
	c := newCompacting(t)
	must(0, c.passes(1))
	c.replace(c.first.CompactKey(1), flip)
	c.wantWhole()
	must(0, c.passes(3))
	if c.wantFiles("1.mvd", "1.mvdz"); c.match().Recordings[0].IsCompact() {
		t.Error("the recording is still marked")
	}
	must(0, errors.Join(c.Store.Delete(t.Context(), c.first.CompactKey(1)), c.passes(2)))
	c.wantFiles("1.mvdz")
	c.wantWhole()

	c = newCompacting(t)
	c.replace(c.first.FileKey(1), flip)
	must(0, c.passes(2))
	c.wantFiles("1.mvd")
}

func TestAnOpenFileOutlastsItsOriginal(t *testing.T) {
	t.Parallel()
	c := newCompacting(t)
	file := must(c.Files().Open(t.Context(), c.first, &c.first.Recordings[0]))
	defer file.Close()
	must(file.ReadAt(make([]byte, 10), 50))
	must(0, c.passes(2))
	if c.wantFiles("1.mvdz"); !bytes.Equal(must(io.ReadAll(file)), c.file) {
		t.Error("it has other bytes")
	}
}

func TestAMatchThatIsDeletedMeanwhileIsPurgedAgain(t *testing.T) {
	t.Parallel()
	c := newCompacting(t)
	ctx := t.Context()
	c.store.hook = func(step string) error {
		switch step {
		case "put 1.mvdz":
			must(c.Catalog.Change(ctx, c.first, func(tx *catalog.Tx, m *match.Match) error { return tx.Delete(ctx, m) }))
			must(0, c.Catalog.Release(ctx, must(c.Catalog.Claim(ctx, catalog.JobFinalize, 1, time.Minute))[0], time.Time{}))
		case "after put 1.mvdz":
			runtime.Goexit()
		}
		return nil
	}
	var killed sync.WaitGroup
	killed.Go(func() { t.Errorf("the pass was not killed: %v", c.pass(ctx)) })
	if killed.Wait(); must(c.Catalog.Deleting(ctx, c.first.Key)) {
		t.Fatal("the first purge is not over")
	}
	if must(0, c.pass(t.Context())); !must(c.Catalog.Deleting(t.Context(), c.first.Key)) {
		t.Error("its compact file stays for ever")
	}
}

func TestARestoredCatalogLearnsOfCompaction(t *testing.T) {
	t.Parallel()
	c := newCompacting(t)
	must(0, c.passes(2))
	for _, revision := range []int{1, 5} { // as backed up, and edited since
		restored := *c.first
		restored.Recordings, restored.Revision, restored.Progress.Written = slices.Clone(c.first.Recordings), revision, 1
		must(0, c.Catalog.Update(t.Context(), "", func(tx *catalog.Tx) error { return tx.Save(t.Context(), &restored) }))
		if m := must(c.CatchUp(t.Context(), &restored)); !m.Recordings[0].IsCompact() {
			t.Errorf("at revision %d it does not", revision)
		}
	}
	must(0, errors.Join(c.mark(t.Context(), c.first, 1, match.Compact{}), c.passes(1)))
	if !c.match().Recordings[0].IsCompact() {
		t.Error("with no manifest to tell it, it does not")
	}
}

func TestARebuildFindsACompactFileWithoutItsManifest(t *testing.T) {
	t.Parallel()
	c := newCompacting(t)
	must(0, c.passes(2))
	c.replace(c.match().ManifestKey(), func(text []byte) { clear(text) })
	fresh := newArchive(t)
	fresh.Store = c.Store
	if problems := must(fresh.Rebuild(t.Context())).Problems; len(problems) != 1 || !errors.Is(problems[0], match.ErrInvalid) {
		t.Errorf("the problems are %q, want only the manifest", problems)
	}
	if !must(fresh.Catalog.MatchByKey(t.Context(), c.first.Key)).Recordings[0].IsCompact() {
		t.Error("its links would lead to the removed original")
	}
}
