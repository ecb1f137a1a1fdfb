package dial

import (
	"context"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// readText returns a file's text as UTF-8, in whichever form an editor has marked it.
func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// bearer adds the token to each call. A file is read afresh every time, so that
// a token can be replaced without a restart.
type bearer struct {
	token, file string
}

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	token, fault := b.token, "the token holds characters that no token has"
	if token == "" {
		text, err := readText(b.file)
		if err != nil {
			return nil, status.Errorf(codes.Unauthenticated, "reading the token: %v", err)
		}
		token, fault = string(text), "the token file "+b.file+" does not hold one token and nothing else, as plain text"
	}
	token = strings.TrimSpace(token)
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, status.Error(codes.Unauthenticated, fault)
	}
	return map[string]string{"authorization": "Bearer " + token}, nil
}

// RequireTransportSecurity allows tokens without TLS, for loopback and private networks.
func (bearer) RequireTransportSecurity() bool { return false }
