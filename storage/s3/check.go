package s3

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"

	"github.com/q3mvd/mvd/storage"
)

const checkLimit = 5 * time.Second

// Check implements [storage.Store]. It writes, reads, lists and deletes one small object, and
// counts a store that takes more than 5 s for that as unavailable.
func (s *Store) Check(ctx context.Context) error {
	if err := s.check(ctx); err != nil {
		return fmt.Errorf("s3://%s/%s: %w", s.bucket, s.prefix, err)
	}
	return nil
}

func (s *Store) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	// An instance's role is the SDK's last resort, so its failure means that nothing is set.
	if keys := s.client.Options().Credentials; aws.IsCredentialsProvider(keys, (*ec2rolecreds.Provider)(nil)) {
		if _, err := keys.Retrieve(ctx); err != nil {
			return fmt.Errorf("no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE: %w", err)
		}
	}

	key := "check-" + strings.ToLower(rand.Text())
	if err := storage.Ensure(ctx, s, key, strings.NewReader(key), int64(len(key))); err != nil {
		return advise("s3:PutObject", err)
	}
	err := s.exercise(ctx, key)
	if deleteErr := s.Delete(ctx, key); err == nil {
		return advise("s3:DeleteObject", deleteErr)
	}
	return err
}

// exercise takes the key of an object that holds its own key.
func (s *Store) exercise(ctx context.Context, key string) error {
	switch err := s.Put(ctx, key, strings.NewReader(key), int64(len(key))); {
	case err == nil:
		return errors.New("the store ignores If-None-Match, so one recording could replace another: use a store, or a release of it, with conditional writes")
	case !errors.Is(err, storage.ErrExists):
		return advise("s3:PutObject", err)
	}

	body, err := s.Get(ctx, key, 1, storage.ToEnd)
	if err != nil {
		return advise("s3:GetObject", err)
	}
	got, err := io.ReadAll(io.LimitReader(body, int64(len(key))))
	if err = errors.Join(err, body.Close()); err != nil {
		return err
	}
	if string(got) != key[1:] {
		return errors.New("the store returned other bytes than were written")
	}

	for _, err := range s.List(ctx, key) {
		return advise("s3:ListBucket", err)
	}
	return errors.New("the store does not list an object that it has just taken")
}

// advise puts the setting to change in front of an error from a call that needs permission.
func advise(permission string, err error) error {
	if err == nil || errors.Is(err, storage.ErrUnavailable) {
		return err
	}
	var untrusted *tls.CertificateVerificationError
	advice := "check AWS_ENDPOINT_URL and the bucket's name"
	switch name := code(err); {
	case name == "NoSuchBucket", name == "InvalidBucketName":
		advice = "the bucket does not exist: create it, or correct its name"
	case name == "InvalidAccessKeyId", name == "XAdminUserNotFound":
		advice = "the store does not know the key in AWS_ACCESS_KEY_ID"
	case name == "SignatureDoesNotMatch":
		advice = "AWS_SECRET_ACCESS_KEY does not belong to the access key"
	case name == "ExpiredToken", name == "InvalidToken":
		advice = "AWS_SESSION_TOKEN is wrong or has expired"
	case name == "RequestTimeTooSkewed":
		advice = "this machine's clock is wrong"
	case name == "AuthorizationHeaderMalformed", status(err) == http.StatusMovedPermanently:
		advice = "set AWS_REGION to the bucket's region"
	case status(err) == http.StatusForbidden:
		advice = "the credentials lack the permission " + permission
	case status(err) == http.StatusNotImplemented:
		advice = "the store lacks a feature that is needed, most likely conditional writes (If-None-Match)"
	case errors.As(err, &untrusted):
		advice = "the store's certificate is not trusted: check AWS_ENDPOINT_URL, or set AWS_CA_BUNDLE"
	}
	return fmt.Errorf("%s: %w", advice, err)
}
