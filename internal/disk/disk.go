// Package disk tells how much room a file system has.
package disk

// Space is a file system's room, in bytes.
type Space struct {
	Free  int64 // for a user who is not root
	Total int64
}
