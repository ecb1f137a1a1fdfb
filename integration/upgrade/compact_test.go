package upgrade

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"testing"

	"github.com/q3mvd/mvd/demo/compact"
)

// There is a file for each version of the compact coding, and it never changes. The first has a team game, a duel
// with a spectator, 64 players, random states, frames that take the escape, and an end that is cut off.
func TestCompactFiles(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"testdata/1.mvdz": "734b27cefddb5edc1a9ac49ecfb53a65cab83c7b2c222ad182d8b221013dd12d",
	} {
		file, err := os.ReadFile(name)
		check(t, err)
		content, err := compact.NewReader(bytes.NewReader(file), int64(len(file)))
		check(t, err)
		hash := sha256.New()
		_, err = io.Copy(hash, io.NewSectionReader(content, 0, content.Size()))
		if check(t, err); hex.EncodeToString(hash.Sum(nil)) != want {
			t.Errorf("%s decodes to other bytes", name)
		}
	}
}
