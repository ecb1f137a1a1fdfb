package clientdemo

import (
	"encoding/binary"
	"io"
	"math"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
)

var le = binary.LittleEndian

// file wraps messages as a demo file does. docs/format.md has the layout.
type file struct {
	w        io.Writer
	header   []byte // only Urban Terror's demos have one, and they repeat each message's length after it
	messages int32
	buf      []byte
}

func urbanTerrorHeader(table *demo.Configstrings) []byte {
	const demoVersion = 70
	version := text.InfoValue(table.Get(demo.ConfigServerInfo), "g_modversion")
	version = version[:min(len(version), demo.MaxHeaderText)]
	header := append(le.AppendUint32(nil, uint32(len(version))), version...)
	return le.AppendUint64(le.AppendUint32(header, demoVersion), 0)
}

// write writes the message that appendMessage appends to its argument.
func (f *file) write(appendMessage func([]byte) []byte) error {
	b := f.buf[:0]
	if f.messages == 0 {
		b = append(b, f.header...)
	}
	f.messages++
	b = le.AppendUint32(le.AppendUint32(b, uint32(f.messages)), 0)
	start := len(b)
	b = appendMessage(b)
	size := uint32(len(b) - start)
	le.PutUint32(b[start-4:], size)
	if f.header != nil {
		b = le.AppendUint32(b, size)
	}
	f.buf = b
	_, err := f.w.Write(b)
	return err
}

func (f *file) close() error {
	_, err := f.w.Write(le.AppendUint64(nil, math.MaxUint64))
	return err
}
