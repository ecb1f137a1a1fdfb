//go:build unix

package service

import "syscall"

// descriptorLimit returns RLIMIT_NOFILE, which Go has raised as far as it may.
func descriptorLimit() int {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil || limit.Cur > plentyOfDescriptors {
		return plentyOfDescriptors
	}
	return int(limit.Cur)
}
