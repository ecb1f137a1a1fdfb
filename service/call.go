package service

import (
	"context"
	"fmt"
	"log/slog"
	"path"
	"runtime/debug"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/q3mvd/mvd/service/internal/sockets"
)

// call calls handle, if the rule of this name and the limits let the caller in. It logs and counts the
// outcome, and returns it as a status. subject, which may be nil, returns the request whose match and server
// are logged.
func (s *Service) call(ctx context.Context, name string, subject func() any, handle func(context.Context) error) error {
	begun, rule, c := time.Now(), rules[name], callerOf(ctx)
	err := s.admit(c, rule)
	if err == nil && rule.who != anyone && subject != nil && subject() != nil { // a stream's request comes later
		err = s.checkGuest(ctx, subject())
	}
	if err == nil {
		err = s.occupy(ctx, c, rule, handle)
	}
	outcome, took := statusOf(err), time.Since(begun)

	if strings.HasPrefix(name, "/mvd.v1.") {
		name = path.Base(name)
	}
	s.metrics.count(name, rule.kind, outcome.Code(), took)
	attrs := func() []any {
		return append([]any{"call", name, "code", outcome.Code().String(), "took", took, "from", c.addr.String()}, details(c, subject, err)...)
	}
	if why := reasonOf(err); why != "" {
		s.refusals.note(audienceNames[c.is], why, attrs()...)
	} else if level := logLevel(rule.kind, outcome); s.parts.Log.Enabled(ctx, level) {
		s.parts.Log.Log(ctx, level, "call", attrs()...)
	}
	return outcome.Err()
}

func (s *Service) admit(c *caller, r rule) error {
	if r.kind != probe {
		if s.stopping.Err() != nil {
			return errStopping
		}
		if err := s.limits.rate.take(c.account()); err != nil {
			return err
		}
	}
	switch {
	case c.among(r.who):
		return s.shedder.check(thresholdOf(c, r.cost))
	case c.grant == nil:
		return c.refusal
	case c.among(guests):
		return refuse(errDenied, "this link only shows match %q", c.grant.Link.MatchID)
	case c.among(overlays):
		return refuse(errDenied, "this link opens only the overlay of match %q", c.grant.Link.MatchID)
	}
	return refuse(errDenied, "a token with the role %s may not make this call", c.grant.Role)
}

// occupy takes a place in each of the call's quotas, and keeps its connection from being closed as idle. A
// reader's call that needs no place does not protect its connection.
func (s *Service) occupy(ctx context.Context, c *caller, r rule, handle func(context.Context) error) error {
	quotas := s.limits.quotasOf(c, r)
	for _, q := range quotas {
		leave, err := q.enter(c, r.kind)
		if err != nil {
			return err
		}
		defer leave()
	}
	if !c.yields() || len(quotas) > 0 {
		defer sockets.Use(localAddr(ctx), !c.yields())()
	}
	safely := func(ctx context.Context) error { return recovered(func() error { return handle(ctx) }) }
	switch {
	case r.kind == query && r.cost == reading:
		return s.turns.lookUp(ctx, func() error { return safely(ctx) })
	case r.kind == query || r.kind == change || r.kind == probe:
		return safely(ctx)
	case r.kind == feed:
		return s.shedder.guard(ctx, thresholdOf(c, r.cost), func(ctx context.Context) error { return s.supervise(ctx, c, r.kind, safely) })
	}
	return s.supervise(ctx, c, r.kind, safely)
}

// supervise ends a long call when its token is revoked or the service stops.
func (s *Service) supervise(ctx context.Context, c *caller, k kind, handle func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if c.grant != nil {
		defer c.grant.OnEnd(cancel)()
	}
	if k == feed {
		defer context.AfterFunc(s.stopping, func() { cancel(errStopping) })()
	}
	err := handle(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// recovered keeps one call's bug from ending every match on the node.
func recovered(handle func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = panicked(cause)
		}
	}()
	return handle()
}

func panicked(cause any) error { return fmt.Errorf("panic: %v\n%s", cause, debug.Stack()) }

func logLevel(k kind, outcome *status.Status) slog.Level {
	switch code := outcome.Code(); {
	case code == codes.Internal || code == codes.DataLoss:
		return slog.LevelError
	case code == codes.ResourceExhausted || code == codes.Canceled || k == probe:
		return slog.LevelDebug // these come in floods, and the metrics count them
	case k == change || code != codes.OK && code != codes.NotFound:
		return slog.LevelInfo
	}
	return slog.LevelDebug
}

func details(c *caller, subject func() any, err error) (attrs []any) {
	var request any
	if subject != nil {
		request = subject()
	}
	add := func(key, value string) {
		if value != "" {
			attrs = append(attrs, key, fmt.Sprintf("%.200s", value))
		}
	}
	add("token", c.tokenID())
	if r, ok := request.(interface{ GetMatchId() string }); ok {
		add("match", r.GetMatchId())
	}
	if r, ok := request.(interface{ GetServerId() string }); ok {
		add("server", r.GetServerId())
	} else if c.among(servers) {
		add("server", c.grant.ServerID)
	}
	if err != nil {
		attrs = append(attrs, "error", err)
	}
	return attrs
}
