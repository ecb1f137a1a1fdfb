package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"syscall"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/league"
	"github.com/q3mvd/mvd/internal/live"
	"github.com/q3mvd/mvd/internal/route"
	"github.com/q3mvd/mvd/internal/wire"
	"github.com/q3mvd/mvd/recorder"
	"github.com/q3mvd/mvd/storage"
)

// The service's own kinds of refusal.
var (
	errInvalid  = route.ErrInvalid
	errNotFound = route.ErrNotFound
	errDenied   = errors.New("not allowed")
	errNotYet   = route.ErrNotYet
	errLimit    = errors.New("over a limit")
	errTimeout  = errors.New("timed out")
	errBehind   = errors.New("falling behind")
	errStopping = errors.New("this node is stopping")
)

// refusal is an error of some kind with a complete message: the kind's own text is not added to it.
type refusal struct {
	kind    error
	message string
}

func (r refusal) Error() string { return r.message }
func (r refusal) Unwrap() error { return r.kind }

func refuse(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}

const storeUnavailable = "the store is unavailable"

// statuses is searched in order. A message here replaces the error's own, which may name hosts and paths, and
// is only logged.
var statuses = []struct {
	err     error
	code    codes.Code
	message string
}{
	{err: catalog.ErrDisk, code: codes.Unavailable, message: catalog.ErrDisk.Error()},
	{err: archive.ErrNoRoom, code: codes.Unavailable},
	{err: catalog.ErrUnavailable, code: codes.Unavailable, message: "the database is unavailable"},
	{err: storage.ErrUnavailable, code: codes.Unavailable, message: storeUnavailable},
	{err: recorder.ErrUnavailable, code: codes.Unavailable},
	{err: storage.ErrNotFound, code: codes.DataLoss, message: "the file is missing from the store"},
	{err: errStopping, code: codes.Unavailable},
	{err: errBehind, code: codes.Unavailable},

	{err: access.ErrMissing, code: codes.Unauthenticated},
	{err: access.ErrUnknown, code: codes.Unauthenticated},
	{err: access.ErrRevoked, code: codes.Unauthenticated},
	{err: access.ErrLinkUnknown, code: codes.Unauthenticated},
	{err: access.ErrLinkRevoked, code: codes.Unauthenticated},
	{err: errDenied, code: codes.PermissionDenied},

	{err: errInvalid, code: codes.InvalidArgument},
	{err: wire.ErrInvalid, code: codes.InvalidArgument},
	{err: catalog.ErrInvalid, code: codes.InvalidArgument},
	{err: archive.ErrBadFile, code: codes.InvalidArgument},
	{err: export.ErrOptions, code: codes.InvalidArgument},
	{err: export.ErrAbsent, code: codes.OutOfRange},
	{err: catalog.ErrCursor, code: codes.OutOfRange},
	{err: errNotFound, code: codes.NotFound},
	{err: access.ErrNoRecording, code: codes.NotFound},
	{err: league.ErrNotMerged, code: codes.NotFound},
	{err: archive.ErrRemoved, code: codes.NotFound},
	{err: catalog.ErrNotFound, code: codes.NotFound},
	{err: catalog.ErrExists, code: codes.AlreadyExists},
	{err: recorder.ErrReplaced, code: codes.Aborted},
	{err: recorder.ErrBusy, code: codes.FailedPrecondition},
	{err: recorder.ErrEnded, code: codes.FailedPrecondition},
	{err: catalog.ErrHeld, code: codes.FailedPrecondition},
	{err: errNotYet, code: codes.FailedPrecondition},
	{err: access.ErrNotYet, code: codes.FailedPrecondition},
	{err: access.ErrOver, code: codes.FailedPrecondition},
	{err: live.ErrSlow, code: codes.ResourceExhausted},
	{err: live.ErrFull, code: codes.ResourceExhausted},
	{err: recorder.ErrFull, code: codes.ResourceExhausted},
	{err: archive.ErrCacheBusy, code: codes.ResourceExhausted, message: "too many downloads are being converted: try again shortly"},
	{err: errLimit, code: codes.ResourceExhausted},

	{err: demo.ErrChecksum, code: codes.DataLoss},
	{err: demo.ErrCorrupt, code: codes.DataLoss},
	{err: demo.ErrTruncated, code: codes.DataLoss},
	{err: league.ErrUnreadable, code: codes.DataLoss},
	{err: archive.ErrWrongSize, code: codes.DataLoss},
	{err: errTimeout, code: codes.DeadlineExceeded},
	{err: context.DeadlineExceeded, code: codes.DeadlineExceeded},
	{err: context.Canceled, code: codes.Canceled},
}

// statusOf is the one place where an error becomes a status.
func statusOf(err error) *status.Status {
	if err == nil {
		return status.New(codes.OK, "")
	}
	for _, s := range statuses {
		switch {
		case !errors.Is(err, s.err):
		case s.message == storeUnavailable:
			return status.New(s.code, s.message+causeOf(err))
		case s.message != "":
			return status.New(s.code, s.message)
		default:
			return status.New(s.code, strings.ToValidUTF8(err.Error(), "\uFFFD"))
		}
	}
	if s, ok := status.FromError(err); ok { // gRPC's or the gateway's own
		return s
	}
	if _, ok := errors.AsType[storeReply](err); ok {
		return status.New(codes.Unavailable, storeUnavailable+causeOf(err))
	}
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return status.New(codes.Unavailable, "the node cannot use its data or storage folder"+causeOf(err))
	}
	return status.New(codes.Internal, "internal error: the service's output has the details")
}

// storeReply is an S3 store's answer, as an error.
type storeReply interface {
	error
	HTTPStatusCode() int
}

// causeOf returns what a store or the system said, with no host or path, to follow a message.
func causeOf(err error) string {
	if reply, ok := errors.AsType[storeReply](err); ok && reply.HTTPStatusCode() >= http.StatusMultipleChoices {
		name := http.StatusText(reply.HTTPStatusCode())
		if named := interface{ ErrorCode() string }(nil); errors.As(err, &named) {
			name = named.ErrorCode()
		}
		return fmt.Sprintf(": it answered %d %.60q", reply.HTTPStatusCode(), name)
	}
	switch errno, ok := errors.AsType[syscall.Errno](err); {
	case ok && errno == syscall.ENOSPC:
		return ": its disk is full"
	case ok:
		return ": " + errno.Error()
	}
	return ""
}

// writeError answers an HTTP request with a status, as JSON.
func writeError(w http.ResponseWriter, err error) {
	s := statusOf(err)
	code := runtime.HTTPStatusFromCode(s.Code())
	if custom, ok := errors.AsType[*runtime.HTTPStatusError](err); ok {
		s, code = statusOf(custom.Err), custom.HTTPStatus
	} else if s.Code() == codes.FailedPrecondition {
		code = http.StatusConflict // the request is sound, and clashes with the state of a match
	}
	switch code {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	message := s.Proto()
	message.Message = strings.ToValidUTF8(message.GetMessage(), "\uFFFD")
	body, _ := jsonOutput.Marshal(message) // a number and valid text cannot fail
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(append(body, '\n')) // the caller has gone
}
