package finalize

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/spool"
	"github.com/q3mvd/mvd/msg"
	"github.com/q3mvd/mvd/storage"
)

var errNoFrames = errors.New(match.NoFrames)

// publishFile puts a recording's file in the store unless it is there, and describes it. It returns how many
// gaps were caused by damage in the spool.
//
// A file that is too long for memory is assembled twice: once to learn its layout, and once into the store. So
// finalizing needs no disk space, and can free a full disk.
func (f *Finalizer) publishFile(ctx context.Context, m *match.Match, recording *match.Recording) (damage int, err error) {
	if err := f.Uploads.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer f.Uploads.Release(1)
	key, spooled := m.FileKey(recording.Number), spool.Key{Match: m.Key, Number: recording.Number}
	first := new(draft)
	defer first.release()
	layout, damage, err := f.assemble(ctx, spooled, recording, first, 0)
	if errors.Is(err, errNoFrames) {
		return 0, f.describeStored(ctx, m, recording)
	} else if err != nil {
		return 0, err
	}

	var sum string
	write := func(w io.Writer) error {
		hash := sha256.New()
		_, _, err := f.assemble(ctx, spooled, recording, io.MultiWriter(hash, w), layout.IndexOffset())
		sum = hex.EncodeToString(hash.Sum(nil))
		return err
	}
	if first.tooLong() {
		err = f.put(ctx, key, layout.Size(), write)
	} else {
		sum = first.sum()
		err = f.Store.Put(ctx, key, first.content(), layout.Size())
	}
	if errors.Is(err, storage.ErrExists) {
		// The key is taken, most likely by an earlier try. Check that the file is the same.
		var stored string
		if stored, err = f.hashStored(ctx, m, recording); err == nil && first.tooLong() {
			err = write(io.Discard)
		}
		if err == nil && stored != sum {
			return 0, fmt.Errorf("the store holds other bytes at %s: move that object away, and the recording takes its place", key)
		}
	}
	if err != nil {
		return damage, err
	}
	recording.Describe(layout.Summary(), layout.Size(), sum)
	switch counted := f.Results.take(spooled, recording.Frames); {
	case counted != nil && damage == 0:
		recording.SetResult(counted)
	case first.tooLong():
		err = f.AddStoredResult(ctx, m, recording)
	default:
		err = archive.AddResult(recording, first.content())
	}
	return damage, f.unlessUnreadable(m, recording, err)
}

// unlessUnreadable lets a recording be stored although its frames give no result. It then has the one in its trailer.
func (f *Finalizer) unlessUnreadable(m *match.Match, recording *match.Recording, err error) error {
	if !errors.Is(err, archive.ErrBadFile) {
		return err
	}
	f.Log.Warn("cannot check the result of a recording", "match", m.ID, "recording", recording.Number, "error", err)
	return nil
}

// put stores what write writes, without holding it in memory.
func (f *Finalizer) put(ctx context.Context, key string, size int64, write func(io.Writer) error) error {
	body, pipe := io.Pipe()
	written := make(chan struct{})
	go func() {
		defer close(written)
		_ = pipe.CloseWithError(write(pipe)) // never fails
	}()
	err := f.Store.Put(ctx, key, body, size)
	_ = body.Close() // never fails
	<-written
	return err
}

// assemble writes the file that a recording's packets make.
func (f *Finalizer) assemble(ctx context.Context, key spool.Key, listed *match.Recording, w io.Writer, indexOffset int64) (_ *demo.Assembler, damage int, _ error) {
	packets, err := f.Spool.Read(ctx, key)
	if errors.Is(err, spool.ErrGone) {
		return nil, 0, errNoFrames
	} else if err != nil {
		return nil, 0, err
	}
	defer packets.Close()
	var file *demo.Assembler
	for {
		packet, gap, err := packets.Next()
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return nil, 0, err
		case file == nil && err != nil:
			return nil, 0, errNoFrames
		case file == nil:
			file = demo.NewAssembler(w, headerOf(packets.Meta(), listed))
			file.SetIndexOffset(indexOffset)
		}
		if gap != nil {
			file.Gap(*gap)
		}
		if err != nil {
			return file, packets.Damage(), file.Close()
		}
		if err := file.Add(packet); err != nil {
			return nil, 0, err
		}
	}
}

// headerOf returns a recording's header. It uses the catalog if the spool's first record is damaged.
func headerOf(meta *spool.Meta, listed *match.Recording) demo.Header {
	if meta == nil {
		name := []byte(listed.Map)
		meta = &spool.Meta{Map: name[:min(len(name), demo.MaxHeaderText)], FPS: max(listed.FPS, 1), MaxClients: msg.MaxClients, Start: listed.StartTime}
	}
	return meta.Header()
}

// describeStored describes a recording from its file in the store. It is needed when a lost or restored
// catalog does not know that the recording has been stored.
func (f *Finalizer) describeStored(ctx context.Context, m *match.Match, recording *match.Recording) error {
	file, err := f.Files().Open(ctx, m, recording)
	if errors.Is(err, storage.ErrNotFound) {
		return errNoFrames
	} else if err != nil {
		return err
	}
	defer file.Close()
	var summary demo.Summary
	reader, err := demo.NewReader(file, file.Size())
	if err == nil {
		summary, err = reader.Summary()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", m.FileKey(recording.Number), err)
	}
	hash, err := f.hashStored(ctx, m, recording)
	if err != nil {
		return err
	}
	recording.Describe(summary, file.Size(), hash)
	return f.unlessUnreadable(m, recording, archive.AddResult(recording, file.SectionReader))
}

func (f *Finalizer) hashStored(ctx context.Context, m *match.Match, recording *match.Recording) (string, error) {
	file, err := f.Files().Open(ctx, m, recording)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}
