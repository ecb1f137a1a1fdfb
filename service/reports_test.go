package service

import (
	"strconv"
	"testing"
)

func TestExcerptsAreBoundedInNumberAndSize(t *testing.T) {
	e := newExcerpts()
	for i := range maxExcerpts + 1 {
		e.keep(strconv.Itoa(i), []byte("x"))
		e.Get("0")
	}
	if !e.Contains("0") || e.Contains("1") || e.bytes.Load() != maxExcerpts {
		t.Errorf("it has %d bytes under %v", e.bytes.Load(), e.Keys())
	}
	if e.keep("large", make([]byte, maxExcerptBytes)); e.Len() != 1 {
		t.Errorf("beside a large one it has %d", e.Len()-1)
	}
}
