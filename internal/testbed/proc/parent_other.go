//go:build !linux

package proc

import "syscall"

// dieWithParent does nothing: only Linux can ask for this.
func dieWithParent(*syscall.SysProcAttr) {}
