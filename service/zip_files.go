package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/league"
)

// zipper fills one archive. It has one file open at a time, and converts as a single download
// does. So an archive takes no more of the node than downloads one after another would.
type zipper struct {
	*Service
	*zipOrder
	zip *league.Zip
}

// writeZip returns what the archive lacks. After an error the archive has no end, and does not open.
func (s *Service) writeZip(ctx context.Context, order *zipOrder, w io.Writer) (notes []string, err error) {
	z := zipper{s, order, league.NewZip(w)}
	for _, key := range order.keys {
		if err := z.addSeries(ctx, key); err != nil {
			return nil, err
		}
	}
	if order.options.Player != "" && z.zip.Files() == 0 {
		return nil, refuse(errNotFound, "no stored recording of these matches has a view of player %q", order.options.Player)
	} else if z.zip.Empty() {
		return nil, refuse(errNotFound, "none of these matches has a stored recording")
	}
	return z.zip.Notes(), z.zip.Finish()
}

func (z zipper) addSeries(ctx context.Context, key string) error {
	parts, err := z.visibleParts(ctx, key, z.asOf)
	if err != nil {
		return err
	}
	for i, part := range parts {
		if z.options.Public { // whoever asks, the table and the files' names are as public as the files
			parts[i] = part.MapNames(public.Text[string])
		}
		if !part.State.Final() {
			z.zip.Notef("%s, so only its earlier maps are here, if any", notOver(part, callerOf(ctx).view))
		}
		for _, number := range part.Lost {
			z.zip.Notef("recording %d of match %q is lost", number, part.ID)
		}
	}
	series := z.zip.Series(parts)
	views, err := z.viewsOf(ctx, series.Recordings())
	if err != nil {
		return err
	}
	for i, r := range series.Recordings() {
		if err := z.addRecording(ctx, r, views[i]); err != nil {
			return nameRecording(r, err)
		}
	}
	series.End()
	return nil
}

// viewsOf returns the files to make of each recording. A file that holds every player is the empty view.
func (z zipper) viewsOf(ctx context.Context, recordings []*league.Recording) (views [][]export.View, err error) {
	wanted := z.options.Player
	if wanted == "" {
		return slices.Repeat([][]export.View{{{}}}, len(recordings)), nil
	}
	players := make([][]stats.Player, len(recordings))
	for i, r := range recordings {
		if players[i], err = z.playersOf(ctx, r.Match, r.Recording, z.options.Public); err != nil {
			return nil, nameRecording(r, err)
		}
	}
	appearances := export.Follow(players, wanted)
	views = make([][]export.View, len(recordings))
	for i, a := range appearances {
		switch {
		case wanted == everyPlayer:
			views[i] = export.Views(players[i])
		case a.Check(wanted) == nil:
			views[i] = []export.View{{Name: players[i][a.Stays[0]].Name, Player: a.Player}}
		case z.searched && !export.Appears(appearances): // a search takes a part of a name
			views[i] = slices.DeleteFunc(export.Views(players[i]), func(v export.View) bool {
				return !strings.Contains(strings.ToLower(v.Name), strings.ToLower(text.Plain(wanted)))
			})
		}
	}
	return views, nil
}

func (z zipper) addRecording(ctx context.Context, r *league.Recording, views []export.View) error {
	added := 0
	for _, view := range views {
		switch err := z.addFile(ctx, r, view); {
		case err == nil:
			added++
		case errors.Is(err, export.ErrNotInView): // a client's demo lists players whom it never follows
		case errors.Is(err, export.ErrOptions): // it comes before any of the file
			reason, _, _ := strings.Cut(err.Error(), ". The players are")
			z.zip.Notef("a file of %s is left out: %s", describeRecording(r), reason)
		default:
			return err
		}
	}
	if added == 0 && z.options.Player != "" {
		z.zip.Notef("%s is left out: it has no view of player %q", describeRecording(r), z.options.Player)
	}
	return nil
}

func (z zipper) addFile(ctx context.Context, r *league.Recording, view export.View) error {
	o := z.options
	if o.Player = view.Player; o == (export.Options{Format: formatMVD}) {
		return z.addOriginal(ctx, r)
	}
	file, err := z.convert(ctx, r.Match, r.Recording, o)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.Add(cmp.Or(view.Name, view.Player), string(o.Format), z.sending(ctx, file))
}

// addOriginal checks the file's hash, since the archive's own checksum would fit a damaged file too.
func (z zipper) addOriginal(ctx context.Context, r *league.Recording) error {
	if err := z.shedder.check(thresholdOf(callerOf(ctx), reading)); err != nil {
		return err
	}
	file, err := z.files.Open(ctx, r.Match, r.Recording)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if err := r.Add("", formatMVD, io.TeeReader(z.sending(ctx, file), hash)); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != r.SHA256 {
		return fmt.Errorf("%w: the stored file does not have its SHA-256", demo.ErrChecksum)
	}
	return nil
}

func describeRecording(r *league.Recording) string {
	return fmt.Sprintf("recording %d (%s) of match %q", r.Number, r.Map, r.Match.ID)
}

// nameRecording says which of an archive's many files is missing or damaged.
func nameRecording(r *league.Recording, err error) error {
	if isLost(err) {
		return refuse(demo.ErrCorrupt, "%s: %s", describeRecording(r), statusOf(err).Message())
	}
	return err
}
