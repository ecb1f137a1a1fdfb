// Package clientdemo shows a recording to a stock game client. It decides what that client is
// sent, and keeps within the client's limits whatever the frames hold. docs/export.md lists them.
//
// [Commands] makes a client's game states and reliable commands, and [AppendSnapshot] its snapshots.
// They work on the types of package message, and know nothing of files, so a server on the
// network can use them too. [Writer] puts them together, and writes a demo file.
//
// To read a client's demo, use [demo.NewSource].
package clientdemo
