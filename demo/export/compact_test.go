package export_test

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/internal/demotest"
)

func exported(t *testing.T, file []byte, o export.Options) []byte {
	t.Helper()
	var out bytes.Buffer
	demotest.Must(t, export.Write(t.Context(), &out, bytes.NewReader(file), int64(len(file)), o))
	return out.Bytes()
}

func TestCompactAndBackKeepsEveryByte(t *testing.T) {
	engines := demotest.Capture(t, "duel.mvd")
	cutOff := bytes.Clone(engines[:len(engines)/2])
	clear(cutOff[16:24])
	for name, file := range map[string][]byte{"the engine's": engines, "ours": exported(t, engines, export.Options{Format: export.MVD}), "cut off": cutOff} {
		coded := exported(t, file, export.Options{Format: export.MVDZ})
		if len(coded) > len(file)/3 || !bytes.Equal(exported(t, coded, export.Options{Format: export.MVD}), file) {
			t.Errorf("%s: %d bytes took %d, or did not come back", name, len(file), len(coded))
		}
	}
}

func TestCompactTakesEveryOption(t *testing.T) {
	file := demotest.Capture(t, "duel.mvd")
	coded := exported(t, file, export.Options{Format: export.MVDZ})
	for _, o := range []export.Options{{Format: export.MVD, From: 2 * time.Second, Public: true}, {Format: export.DM71, Player: "0"}} {
		if !bytes.Equal(exported(t, coded, o), exported(t, file, o)) {
			t.Errorf("%+v gives another file of the .mvdz", o)
		}
	}
	for name, o := range map[string]export.Options{"duel.mvd": {From: 2 * time.Second, Public: true}, "duel.tvd": {}} {
		o.Format = export.MVD
		want := exported(t, demotest.Capture(t, name), o)
		o.Format = export.MVDZ
		if !bytes.Equal(exported(t, exported(t, demotest.Capture(t, name), o), export.Options{Format: export.MVD}), want) {
			t.Errorf("%s with %+v does not hold what the .mvd has", name, o)
		}
	}
}

func TestDamageIsNotCompacted(t *testing.T) {
	file := exported(t, demotest.Capture(t, "duel.mvd"), export.Options{Format: export.MVD})
	file[len(file)/2] ^= 1
	err := export.Write(t.Context(), new(bytes.Buffer), bytes.NewReader(file), int64(len(file)), export.Options{Format: export.MVDZ})
	if !errors.Is(err, demo.ErrChecksum) {
		t.Error(err)
	}
}
