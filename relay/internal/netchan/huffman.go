package netchan

import (
	"encoding/binary"
	"slices"
)

// tree is the adaptive Huffman code of a connect packet. Both sides begin with an empty tree and
// change it in the same way after each byte. A byte that is new follows the code of the escape leaf.
type tree struct {
	ranked []*node // by falling weight: the root is first, and the escape leaf last
	leaves [256]*node
}

type node struct {
	parent   *node
	children [2]*node // nil in a leaf
	weight   int
	rank     int
	symbol   byte
}

func newTree() *tree { return &tree{ranked: []*node{{}}} }

func (t *tree) escape() *node { return t.ranked[len(t.ranked)-1] }

// side returns which child of its parent the node is.
func (n *node) side() int {
	if n.parent.children[1] == n {
		return 1
	}
	return 0
}

// count notes one more use of a byte.
func (t *tree) count(symbol byte) {
	if leaf := t.leaves[symbol]; leaf != nil {
		t.raise(leaf)
		return
	}
	fork := t.escape()
	leaf, escape := &node{parent: fork, weight: 1, rank: fork.rank + 1, symbol: symbol}, &node{parent: fork, rank: fork.rank + 2}
	fork.children, fork.weight = [2]*node{escape, leaf}, 1
	t.leaves[symbol], t.ranked = leaf, append(t.ranked, leaf, escape)
	t.raise(fork.parent)
}

// raise adds 1 to the weight of a node and of those above it. Each first changes places with the best ranked of its weight.
func (t *tree) raise(n *node) {
	if n == nil {
		return
	}
	best := n
	for best.rank > 0 && t.ranked[best.rank-1].weight == n.weight {
		best = t.ranked[best.rank-1]
	}
	if best != n && best != n.parent && best.parent != nil {
		a, b := n.side(), best.side()
		n.parent.children[a], best.parent.children[b] = best, n
		n.parent, best.parent = best.parent, n.parent
	}
	t.swapRanks(n, best)
	n.weight++
	t.raise(n.parent)
	if n.parent != nil && n.parent.rank == n.rank+1 {
		t.swapRanks(n, n.parent)
	}
}

func (t *tree) swapRanks(a, b *node) {
	a.rank, b.rank = b.rank, a.rank
	t.ranked[a.rank], t.ranked[b.rank] = a, b
}

// expand undoes [Compress]. It reports false if the data is cut short, or stands for more than limit bytes.
func expand(data []byte, limit int) ([]byte, bool) {
	if len(data) < 2 || int(binary.BigEndian.Uint16(data)) > limit {
		return nil, false
	}
	out, t, at := make([]byte, binary.BigEndian.Uint16(data)), newTree(), 16
	bit := func() byte {
		if at++; at > 8*len(data) {
			return 0
		}
		return data[(at-1)/8] >> ((at - 1) % 8) & 1
	}
	for i := range out {
		n := t.ranked[0]
		for n.children[0] != nil {
			n = n.children[bit()]
		}
		if out[i] = n.symbol; n == t.escape() {
			for range 8 {
				out[i] = out[i]<<1 | bit()
			}
		}
		if at > 8*len(data) {
			return nil, false
		}
		t.count(out[i])
	}
	return out, true
}

// Compress codes text as a client codes the rest of its connect packet: a length of two bytes, and then the codes.
func Compress(text []byte) []byte {
	var bits []byte
	t := newTree()
	for _, symbol := range text {
		leaf, start := t.leaves[symbol], len(bits)
		if leaf == nil {
			for i := range 8 {
				bits = append(bits, symbol>>i&1)
			}
			leaf = t.escape()
		}
		for n := leaf; n.parent != nil; n = n.parent {
			bits = append(bits, byte(n.side()))
		}
		slices.Reverse(bits[start:])
		t.count(symbol)
	}
	out := make([]byte, 2+len(bits)/8+1)
	binary.BigEndian.PutUint16(out, uint16(len(text)))
	for i, b := range bits {
		out[2+i/8] |= b << (i % 8)
	}
	return out
}
