// Package s3 is a [storage.Store] in a bucket of Amazon S3 or a compatible store.
//
// The store must honour If-None-Match on writes, unless it has [OneWriter]. Uploads are checked with
// Content-MD5, which all such stores take, and never with the SDK's newer checksums, which many refuse.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	"golang.org/x/sync/singleflight"

	"github.com/q3mvd/mvd/storage"
)

const (
	defaultRegion = "us-east-1"
	maxPrefix     = 255 // with the longest key, S3's 1,024 bytes
	// rewritePause keeps within Cloudflare R2's limit of one write a second to a key.
	rewritePause = 1050 * time.Millisecond
)

// Store keeps objects under one prefix of a bucket.
type Store struct {
	client *s3.Client
	bucket string
	prefix string // empty, or ends in "/"

	writers    Writers
	conditions conditionSupport
	checks     *singleflight.Group // merges the checks that concurrent Puts start
	writing    *sync.Map           // for each key being written, a channel that closes when the write is over

	pageSize int32 // tests make it small
}

var (
	_ storage.Store     = (*Store)(nil)
	_ storage.Presigner = (*Store)(nil)
)

// New returns the store at s3://BUCKET/PREFIX, and makes no request. Credentials, region and
// endpoint come from the AWS SDK's usual variables and files.
//
// With an endpoint of one's own, the bucket goes into each request's path. A location that ends in
// "?addressing=virtual" puts it into the host name instead.
func New(ctx context.Context, location string) (*Store, error) {
	return open(ctx, location, stallLimit)
}

func open(ctx context.Context, location string, stall time.Duration) (*Store, error) {
	bucket, prefix, virtual, err := parse(location)
	if err != nil {
		return nil, err
	}
	settings, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(httpClient(stall)), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("AWS settings: %w", err)
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Region = cmp.Or(o.Region, defaultRegion)
		o.UsePathStyle = o.BaseEndpoint != nil && !virtual
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.Retryer = retryer()
		o.HTTPSignerV4 = portableSigner{o.HTTPSignerV4}
	})
	if endpoint := client.Options().BaseEndpoint; endpoint != nil {
		if u, err := url.Parse(*endpoint); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, errors.New("AWS settings: AWS_ENDPOINT_URL must begin with http:// or https://")
		}
	}
	return &Store{client: client, bucket: bucket, prefix: prefix, checks: new(singleflight.Group), writing: new(sync.Map), pageSize: 1000}, nil
}

// retryer gives up soon, since callers that can wait retry for themselves.
func retryer() aws.Retryer {
	return retry.AddWithErrorCodes(retry.NewStandard(func(o *retry.StandardOptions) {
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, err error) (time.Duration, error) {
			if status(err) == http.StatusTooManyRequests {
				return rewritePause, nil
			}
			return time.Duration(attempt) * 100 * time.Millisecond, nil
		})
		o.Retryables = append(o.Retryables, retry.RetryableHTTPStatusCode{Codes: map[int]struct{}{http.StatusTooManyRequests: {}}})
		o.RateLimiter = ratelimit.None
	}), codeConflict)
}

func parse(location string) (bucket, prefix string, virtual bool, err error) {
	rest, found := strings.CutPrefix(location, "s3://")
	rest, query, _ := strings.Cut(rest, "?")
	bucket, prefix, _ = strings.Cut(rest, "/")
	// The location is not quoted, as people put secrets into URLs.
	if !found || strings.ContainsAny(bucket, "@") || storage.CheckKey(bucket) != nil {
		return "", "", false, errors.New("an S3 location is s3://BUCKET/PREFIX; keys and the endpoint go into AWS_* variables")
	}
	if query != "" && query != "addressing=virtual" {
		return "", "", false, errors.New("the only option of an S3 location is ?addressing=virtual")
	}
	if prefix = strings.TrimSuffix(prefix, "/"); prefix != "" {
		if len(prefix) > maxPrefix {
			return "", "", false, fmt.Errorf("the S3 prefix has %d bytes, and the limit is %d", len(prefix), maxPrefix)
		}
		if err := storage.CheckKey(prefix); err != nil {
			return "", "", false, fmt.Errorf("the S3 prefix: %w", err)
		}
		prefix += "/"
	}
	return bucket, prefix, query != "", nil
}

// name returns the bucket's name for a key.
func (s *Store) name(key string) (*string, error) {
	return new(s.prefix + key), storage.CheckKey(key)
}

// Delete implements [storage.Store].
func (s *Store) Delete(ctx context.Context, key string) error {
	name, err := s.name(key)
	if err != nil {
		return err
	}
	if _, err = s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.bucket, Key: name}); isMissing(err) {
		return nil
	}
	// A store on a file system can answer 500 if the key names a folder. There is then no object to delete.
	if status(err) == http.StatusInternalServerError {
		if _, statErr := s.Stat(ctx, key); errors.Is(statErr, storage.ErrNotFound) {
			return nil
		}
	}
	return explain("delete", key, err)
}
