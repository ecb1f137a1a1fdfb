package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
)

func twoMaps(t *testing.T) []byte {
	return toygame.ClientDemo(t, 40, toygame.Game{Map: "first", Players: []string{"Sarge"}}, toygame.Game{Map: "second", Players: []string{"Sarge"}})
}

func TestAClientsDemoIsOneMatchThatKeepsItsOriginal(t *testing.T) {
	t.Parallel()
	a, file := newArchive(t), twoMaps(t)
	m, _, err := a.Import(t.Context(), "cup.zip", nil, section(testbed.Zip(t, map[string][]byte{"2004/Final.DM_67": file})))
	if must(m, err); m.ID != "Final" || len(m.Recordings) != 2 || m.Original.Format != "dm_67" || objects(t, a) != 3 {
		t.Fatalf("got %+v", m)
	}
	first, second := m.Recordings[0], m.Recordings[1]
	if first.Map != "first" || second.Map != "second" || !second.OneView || second.Frames != 40 || !first.EndTime.Equal(second.StartTime) {
		t.Errorf("got %+v", m.Recordings)
	}

	manifest := must(m.Manifest())
	must(0, a.Store.Put(t.Context(), m.ManifestKey(), bytes.NewReader(manifest), int64(len(manifest))))
	fresh := newArchive(t)
	fresh.Store = a.Store
	if result := must(fresh.Rebuild(t.Context())); result.Added != 1 || len(result.Problems) > 0 {
		t.Fatalf("the rebuild: %+v", result)
	}
	for _, same := range [][]byte{file, testbed.Gzip(t, file)} {
		again, created, err := fresh.Import(t.Context(), "other", nil, section(same))
		if must(created, err) || !reflect.DeepEqual(again.Recordings, m.Recordings) {
			t.Fatalf("a second import gives %+v", again)
		}
		original := must(fresh.Files().OpenOriginal(t.Context(), again))
		defer original.Close()
		if !bytes.Equal(must(io.ReadAll(original)), file) {
			t.Error("the original has changed")
		}
	}
	must(0, a.Store.Delete(t.Context(), m.OriginalKey()))
	if problems := fmt.Sprint(must(fresh.Rebuild(t.Context())).Problems); !strings.Contains(problems, "original demo is missing") {
		t.Errorf("without the original, the rebuild finds %s", problems)
	}
}

func TestImportTakesACutOffDemoButNoDamagedOne(t *testing.T) {
	t.Parallel()
	a, file := newArchive(t), twoMaps(t)
	damaged := bytes.Clone(file)
	copy(damaged[len(file)*3/4:], strings.Repeat("\xfe", 200))
	for want, bad := range map[string][]byte{
		"recording 2":   damaged,
		"holds 2 files": testbed.Zip(t, map[string][]byte{"a.dm_68": file, "b.dm_68": file}),
		"truncated":     testbed.Gzip(t, toy(t, "q3dm6"))[:200],
	} {
		if _, _, err := a.Import(t.Context(), "bad", nil, section(bad)); !errors.Is(err, ErrBadFile) || !strings.Contains(err.Error(), want) || objects(t, a) != 0 {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	m, _, err := a.Import(t.Context(), "cut", nil, section(file[:len(file)-20]))
	if r := must(m, err).Recordings[1]; r.Frames != 39 || len(r.Gaps) != 1 || m.Original.Format != "dm_68" {
		t.Errorf("got %+v", m)
	}
}
