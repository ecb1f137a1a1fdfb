package catalog

import (
	"encoding/binary"

	"github.com/q3mvd/mvd/internal/match"
)

// A tally is kept as its fields in order. A number is a varint, and a text or a list begins with its length.
// JSON would take most of the time that totals may.

// tallyVersion grows when the form changes, or the rules of a result or a tally do. Rows with another are passed over.
const tallyVersion = 1

func encodeTally(t *match.Tally) []byte {
	c := tallyCodec{data: []byte{tallyVersion}}
	c.tally(t)
	return c.data
}

// decodeTally returns nil for data that this release did not write.
func decodeTally(data []byte) *match.Tally {
	if len(data) == 0 || data[0] != tallyVersion {
		return nil
	}
	t, c := new(match.Tally), tallyCodec{reading: true, data: data[1:]}
	if c.tally(t); c.damaged || len(c.data) > 0 {
		return nil
	}
	return t
}

// tallyCodec reads fields from data, or appends them to it. So their order is stated once.
type tallyCodec struct {
	reading, damaged bool
	data             []byte
}

func (c *tallyCodec) tally(t *match.Tally) {
	c.text(&t.Series)
	codeList(c, &t.Games, func(g *match.TalliedGame) {
		c.text(&g.Map)
		c.flags(&g.Partial)
		codeList(c, &g.Players, c.line)
		codeList(c, &g.Teams, c.line)
	})
}

func (c *tallyCodec) line(l *match.Line) {
	c.text(&l.Name)
	c.text(&l.PlayedAs)
	c.flags(&l.Bot, &l.Won, &l.Drew, &l.WonSeries)
	for _, n := range []*int{&l.Kills, &l.Deaths, &l.Damage, &l.Shots, &l.Hits} {
		c.number(n)
	}
}

func (c *tallyCodec) number(n *int) {
	if !c.reading {
		c.data = binary.AppendVarint(c.data, int64(*n))
		return
	}
	value, size := binary.Varint(c.data)
	*n, c.data, c.damaged = int(value), c.data[max(size, 0):], c.damaged || size <= 0
}

func (c *tallyCodec) flags(flags ...*bool) {
	bits := 0
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	c.number(&bits)
	for i, flag := range flags {
		*flag = bits>>i&1 != 0
	}
}

// length writes n, or returns the length that it reads. That is never more than the bytes left.
func (c *tallyCodec) length(n int) int {
	if c.number(&n); c.reading && (n < 0 || n > len(c.data)) {
		c.damaged = true
		return 0
	}
	return n
}

func (c *tallyCodec) text(s *string) {
	if n := c.length(len(*s)); c.reading {
		*s, c.data = string(c.data[:n]), c.data[n:]
	} else {
		c.data = append(c.data, *s...)
	}
}

func codeList[T any](c *tallyCodec, list *[]T, item func(*T)) {
	if n := c.length(len(*list)); c.reading && n > 0 {
		*list = make([]T, n)
	}
	for i := range *list {
		item(&(*list)[i])
	}
}
