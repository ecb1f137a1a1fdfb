package msg_test

import (
	"fmt"

	"github.com/q3mvd/mvd/msg"
)

func Example() {
	var before, after msg.Player
	after.SetVector(msg.PlayerOrigin, [3]float32{128, -64.5, 24})
	after[msg.PlayerStats] = 125

	var w msg.Writer
	w.WritePlayer(&before, &after)

	var r msg.Reader
	r.Reset(w.Bytes())
	r.ReadPlayer(&before)
	fmt.Println(before.Origin(), before.Health(), r.Err())
	// Output: [128 -64.5 24] 125 <nil>
}
