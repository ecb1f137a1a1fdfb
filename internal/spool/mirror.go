package spool

import (
	"bytes"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/storage"
)

const mirrorPrefix = "spool/"

// mirror holds segments in the store that a cluster shares.
type mirror struct {
	store storage.Store
}

func mirrorFolder(key Key) string { return mirrorPrefix + key.String() + "/" }

func mirrorKey(key Key, number int) string { return mirrorFolder(key) + segmentName(number) }

func (m *mirror) keys(ctx context.Context) (keys []Key, err error) {
	for object, err := range m.store.List(ctx, mirrorPrefix) {
		if err != nil {
			return nil, err
		}
		if key, ok := parseKey(strings.TrimPrefix(path.Dir(object.Key), mirrorPrefix)); ok {
			keys = append(keys, key)
		}
	}
	return slices.Compact(keys), nil
}

func (m *mirror) numbers(ctx context.Context, key Key) (numbers []int, err error) {
	for object, err := range m.store.List(ctx, mirrorFolder(key)) {
		if err != nil {
			return nil, err
		}
		if number, ok := parseSegmentName(path.Base(object.Key)); ok {
			numbers = append(numbers, number)
		}
	}
	return numbers, nil
}

func (m *mirror) has(ctx context.Context, key Key, number int) (bool, error) {
	_, err := m.store.Stat(ctx, mirrorKey(key, number))
	if errors.Is(err, storage.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

func (m *mirror) read(ctx context.Context, key Key, number int, offset int64, buffer []byte) ([]byte, error) {
	body, err := m.store.Get(ctx, mirrorKey(key, number), offset, storage.ToEnd)
	if errors.Is(err, storage.ErrNotFound) {
		return nil, ErrGone
	} else if err != nil {
		return nil, err
	}
	defer body.Close()
	data := bytes.NewBuffer(buffer[:0])
	_, err = data.ReadFrom(body)
	return data.Bytes(), err
}

// remove goes in ascending order, which put relies on.
func (m *mirror) remove(ctx context.Context, key Key) error {
	numbers, err := m.numbers(ctx, key)
	for _, number := range numbers {
		if err := m.store.Delete(ctx, mirrorKey(key, number)); err != nil {
			return err
		}
	}
	return err
}

// put makes data the recording's next segment, or returns ErrFenced.
func (m *mirror) put(ctx context.Context, key Key, number int, data []byte) error {
	err := storage.Ensure(ctx, m.store, mirrorKey(key, number), bytes.NewReader(data), int64(len(data)))
	if errors.Is(err, storage.ErrExists) {
		return ErrFenced
	}
	if err != nil || number == 1 {
		return err
	}
	// The write also succeeds if another node has finished the recording and removed its segments. In that
	// case the previous segment is gone too.
	if chained, err := m.has(ctx, key, number-1); chained || err != nil {
		return err
	}
	return errors.Join(ErrFenced, m.store.Delete(ctx, mirrorKey(key, number)))
}
