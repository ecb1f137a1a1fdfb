//go:build !linux

package local

import "os"

func dropFromCache(*os.File) {}
