package service

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// call runs handle if the rule of this name and the limits let the caller in.
// It logs and counts the outcome, and returns it as a status. subject, which
// may be nil, then gives the message that has the log's match and server.
func (s *Service) call(ctx context.Context, name string, subject func() any, handle func(context.Context) error) error {
	begun, rule, c := time.Now(), rules[name], callerOf(ctx)
	err := s.admit(c, rule)
	if err == nil {
		err = s.supervise(ctx, c, rule.kind, handle)
	}
	outcome, took := statusOf(err), time.Since(begun)

	name = strings.TrimPrefix(name, "/mvd.v1.RecorderService/")
	s.metrics.count(name, rule.kind, outcome.Code(), took)
	if level := logLevel(rule.kind, outcome); s.parts.Log.Enabled(ctx, level) {
		attrs := []any{"call", name, "code", outcome.Code().String(), "took", took, "from", c.addr.String()}
		s.parts.Log.Log(ctx, level, "call", append(attrs, details(c, subject, err)...)...)
	}
	return outcome.Err()
}

func (s *Service) admit(c *caller, r rule) error {
	if r.kind != probe {
		if s.stopping.Err() != nil {
			return errStopping
		}
		if err := s.rates.take(c.account()); err != nil {
			return err
		}
	}
	switch {
	case c.among(r.who):
		return nil
	case c.grant == nil:
		return c.refusal
	}
	return refuse(errDenied, "a token with the role %s may not make this call", c.grant.Role)
}

// supervise holds a long call to the limit on streams, and ends it when its
// token is revoked or the service stops.
func (s *Service) supervise(ctx context.Context, c *caller, k kind, handle func(context.Context) error) error {
	if k == query || k == change || k == probe {
		return recovered(func() error { return handle(ctx) })
	}
	leave, err := s.streams.enter(c.is, k)
	if err != nil {
		return err
	}
	defer leave()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if c.grant != nil {
		defer c.grant.OnEnd(cancel)()
	}
	if k == feed {
		defer context.AfterFunc(s.stopping, func() { cancel(errStopping) })()
	}
	err = recovered(func() error { return handle(ctx) })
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
