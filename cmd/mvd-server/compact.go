package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/cmd/internal/settings"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/service"
	"github.com/q3mvd/mvd/storage"
)

func parseCompactAfter(text string) (time.Duration, error) {
	age, err := settings.ParseDuration(text)
	if err == nil && age != 0 && age < time.Second {
		err = fmt.Errorf("%q is less than 1s, and is not 0, which turns it off", text)
	}
	return age, err
}

// linkLife returns how long this node's links to the store itself last, or 0 if it makes none.
func (o *options) linkLife(store storage.Store) time.Duration {
	if _, canPresign := store.(storage.Presigner); !canPresign || !o.service.Presign {
		return 0
	}
	return o.service.LinkExpiry
}

func (o *options) compactor(p service.Parts) *archive.Compactor {
	recordsHere := func(s *catalog.Server) bool { return s.Connected() && s.Node == o.recorder.Node && s.MatchID != "" }
	idle := func(ctx context.Context) bool {
		servers, err := p.Recorder.Servers(ctx)
		return err == nil && !slices.ContainsFunc(servers, recordsHere) && p.Recorder.Strained() == nil
	}
	return archive.NewCompactor(p.Archive, o.compactAfter, idle, p.Metrics)
}
