package s3

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/q3mvd/mvd/storage"
)

// codeConflict says that another write of the key is under way.
const codeConflict = "ConditionalRequestConflict"

// explain says what failed, and wraps the error of package storage that fits.
func explain(verb, key string, err error) error {
	switch {
	case err == nil:
		return nil
	case isMissing(err):
		err = storage.ErrNotFound
	case status(err) == http.StatusPreconditionFailed:
		err = storage.ErrExists
	case isTransient(err) && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)):
		// Not wrapped: to a caller, either would say that the object ends here, and not the connection.
		err = fmt.Errorf("%w: %s", storage.ErrUnavailable, err.Error())
	case isTransient(err):
		err = fmt.Errorf("%w: %w", storage.ErrUnavailable, err)
	}
	return fmt.Errorf("%s %s: %w", verb, key, err)
}

func isMissing(err error) bool { return code(err) == "NoSuchKey" || code(err) == "NotFound" }

func isTransient(err error) bool {
	var untrusted *tls.CertificateVerificationError
	if errors.Is(err, context.Canceled) || errors.As(err, &untrusted) || errors.Is(err, http.ErrSchemeMismatch) {
		return false
	}
	switch code(err) {
	case codeConflict, "RequestTimeout", "BadDigest", "IncompleteBody", "NoSuchUpload", "OperationAborted":
		return true
	}
	var unsent *smithyhttp.RequestSendError
	switch n := status(err); n {
	case 0:
		return errors.As(err, &unsent) || errors.Is(err, context.DeadlineExceeded)
	case http.StatusNotImplemented:
		return false
	default: // a failure with a good status is a reply that broke off
		return n < 300 || n >= 500 || n == http.StatusTooManyRequests || n == http.StatusRequestTimeout
	}
}

// code returns S3's name for an error, or "".
func code(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode()
	}
	return ""
}

// status returns the HTTP status behind an error, or 0.
func status(err error) int {
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && reply.Response != nil && reply.Response.Response != nil {
		return reply.HTTPStatusCode()
	}
	return 0
}
