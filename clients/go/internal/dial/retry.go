package dial

import (
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/q3mvd/mvd/internal/retry"
)

// Backoff paces a client's tries.
var Backoff = retry.Backoff{First: 50 * time.Millisecond, Longest: 2 * time.Second}

// Transient reports whether a call that failed with err may succeed later as it is.
func Transient(err error) bool {
	code := status.Code(err)
	return code == codes.Unavailable || code == codes.ResourceExhausted
}
