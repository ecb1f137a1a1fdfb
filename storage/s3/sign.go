package s3

import (
	"context"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// portableSigner signs a request so that Google Cloud Storage can accept it too.
// Other stores accept such requests as well, so it is used for all.
type portableSigner struct{ s3.HTTPSignerV4 }

func (p portableSigner) SignHTTP(ctx context.Context, keys aws.Credentials, r *http.Request,
	payloadHash, service, region string, at time.Time, options ...func(*v4.SignerOptions),
) error {
	// The SDK names the operation in a parameter that is not part of S3's API.
	query := r.URL.Query()
	query.Del("x-id")
	r.URL.RawQuery = query.Encode()

	// Google's front end changes this header before the signature is checked. It is
	// still sent, or net/http would ask for gzip.
	r.Header.Del("Accept-Encoding")
	defer r.Header.Set("Accept-Encoding", "identity")
	return p.HTTPSignerV4.SignHTTP(ctx, keys, r, payloadHash, service, region, at, options...)
}
