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

const checkLimit = 5*time.Second + rewritePause

// Check implements [storage.Store]. It writes, reads and lists one small object, writes it again a
// second later, and deletes it. A store that takes more than 6 s for that counts as unavailable. One
// without conditional writes gives [ErrUnconditional], unless it has [OneWriter].
func (s *Store) Check(ctx context.Context) error {
	if err := s.check(ctx); err != nil {
		return fmt.Errorf("s3://%s/%s: %w", s.bucket, s.prefix, err)
	}
	return nil
}

func (s *Store) check(ctx context.Context) error {
	deadline := time.Now().Add(checkLimit)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	// An instance's role is the SDK's last resort, so its failure means that nothing is set.
	if keys := s.client.Options().Credentials; aws.IsCredentialsProvider(keys, (*ec2rolecreds.Provider)(nil)) {
		if _, err := keys.Retrieve(ctx); err != nil {
			return fmt.Errorf("no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE: %w", err)
		}
	}

	key := "check-" + strings.ToLower(rand.Text())
	refusesConditions, err := s.writeProbe(ctx, key)
	if err != nil {
		return advise("s3:PutObject", err)
	}
	mayRewrite := time.After(rewritePause)
	err = s.readProbe(ctx, key)
	if err == nil && refusesConditions {
		s.conditions.set(errRefused)
	} else if err == nil {
		err = s.rewriteProbe(ctx, key, mayRewrite)
	}
	if err == nil && s.writers != OneWriter {
		err = s.Unconditional()
	}
	// Delete the probe even if the caller has cancelled the check.
	tidy, cancelTidy := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	defer cancelTidy()
	if deleteErr := s.Delete(tidy, key); err == nil {
		return advise("s3:DeleteObject", deleteErr)
	}
	return err
}

// writeProbe makes an object that holds its own key, with a condition if the store takes one.
func (s *Store) writeProbe(ctx context.Context, key string) (refusesConditions bool, err error) {
	err = s.putWhole(ctx, new(s.prefix+key), []byte(key), new("*"))
	if refusesConditions = isNotImplemented(err); refusesConditions {
		err = s.putWhole(ctx, new(s.prefix+key), []byte(key), nil)
	}
	if status(err) == http.StatusPreconditionFailed {
		err = nil // the first attempt succeeded but its reply was lost, so the retry found the object
	}
	return refusesConditions, explain("put", key, err)
}

// rewriteProbe finds out whether a condition keeps the store from writing the key again.
func (s *Store) rewriteProbe(ctx context.Context, key string, due <-chan time.Time) error {
	select {
	case <-due:
	case <-ctx.Done(): // the write below then returns the context's error
	}
	switch err := explain("put", key, s.putWhole(ctx, new(s.prefix+key), []byte(key), new("*"))); {
	case err == nil:
		s.conditions.set(errIgnored)
	case errors.Is(err, storage.ErrExists):
		s.conditions.set(nil)
	default:
		return advise("s3:PutObject", err)
	}
	return nil
}

func (s *Store) readProbe(ctx context.Context, key string) error {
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

// advise puts advice on what to change in front of an error. permission is the one that the failed call needs.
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
	case isNotImplemented(err):
		advice = "the store lacks a part of S3's API that is needed"
	case errors.As(err, &untrusted):
		advice = "the store's certificate is not trusted: check AWS_ENDPOINT_URL, or set AWS_CA_BUNDLE"
	}
	return fmt.Errorf("%s: %w", advice, err)
}
