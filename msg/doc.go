// Package msg reads and writes the bit stream of the Quake 3 engine: its
// Huffman-coded integers, and entity and player states as deltas against a
// baseline. What it writes is bit for bit what the engine writes.
//
// States are arrays of the raw 32-bit words that a game server has in memory.
// Encoding cuts each field to its width and turns -0.0 into 0.0; nothing else
// is lost. Damaged input gives an error, never a panic.
package msg
