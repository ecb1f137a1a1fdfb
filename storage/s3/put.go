package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/storage/internal/exact"
)

const (
	// partSize is the most that one request carries, and so what a Put holds in memory.
	partSize   = 8 << 20
	maxParts   = 10000
	abortLimit = 3 * time.Second
)

// Put implements [storage.Store]. An object of more than 8 MiB goes up in parts.
func (s *Store) Put(ctx context.Context, key string, body io.Reader, size int64) error {
	name, err := s.name(key)
	if err != nil {
		return err
	}
	release, err := s.guardKey(ctx, key, size)
	if err != nil {
		return fmt.Errorf("put %s: %w", key, err)
	}
	defer release()
	source := &parts{key: key, body: body, left: size, size: max(partSize, size/maxParts+1)}
	if size > partSize {
		return s.putParts(ctx, name, source)
	}
	data, err := source.next(ctx)
	if err != nil {
		return err
	}
	return explain("put", key, s.publish(func(condition *string) error { return s.putWhole(ctx, name, data, condition) }))
}

func (s *Store) putWhole(ctx context.Context, name *string, data []byte, condition *string) error {
	_, err := s.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &s.bucket, Key: name, Body: bytes.NewReader(data), ContentMD5: contentMD5(data), IfNoneMatch: condition,
	})
	return err
}

func contentMD5(data []byte) *string {
	digest := md5.Sum(data)
	return new(base64.StdEncoding.EncodeToString(digest[:]))
}

func (s *Store) putParts(ctx context.Context, name *string, source *parts) error {
	upload, err := s.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: &s.bucket, Key: name})
	if err != nil {
		return explain("put", source.key, err)
	}
	if err = s.sendParts(ctx, name, upload.UploadId, source); err == nil {
		return nil
	}
	// Abandoned parts are billed. What this cannot remove is left to the bucket's lifecycle rule.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortLimit)
	defer cancel()
	_, _ = s.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &s.bucket, Key: name, UploadId: upload.UploadId})

	// Stores report a lost race for a key with various errors, and so does a retry of an upload that
	// did finish. In both cases the object exists.
	if errors.Is(err, storage.ErrUnavailable) {
		if _, statErr := s.Stat(ctx, source.key); statErr == nil {
			return fmt.Errorf("put %s: %w", source.key, storage.ErrExists)
		}
	}
	return err
}

func (s *Store) sendParts(ctx context.Context, name, uploadID *string, source *parts) error {
	var sent types.CompletedMultipartUpload
	for number := int32(1); source.left > 0; number++ {
		data, err := source.next(ctx)
		if err != nil {
			return err
		}
		part, err := s.client.UploadPart(ctx, &s3.UploadPartInput{
			Bucket: &s.bucket, Key: name, UploadId: uploadID, PartNumber: &number, Body: bytes.NewReader(data), ContentMD5: contentMD5(data),
		})
		if err != nil {
			return explain("put", source.key, err)
		}
		sent.Parts = append(sent.Parts, types.CompletedPart{PartNumber: new(number), ETag: part.ETag})
	}
	return explain("put", source.key, s.publish(func(condition *string) error {
		_, err := s.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
			Bucket: &s.bucket, Key: name, UploadId: uploadID, MultipartUpload: &sent, IfNoneMatch: condition,
		})
		return err
	}))
}

// parts cuts a body into pieces that a request can send again.
type parts struct {
	key        string
	body       io.Reader
	left, size int64
}

// next returns a piece. It returns the last only if the body ends there.
func (p *parts) next(ctx context.Context) ([]byte, error) {
	n := min(p.left, p.size)
	// A new buffer each time: net/http may still read the last one after its reply has come.
	data := bytes.NewBuffer(make([]byte, 0, max(n, 0)+bytes.MinRead))
	err := exact.Copy(ctx, data, p.body, n)
	if p.left -= n; err == nil && p.left == 0 {
		err = exact.End(p.body)
	}
	if err != nil {
		return nil, fmt.Errorf("put %s: %w", p.key, err)
	}
	return data.Bytes(), nil
}
