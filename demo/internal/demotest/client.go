package demotest

import (
	"bytes"
	"encoding/binary"
	"os"
	"testing"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/clientdemo"
	"github.com/q3mvd/mvd/demo/clientdemo/message"
	"github.com/q3mvd/mvd/internal/testbed"
)

// HumanDemo returns the bytes of a file such as "cpma-duel.dm_68". See [testbed.HumanDemo].
func HumanDemo(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(testbed.HumanDemo(t, name))
	Must(t, err)
	return data
}

// ClientDemo returns a slot's view of a source as a .dm_68.
func ClientDemo(t testing.TB, src demo.Source, slot int) []byte {
	t.Helper()
	var file bytes.Buffer
	w := clientdemo.NewWriter(&file, src.Header().Configstrings)
	Must(t, demo.Each(src, func(f *demo.Frame) error { return w.Write(f, slot) }))
	Must(t, w.Close())
	return file.Bytes()
}

// Messages returns a .dm_68 of messages that are numbered from 1, without the mark of its end.
func Messages(messages ...message.Message) (file []byte) {
	for i, m := range messages {
		data := m.Append(nil)
		file = binary.LittleEndian.AppendUint32(file, uint32(i+1))
		file = append(binary.LittleEndian.AppendUint32(file, uint32(len(data))), data...)
	}
	return file
}
