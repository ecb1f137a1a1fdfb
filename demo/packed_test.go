package demo_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/internal/testbed"
)

// unpackAll returns the names and the content of what is packed in a file, up to the first error.
func unpackAll(file []byte) (names []string, content []byte, err error) {
	packed, err := demo.ListPacked(at(file))
	var out bytes.Buffer
	for _, p := range packed {
		if err == nil {
			names, err = append(names, p.Name), p.Unpack(&out)
		}
	}
	return names, out.Bytes(), err
}

func TestPackedFiles(t *testing.T) {
	client := demotest.Messages(gamestate(0, `\mapname\q3dm6`), snapshot(50))
	for _, file := range [][]byte{small(t), writeTVD(t, seedMatch().Source()), client} {
		for name, packed := range map[string][]byte{
			"gzip": testbed.Gzip(t, file), "zstd": testbed.Zstd(t, file), "zip": testbed.Zip(t, map[string][]byte{"any name": file}),
			"gzip in zip": testbed.Zip(t, map[string][]byte{"a.DM_68.gz": testbed.Gzip(t, file), "notes.txt": nil}),
		} {
			if _, got, err := unpackAll(packed); err != nil || !bytes.Equal(got, file) {
				t.Errorf("%.4q as %s: %d bytes of %d: %v", file, name, len(got), len(file), err)
			}
		}
	}
	names, _, err := unpackAll(testbed.Zip(t, map[string][]byte{
		`cup\b.dm_68`: client, "cup/": nil, "../a\xe9.urtdemo": client, "cup/._b.dm_68": nil, "__MACOSX/c.mvd": nil, "shot.jpg": nil,
	}))
	if got := strings.Join(names, " "); got != "../aé.urtdemo cup/b.dm_68" || err != nil {
		t.Errorf("a zip archive gives %q: %v", got, err)
	}
	likeGzip := append([]byte("\x1f\x8b\x08\x00"), client[4:]...) // a message's number
	for _, file := range [][]byte{small(t), client, likeGzip, demotest.Capture(t, "edges.q3raw.zst"), []byte("text"), nil} {
		if names, _, err := unpackAll(file); names != nil || err != nil {
			t.Errorf("%.4q counts as packed: %v", file, err)
		}
	}
}

// rawZip returns an archive of one file that has this header, whatever its content is.
func rawZip(t *testing.T, header zip.FileHeader) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	header.Name = "a.mvd"
	_, err := archive.CreateRaw(&header)
	must(t, errors.Join(err, archive.Close()))
	return file.Bytes()
}

func TestPackedFilesThatAreRefused(t *testing.T) {
	zipped, wrongSum := testbed.Zip(t, map[string][]byte{"a.mvd": small(t)}), testbed.Gzip(t, small(t))
	wrongSum[len(wrongSum)-5] ^= 1
	crowd := map[string][]byte{}
	for i := range 150 {
		crowd[fmt.Sprint(i, strings.Repeat("x", 60_000), "/")] = nil
	}
	for want, file := range map[string][]byte{
		"holds no file":       testbed.Zip(t, map[string][]byte{"a.txt": nil, "b.txt": nil}),
		"cut off or damaged":  zipped[:len(zipped)-30],
		"within an archive":   testbed.Gzip(t, zipped),
		"password":            rawZip(t, zip.FileHeader{Flags: 1}),
		"method 14":           rawZip(t, zip.FileHeader{Method: 14}),
		"more than 2 GiB":     rawZip(t, zip.FileHeader{UncompressedSize64: demo.MaxUnpackedSize + 1}),
		"larger than 8 MiB":   testbed.Zip(t, crowd),
		"invalid checksum":    wrongSum,
		`unpacked: unknown f`: testbed.Zstd(t, make([]byte, 1<<20)),
		"ends too soon":       []byte("\x1f\x8b\x08"),
	} {
		if _, _, err := unpackAll(file); !isContentError(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestUnpackingStopsAtTheLimit(t *testing.T) {
	// A zstd file may consist of many.
	bomb := append(testbed.Zstd(t, small(t)), bytes.Repeat(testbed.Zstd(t, make([]byte, 8<<20)), demo.MaxUnpackedSize/(8<<20))...)
	packed, err := demo.ListPacked(at(bomb))
	must(t, err)
	if err := packed[0].Unpack(io.Discard); !errors.Is(err, demo.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestACutOffStreamGivesItsBeginning(t *testing.T) {
	file := demotest.Capture(t, "restarts.mvd")
	for _, packed := range [][]byte{testbed.Gzip(t, file), testbed.Zstd(t, file)} {
		if _, got, err := unpackAll(packed[:len(packed)/2]); !errors.Is(err, demo.ErrTruncated) || len(got) < len(file)/4 || !bytes.HasPrefix(file, got) {
			t.Errorf("%.4q gives %d bytes of %d: %v", packed, len(got), len(file), err)
		}
	}
}

func FuzzPacked(f *testing.F) {
	file := demotest.Messages(gamestate(0, `\mapname\q3dm6`), snapshot(50))
	f.Add(testbed.Gzip(f, file))
	f.Add(testbed.Zstd(f, file))
	f.Add(testbed.Zip(f, map[string][]byte{"a.dm_68": file, "b.dm_68.gz": testbed.Gzip(f, file)}))
	f.Fuzz(func(t *testing.T, data []byte) {
		packed, err := demo.ListPacked(at(data))
		for _, p := range packed {
			if err := p.Unpack(io.Discard); err != nil && !isContentError(err) {
				t.Fatal(err)
			}
		}
		if err != nil && !isContentError(err) {
			t.Fatal(err)
		}
	})
}
