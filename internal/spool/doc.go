// Package spool keeps the encoded frames of unfinished recordings, so that
// they survive a crash of the process or, with a mirror, the loss of the node.
//
// A recording is a series of segments, numbered from 1. On one node they are
// files. With a mirror, each is uploaded once it is complete and then removed
// from the disk. An upload never replaces an object, which is the fence: a
// writer takes a recording over by writing its next segment.
//
//	segment = block*
//	block   = "MSP" u8:version=1 u32:size u32:crc32c position record*
//	position = u64:sequence u32:sinceKeyframe i64:wall microseconds
//	record  = u8:kind uvarint:length bytes
//
// A block is what one sync wrote. Its size and checksum cover the position and
// the records. The first record of a recording is a [Meta] and the last an
// [End], both as JSON; between them are demo packets, and a random claim for
// each takeover.
//
// A note, KEY.note, is a match as JSON. It lets a match that has no recording in
// the spool at the moment outlive its catalog.
//
// The folder "removed" has recordings that are gone from the spool, and whose files are about to be deleted.
//
// A bad block with no good one after it is a torn tail, and is cut off. Any
// other is damage: the segment is copied aside, and reading goes on at the next
// keyframe, after a declared gap.
package spool
