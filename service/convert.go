package service

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/archive"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const formatMVD, formatOriginal = "mvd", "original"

// parseConversion reads a download's query.
func parseConversion(u *url.URL) (*mvdv1.DownloadRecordingRequest, error) {
	r := new(mvdv1.DownloadRecordingRequest)
	elapsed := func(value string) (*durationpb.Duration, error) {
		d, err := export.ParseTime(value)
		return durationpb.New(d), err
	}
	return r, eachParameter(u, func(name, value string) (err error) {
		switch {
		case name == "public":
			r.Public, err = parseSwitch(name, value)
			return err
		case name == "baseq3":
			r.Baseq3, err = parseSwitch(name, value)
			return err
		case value == "": // a form's empty field
		case name == "format":
			r.Format = value
		case name == "player":
			r.Player = value
		case name == "game":
			game, err := strconv.ParseUint(value, 10, 31)
			if r.Game = uint32(game); err != nil || game == 0 {
				return refuse(errInvalid, "parameter %q must be a number from 1 up", name)
			}
		case name == "from":
			r.From, err = elapsed(value)
		case name == "to":
			r.To, err = elapsed(value)
		case strings.HasPrefix(name, "utm_") || strings.HasSuffix(name, "clid"): // what sites add to a shared link
		default:
			return refuse(errInvalid, "unknown parameter %q: a download takes format, player, game, from, to, baseq3 and public", name)
		}
		if err != nil {
			return refuse(errInvalid, "parameter %q: %v", name, err)
		}
		return nil
	})
}

func conversionOf(r *mvdv1.DownloadRecordingRequest) (o export.Options, err error) {
	o.Player, o.Public, o.Game, o.Baseq3 = r.GetPlayer(), r.GetPublic(), int(r.GetGame()), r.GetBaseq3()
	if o.Format, err = export.ParseFormat(cmp.Or(r.GetFormat(), formatMVD)); err != nil {
		return o, refuse(errInvalid, "%v", err)
	}
	if o.From, err = durationOf("from", r.GetFrom()); err != nil {
		return o, err
	}
	if o.To, err = durationOf("to", r.GetTo()); err == nil && r.GetTo() != nil && o.To <= o.From {
		err = refuse(errInvalid, "to (%v) must be after from (%v)", o.To, o.From)
	}
	return o, err
}

// convert makes the whole file before any of it is sent. So a failure is a clear
// refusal, ranges work, and a slow reader keeps nobody else's conversion waiting.
func (s *Service) convert(ctx context.Context, m *catalog.Match, r *catalog.Recording, o export.Options) (*download, error) {
	key := fmt.Sprintf("%s %#v", m.FileKey(r.Number), o)
	file, err := s.converted(ctx, key, func(ctx context.Context, w io.Writer) error {
		return s.decodeStored(ctx, m, r, func(file *io.SectionReader) error { return export.Write(ctx, w, file, file.Size(), o) })
	})
	if err != nil {
		return nil, err
	}
	return &download{file, fileName(m, r.Number, suffixOf(o)), file.Size(), file.SHA256}, nil
}

// converted returns a file from the cache, and has write make it if it is missing. Under load the caller is
// refused, and the work is cancelled when no caller waits for it any more.
func (s *Service) converted(ctx context.Context, key string, write func(context.Context, io.Writer) error) (file *archive.Cached, err error) {
	err = s.shedder.guard(ctx, thresholdOf(callerOf(ctx), heavy), func(ctx context.Context) (err error) {
		file, err = s.conversions.Get(ctx, key, write)
		return err
	})
	return file, err
}

// suffixOf tells a recording's conversions apart, as in "-sarge-90s-120s-public.dm_68".
func suffixOf(o export.Options) string {
	var suffix string
	if player := catalog.Slug(text.StripColors(o.Player)); player != "" {
		suffix += "-" + player
	}
	if o.Game != 0 {
		suffix += fmt.Sprintf("-game%d", o.Game)
	}
	if o.From != 0 || o.To != 0 {
		suffix += fmt.Sprintf("-%ds", o.From/time.Second)
	}
	if o.To != 0 {
		suffix += fmt.Sprintf("-%ds", o.To/time.Second)
	}
	if o.Baseq3 {
		suffix += "-baseq3"
	}
	if o.Public {
		suffix += "-public"
	}
	return suffix + "." + string(o.Format)
}
