// Package compact codes an MVD1 file as a .mvdz file of about a sixth of the size, and gives back the same bytes.
//
// A [Writer] takes the bytes of an MVD1 file, and a [Reader] gives them at any offset. Both hold a few blocks
// of about a megabyte, however long the file is. Package demo reads a .mvdz by itself. Errors about a
// file's content wrap those of package demo, such as demo.ErrChecksum.
//
// The model is part of the format, which docs/compact.md specifies. It uses only integers, and takes nothing
// from the rest of the project but the engine's Huffman code and lists of fields. A change to
// any number in it makes stored files unreadable, so it needs a new version beside this one.
package compact
