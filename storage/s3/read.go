package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/storage/internal/exact"
)

const (
	// beyondAnyObject keeps a range's numbers within what stores can parse.
	beyondAnyObject = 1 << 50
	maxExpiry       = 7 * 24 * time.Hour
)

// Get implements [storage.Store].
func (s *Store) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	name, err := s.name(key)
	if err = errors.Join(err, exact.Range(offset, length)); err != nil {
		return nil, err
	}
	if length == 0 { // HTTP has no empty range
		if _, err := s.Stat(ctx, key); err != nil {
			return nil, err
		}
		return http.NoBody, nil
	}
	reply, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &s.bucket, Key: name, Range: byteRange(offset, length)})
	switch {
	case status(err) == http.StatusRequestedRangeNotSatisfiable:
		return http.NoBody, nil
	case err != nil:
		return nil, explain("get", key, err)
	case offset > 0 && reply.ContentRange == nil && aws.ToInt64(reply.ContentLength) > 0:
		return nil, errors.Join(fmt.Errorf("get %s: the store ignores ranges", key), reply.Body.Close())
	}
	return download{reply.Body, key}, nil
}

func byteRange(offset, length int64) *string {
	from := "bytes=" + strconv.FormatInt(min(offset, beyondAnyObject), 10) + "-"
	switch {
	case length != storage.ToEnd && max(offset, length) < beyondAnyObject:
		return new(from + strconv.FormatInt(offset+length-1, 10))
	case offset > 0:
		return &from
	}
	return nil
}

// download is the body of a reply. It reports a reply that broke off as ErrUnavailable.
type download struct {
	io.ReadCloser
	key string
}

func (d download) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, context.Canceled) {
		// Not wrapped: to a caller, io.ErrUnexpectedEOF would say that the object itself is cut short.
		err = fmt.Errorf("get %s: %w: %s", d.key, storage.ErrUnavailable, err.Error())
	}
	return n, err
}

// Stat implements [storage.Store].
func (s *Store) Stat(ctx context.Context, key string) (storage.Object, error) {
	name, err := s.name(key)
	if err != nil {
		return storage.Object{}, err
	}
	reply, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &s.bucket, Key: name})
	if err != nil {
		return storage.Object{}, explain("stat", key, err)
	}
	return storage.Object{Key: key, Size: aws.ToInt64(reply.ContentLength), Modified: aws.ToTime(reply.LastModified)}, nil
}

// List implements [storage.Store]. It leaves out what other programs put under names that are not keys.
func (s *Store) List(ctx context.Context, prefix string) iter.Seq2[storage.Object, error] {
	return func(yield func(storage.Object, error) bool) {
		if storage.CheckKey(prefix) != nil && storage.CheckKey(prefix+"x") != nil {
			return // no valid key has this prefix, and stores on a file system misread such a prefix
		}
		pages := s3.NewListObjectsV2Paginator(s.client, &s3.ListObjectsV2Input{
			Bucket: &s.bucket, Prefix: new(s.prefix + prefix), MaxKeys: &s.pageSize,
		})
		for pages.HasMorePages() {
			page, err := pages.NextPage(ctx)
			if err != nil {
				yield(storage.Object{}, explain("list", prefix+"*", err))
				return
			}
			for _, item := range page.Contents {
				key := strings.TrimPrefix(aws.ToString(item.Key), s.prefix)
				object := storage.Object{Key: key, Size: aws.ToInt64(item.Size), Modified: aws.ToTime(item.LastModified)}
				if storage.CheckKey(key) == nil && !yield(object, nil) {
					return
				}
			}
		}
	}
}

// Presign implements [storage.Presigner]. expiry is from a second to 7 days, and a URL also ends
// with the temporary credentials that signed it.
func (s *Store) Presign(ctx context.Context, key string, expiry time.Duration, filename string) (string, error) {
	name, err := s.name(key)
	if err != nil {
		return "", err
	}
	if expiry < time.Second || expiry > maxExpiry {
		return "", fmt.Errorf("presign %s: a link lasts from 1 s to 7 days, not %v", key, expiry)
	}
	request := &s3.GetObjectInput{Bucket: &s.bucket, Key: name}
	if filename != "" {
		request.ResponseContentDisposition = new(mime.FormatMediaType("attachment", map[string]string{"filename": filename}))
	}
	signed, err := s3.NewPresignClient(s.client).PresignGetObject(ctx, request, s3.WithPresignExpires(expiry))
	if err != nil {
		return "", explain("presign", key, err)
	}
	return signed.URL, nil
}
