package demo_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/msg"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Write ten seconds in which a player walks, and then seek into them.
func Example() {
	file, err := os.CreateTemp("", "*.mvd")
	check(err)
	defer os.Remove(file.Name())
	defer file.Close()

	w, err := demo.NewWriter(file, demo.Header{FPS: 20, MaxClients: 8, Map: "q3dm17"})
	check(err)
	var f demo.Frame
	for i := range 201 {
		f.ServerTime = int32(50 * i)
		f.AddPlayer(0).SetVector(msg.PlayerOrigin, [3]float32{16 * float32(i), 0, 24})
		check(w.Write(&f))
	}
	check(w.Close())

	info, err := file.Stat()
	check(err)
	r, err := demo.NewReader(file, info.Size())
	check(err)
	summary, err := r.Summary()
	check(err)
	fmt.Println(summary.Map, summary.Frames, summary.Duration)

	check(r.Seek(8 * time.Second))
	check(r.Next(&f))
	fmt.Println(f.Number, f.Player(0).Origin())
	// Output:
	// q3dm17 201 10s
	// 160 [2560 0 24]
}

// Encode frames as they come, and later stream a file to a writer that cannot seek.
func ExampleAssembler() {
	encoder := demo.NewEncoder(nil)
	var packets []demo.Packet
	for i := range 200 {
		p, err := encoder.Encode(nil, &demo.Frame{ServerTime: int32(50 * i)})
		check(err)
		packets = append(packets, p)
	}

	assemble := func(w io.Writer, indexOffset int64) int64 {
		a := demo.NewAssembler(w, demo.Header{FPS: 20, MaxClients: 8, Map: "q3dm17"})
		a.SetIndexOffset(indexOffset)
		for _, p := range packets {
			check(a.Add(p))
		}
		check(a.Close())
		return a.IndexOffset()
	}
	var file bytes.Buffer
	assemble(&file, assemble(io.Discard, 0))

	report, err := demo.Verify(bytes.NewReader(file.Bytes()), int64(file.Len()))
	fmt.Println(report.Summary.Frames, report.Summary.Keyframes, err)
	// Output: 200 2 <nil>
}
