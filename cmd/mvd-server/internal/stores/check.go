package stores

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/storage/s3"
)

const recheckInterval = 2 * time.Second

// Check tries out a store from [Open] as a service starts, and returns an error if the service
// must not. A store that does not answer only gives a warning. Then finish tries on until it does
// or ctx ends, and returns an error if the service must stop. Otherwise finish returns at once.
func Check(ctx context.Context, store storage.Store, log *slog.Logger) (finish func(context.Context) error, err error) {
	if err = check(ctx, store, log); !errors.Is(err, storage.ErrUnavailable) {
		return func(context.Context) error { return nil }, err
	}
	log.Warn("the store does not answer: matches will wait in the spool until it does", "error", err)
	return func(ctx context.Context) error { return recheck(ctx, store, log) }, nil
}

// recheck stops the service only for what no wait can mend. Credentials or a bucket can still be
// put right while the matches wait, and a service that has begun to record should go on.
func recheck(ctx context.Context, store storage.Store, log *slog.Logger) error {
	for reported := false; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(recheckInterval):
		}
		switch err := check(ctx, store, log); {
		case err == nil:
			log.Info("the store answers now")
			return nil
		case errors.Is(err, s3.ErrUnconditional):
			return err
		case !reported && ctx.Err() == nil && !errors.Is(err, storage.ErrUnavailable):
			log.Error("the store answers now, but cannot be used: matches will wait in the spool", "error", err)
			reported = true
		}
	}
}

func check(ctx context.Context, store storage.Store, log *slog.Logger) error {
	switch err := store.Check(ctx); {
	case errors.Is(err, s3.ErrUnconditional):
		return fmt.Errorf("storage: %w; nodes that share a --database need them to keep from writing over one another: "+
			"use another store, or a single node without --database", err)
	case err != nil:
		return fmt.Errorf("storage: %w", err)
	}
	if bucket, ok := store.(*s3.Store); ok && bucket.Unconditional() != nil {
		log.Warn("each upload takes one more request, and a second service that wrote to this prefix could replace files: run only one",
			"cause", bucket.Unconditional())
	}
	return nil
}
