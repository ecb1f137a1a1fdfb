// Package demo reads, writes, seeks, verifies and repairs MVD1 recordings, and
// reads raw captures. The byte layout is in docs/format.md.
//
// A [Frame] is the state of a game at one moment, and a [Source] gives frames
// in order. [Reader] and [Writer] turn files into frames and back.
//
// A run is a keyframe and the delta frames up to the next keyframe. The trailer is
// what this package appends to the engine's format: a summary, checksums, visibility
// flags, gaps and wall-clock times.
//
// A live recorder splits the Writer's job in two. An [Encoder] turns each frame
// into a self-contained [Packet] as it arrives. Later, an [Assembler] builds a
// file from any series of packets that begins at a keyframe, or a [Decoder]
// turns them into frames again.
//
// The package starts no goroutine and reads no clock, and no value in it is
// safe for concurrent use. The same frames always give the same bytes. Bad input
// gives an error that says what and where and wraps one of the Err values.
package demo
