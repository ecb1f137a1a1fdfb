package demo

import (
	"bytes"
	"fmt"
	"iter"
)

// Indexes of well-known configstrings. The engine sets the first two; the
// others are those of baseq3, OpenArena and most mods.
const (
	ConfigServerInfo   = 0
	ConfigSystemInfo   = 1
	ConfigRedScore     = 6 // first place in a game without teams
	ConfigBlueScore    = 7 // second place in a game without teams
	ConfigLevelStart   = 21
	ConfigIntermission = 22
	ConfigPlayers      = 544 // plus the player's slot
)

// Configstring is a new value for one configstring. An empty value clears it.
type Configstring struct {
	Index int
	Value []byte
}

func (c Configstring) validate() error {
	if c.Index < 0 || c.Index >= MaxConfigstrings {
		return errorf(ErrLimit, "configstring index %d is outside 0 to %d", c.Index, MaxConfigstrings-1)
	}
	if len(c.Value) > MaxConfigstringLength {
		return overLimit(fmt.Sprintf("the length of configstring %d", c.Index), len(c.Value), MaxConfigstringLength)
	}
	return nil
}

// Configstrings is a game's table of configstrings. The zero value is an empty
// table, and a nil table reads as one.
type Configstrings struct {
	values [][]byte
}

// Get returns the value at index. The result is the table's own memory, and is valid
// until that index next changes. It is empty for an index that is not set.
func (t *Configstrings) Get(index int) []byte {
	if t == nil || index < 0 || index >= len(t.values) {
		return nil
	}
	return t.values[index]
}

// Set stores a copy of value at index.
func (t *Configstrings) Set(index int, value []byte) error {
	return t.Apply([]Configstring{{index, value}})
}

// Apply makes the changes in order. If one is over a limit, it makes none.
func (t *Configstrings) Apply(changes []Configstring) error {
	for _, c := range changes {
		if err := c.validate(); err != nil {
			return err
		}
	}
	t.apply(changes)
	return nil
}

// All visits the values that are not empty, by ascending index.
func (t *Configstrings) All() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for i := range t.extent() {
			if v := t.values[i]; len(v) > 0 && !yield(i, v) {
				return
			}
		}
	}
}

// Clone returns a table that shares nothing with t. It is never nil.
func (t *Configstrings) Clone() *Configstrings {
	c := &Configstrings{values: make([][]byte, t.extent())}
	c.copyFrom(t)
	return c
}

// Equal reports whether two tables hold the same values.
func (t *Configstrings) Equal(other *Configstrings) bool {
	for i := range max(t.extent(), other.extent()) {
		if !bytes.Equal(t.Get(i), other.Get(i)) {
			return false
		}
	}
	return true
}

// Changes appends to dst the changes that turn t into the table to, by ascending index.
// Their values point into to.
func (t *Configstrings) Changes(dst []Configstring, to *Configstrings) []Configstring {
	for i := range max(t.extent(), to.extent()) {
		if !bytes.Equal(t.Get(i), to.Get(i)) {
			dst = append(dst, Configstring{i, to.Get(i)})
		}
	}
	return dst
}

// extent is one more than the highest index that has been set.
func (t *Configstrings) extent() int {
	if t == nil {
		return 0
	}
	return len(t.values)
}

func (t *Configstrings) set(index int, value []byte) {
	if index >= len(t.values) {
		if len(value) == 0 {
			return
		}
		t.values = append(t.values, make([][]byte, index+1-len(t.values))...)
	}
	t.values[index] = append(t.values[index][:0], value...)
}

func (t *Configstrings) apply(changes []Configstring) {
	for _, c := range changes {
		t.set(c.Index, c.Value)
	}
}

func (t *Configstrings) copyFrom(from *Configstrings) {
	for i := range max(t.extent(), from.extent()) {
		t.set(i, from.Get(i))
	}
}
