package export

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// DumpOptions say what [Dump] shows.
type DumpOptions struct {
	From, To time.Duration // as in Options
	// AllConfigstrings puts the whole table in every line, and not only the frame's changes.
	AllConfigstrings bool
	Game             int // as in Options
}

// Dump writes one line of JSON a frame, with its whole decoded state. A frame's
// line is the same wherever the dump begins. Before an error in the file, the
// frames that could be read are written.
func Dump(ctx context.Context, w io.Writer, file io.ReaderAt, size int64, o DumpOptions) error {
	j, err := newJob(ctx, file, size, Options{Format: MVD, From: o.From, To: o.To, Game: o.Game})
	if err != nil {
		return err
	}
	src, _, err := j.open()
	if err != nil {
		return err
	}
	d := dumper{table: src.Header().Configstrings.Clone(), wholeTable: o.AllConfigstrings}
	out := bufio.NewWriterSize(w, 256<<10)
	var line []byte
	err = j.each(src, func(f *demo.Frame) error {
		if err := d.table.Apply(f.Configstrings); err != nil {
			return err
		}
		line = d.appendFrame(line[:0], f)
		_, err := out.Write(line)
		return err
	})
	if flushErr := out.Flush(); !errors.Is(err, flushErr) {
		err = errors.Join(err, flushErr)
	}
	return err
}

var (
	entityFields = msg.EntityFields()
	playerFields = msg.PlayerFields()
	playerArrays = msg.PlayerArrays()
)

type dumper struct {
	table      *demo.Configstrings
	wholeTable bool
}

func (d *dumper) appendFrame(b []byte, f *demo.Frame) []byte {
	b = fmt.Appendf(b, `{"frame":%d,"elapsedMs":%d,"serverTime":%d,"keyframe":%t`, f.Number, f.Elapsed.Milliseconds(), f.ServerTime, f.Keyframe)
	if !f.Wall.IsZero() {
		b = fmt.Appendf(b, `,"wallTime":%q`, f.Wall.UTC().Format(time.RFC3339Nano))
	}
	if g := f.Gap; g != nil {
		b = fmt.Appendf(b, `,"gap":{"lostFrames":%d,"durationMs":%d,"cause":%q}`, g.Lost, g.Duration.Milliseconds(), g.Cause)
	}
	b = append(b, `,"entities":[`...)
	for slot, e := range f.Entities() {
		b = fmt.Appendf(b, `{"number":%d,"svFlags":%d,"singleClient":%d`, slot, e.Flags, e.SingleClient)
		b = append(appendFields(b, entityFields, e.State[:]), "},"...)
	}
	b = append(closeList(b), `,"players":[`...)
	for slot, p := range f.Players() {
		b = append(d.appendPlayer(b, slot, p), ',')
	}
	b = append(closeList(b), `,"configstrings":[`...)
	changes := f.Configstrings
	if d.wholeTable {
		changes = new(demo.Configstrings).Changes(nil, d.table)
	}
	for _, c := range changes {
		b = append(appendText(fmt.Appendf(b, `{"index":%d,"value":`, c.Index), c.Value), "},"...)
	}
	b = append(closeList(b), `,"commands":[`...)
	for _, c := range f.Commands {
		b = append(appendText(fmt.Appendf(b, `{"target":%d,"text":`, c.Target), c.Text), "},"...)
	}
	return append(closeList(b), "}\n"...)
}

func (d *dumper) appendPlayer(b []byte, slot int, p *msg.Player) []byte {
	b = appendText(fmt.Appendf(b, `{"slot":%d,"name":`, slot), text.InfoValue(d.table.Get(demo.ConfigPlayers+slot), "n"))
	b = appendFields(b, playerFields, p[:])
	for _, array := range playerArrays {
		b = append(appendKey(b, array.Name), '[')
		for _, word := range p[array.Word:][:msg.ArrayLen] {
			b, _ = appendNumber(b, array, word)
			b = append(b, ',')
		}
		b = closeList(b)
	}
	return append(b, '}')
}

// closeList ends a list whose items each end with a comma.
func closeList(b []byte) []byte {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, ']')
}

func appendKey(b []byte, key string) []byte {
	return append(append(append(b, `,"`...), key...), `":`...)
}

func appendFields(b []byte, fields []msg.Field, words []uint32) []byte {
	for _, f := range fields {
		var ok bool
		if b, ok = appendNumber(appendKey(b, f.Name), f, words[f.Word]); !ok {
			b = fmt.Appendf(b, `"%v"`, math.Float32frombits(words[f.Word]))
		}
	}
	return b
}

// appendNumber appends a decoded field. For NaN or an infinity it appends nothing, and reports false.
func appendNumber(b []byte, f msg.Field, word uint32) ([]byte, bool) {
	if word = f.Cut(word); f.Bits != 0 || word == 0 {
		return strconv.AppendInt(b, int64(int32(word)), 10), true
	}
	v := float64(math.Float32frombits(word))
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return b, false
	}
	return strconv.AppendFloat(b, v, 'g', -1, 32), true
}

func appendText[T text.Text](b []byte, t T) []byte {
	quoted, _ := json.Marshal(text.UTF8(t)) // marshalling a string never fails
	return append(b, text.PrintableJSON(quoted)...)
}
