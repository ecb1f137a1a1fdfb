// Package tvsource has the two libraries of "mvd tv": a file, and a match on a service. Each has
// one match, and lets in whoever reaches the relay.
package tvsource

import (
	"context"
	"fmt"

	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/internal/live/library"
)

// only is the pass to a library's one match.
type only struct {
	library library.Library
	match   library.Match
}

func (only) Notice() string { return "" }
func (only) Check() error   { return nil }

func (o only) List(ctx context.Context) ([]library.Match, error) {
	m, err := o.Find(ctx, "")
	return []library.Match{m}, err
}

func (o only) Find(ctx context.Context, id string) (library.Match, error) {
	if id != "" && id != o.match.ID {
		return library.Match{}, fmt.Errorf("this relay has only %s", o.match.ID)
	}
	return o.library.Refresh(ctx, o.match)
}

type file struct {
	match      library.Match
	recordings []demofile.Recording
}

// File returns the library of the maps in a file. With isPublic it leaves out private text.
func File(recordings []demofile.Recording, isPublic bool) (library.Library, error) {
	name := recordings[0].FileName
	f := &file{library.Match{ID: name, Key: name, View: library.View{Public: isPublic}}, recordings}
	for i, r := range recordings {
		src, err := demo.NewSource(r, r.Size())
		if err == nil {
			err = src.Next(new(demo.Frame))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: no frame can be read: %w", r.Name, err)
		}
		f.match.Maps = append(f.match.Maps, library.Map{Number: i + 1, Name: src.Header().Map})
	}
	return f, nil
}

func (f *file) Admit(context.Context, string) (library.Pass, error) { return only{f, f.match}, nil }

func (f *file) Refresh(context.Context, library.Match) (library.Match, error) { return f.match, nil }

func (f *file) Open(_ context.Context, m library.Match, number int) (library.Recording, error) {
	r := f.recordings[number-1]
	src, err := demo.NewSource(r, r.Size())
	if err != nil {
		return nil, err
	}
	if m.View.Public {
		src = public.Source(src)
	}
	return library.Opened(src, nil), nil
}
