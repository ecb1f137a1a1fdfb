// Package sample holds the match that mvd-server --demo streams: a minute of team deathmatch
// between six bots on OpenArena's oa_dm5, recorded through the tap.
package sample

import (
	"bytes"
	_ "embed"

	"github.com/q3mvd/mvd/demo"
)

//go:embed match.mvd
var match []byte

// Open returns the match's frames, from the first.
func Open() (demo.Source, error) {
	return demo.NewSource(bytes.NewReader(match), int64(len(match)))
}
