// Command cutgames makes the files in testdata/games from the whole recordings. It needs the zstd command.
//
//	go run ./internal/testbed/cutgames ../shared/games testdata/games
//
// A game's result needs its first frame and its last, so a long recording is made thin and not short.
package main

import (
	"bytes"
	"cmp"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/msg"
)

var (
	whole   = []string{"rematch", "osp-name", "reconnect"}
	thinned = []string{"restart-after-the-end", "duel-queue", "warm-up", "slot-changes-in-gap", "flag-lost-at-once", "baseq3a"}
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: cutgames FROM_FOLDER TO_FOLDER")
	}
	for i, name := range append(whole, thinned...) {
		file, err := os.ReadFile(filepath.Join(os.Args[1], name+".mvd"))
		if err == nil && i >= len(whole) {
			file, err = thin(file)
		}
		if err == nil {
			pack := exec.Command("zstd", "-19", "--quiet", "--force", "-o", filepath.Join(os.Args[2], name+".mvd.zst"))
			pack.Stdin, pack.Stderr = bytes.NewReader(file), os.Stderr
			err = pack.Run()
		}
		if err != nil {
			log.Fatalf("%s: %v", name, err)
		}
	}
}

func thin(file []byte) ([]byte, error) {
	src, err := demo.NewSource(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	out, err := os.CreateTemp("", "cutgames") // a writer goes back to the header at the end
	if err != nil {
		return nil, err
	}
	defer os.Remove(out.Name())
	w, err := demo.NewWriter(out, src.Header())
	if err != nil {
		return nil, err
	}
	err = demo.Each(src, func(f *demo.Frame) error {
		for slot, e := range f.Entities() {
			if kind := e.State[msg.EntityType]; kind != mod.TypeObituary && kind != mod.TypeItem && !mod.IsBlast(&e.State) {
				f.RemoveEntity(slot)
			}
		}
		for _, p := range f.Players() {
			still(p)
		}
		return w.Write(f)
	})
	if err = cmp.Or(err, w.Close(), out.Close()); err != nil {
		return nil, err
	}
	return os.ReadFile(out.Name())
}

// still takes out of a state what changes in nearly every frame, and leaves a coarse position.
func still(p *msg.Player) {
	const grid = 16
	at := p.Origin()
	for i, x := range at {
		at[i] = float32(int(x) / grid * grid)
	}
	p.SetVector(msg.PlayerOrigin, at)
	p.SetVector(msg.PlayerVelocity, [3]float32{})
	p.SetVector(msg.PlayerViewAngles, [3]float32{})
	for _, word := range []int{
		msg.PlayerCommandTime, msg.PlayerBobCycle, msg.PlayerMoveTime, msg.PlayerWeaponTime,
		msg.PlayerLegsTimer, msg.PlayerTorsoTimer, msg.PlayerMovementDir,
	} {
		p[word] = 0
	}
}
