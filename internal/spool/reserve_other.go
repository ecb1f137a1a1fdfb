//go:build !linux

package spool

func reserve(file, int64) {}
