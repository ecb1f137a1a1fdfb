package service

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/internal/access"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// This file decides what a zip archive is to hold, and zip_files.go fills it.

const (
	// maxZipMatches bounds the memory that an archive's table and list of files take.
	maxZipMatches = 1000
	// zipPiece is how much of an archive is sent at once.
	zipPiece = 64 << 10
	// everyPlayer asks for each player's view.
	everyPlayer = "all"
)

// zipOrder is a request for an archive that has been checked.
type zipOrder struct {
	options export.Options
	asOf    time.Time
	// keys has one match of each series, which is read again in its turn. So an archive holds little in memory.
	keys     []string
	searched bool
}

func (a api) DownloadZip(r *mvdv1.DownloadZipRequest, stream mvdv1.LeagueService_DownloadZipServer) error {
	ctx := stream.Context()
	order, err := a.orderZip(ctx, r)
	if err != nil {
		return err
	}
	notes, err := a.sendZip(ctx, order, zipStream{stream})
	if err != nil || len(notes) == 0 {
		return err
	}
	return zipStream{stream}.send(&mvdv1.DownloadZipResponse{Notes: notes})
}

type zipStream struct {
	stream mvdv1.LeagueService_DownloadZipServer
}

func (z zipStream) Write(p []byte) (int, error) {
	if err := z.send(&mvdv1.DownloadZipResponse{Data: slices.Clone(p)}); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (z zipStream) send(piece *mvdv1.DownloadZipResponse) error {
	return within(stallTime, func() error { return z.stream.Send(piece) })
}

func (s *Service) serveZip(w http.ResponseWriter, r *http.Request) error {
	request := new(mvdv1.DownloadZipRequest)
	if err := parseRequest(r.URL, request); err != nil {
		return err
	}
	order, err := s.orderZip(r.Context(), request)
	if err != nil {
		return err
	}
	answer := &lateHeader{to: w, header: attachment(zipName(request), "application/zip"), code: http.StatusOK}
	if r.Method == http.MethodHead {
		answer.begin()
		return nil
	}
	_, err = s.sendZip(r.Context(), order, answer)
	return err
}

// zipName calls an archive after what was asked for, as in "round-3.zip".
func zipName(r *mvdv1.DownloadZipRequest) string {
	return cmp.Or(catalog.Slug(strings.Join(slices.Concat(r.GetMatchId(), r.GetLabel()), " ")), "matches") + ".zip"
}

// sendZip writes nothing before it has a whole piece, so that an early failure gets its own status.
func (s *Service) sendZip(ctx context.Context, order *zipOrder, w io.Writer) (notes []string, err error) {
	buffer := bufio.NewWriterSize(w, zipPiece)
	if notes, err = s.writeZip(ctx, order, buffer); err != nil {
		return nil, err
	}
	return notes, buffer.Flush()
}

func (s *Service) orderZip(ctx context.Context, r *mvdv1.DownloadZipRequest) (order *zipOrder, err error) {
	view := callerOf(ctx).view
	order = &zipOrder{asOf: view.Latest(), searched: len(r.GetMatchId()) == 0}
	if order.options, err = zipOptions(r, view); err != nil {
		return nil, err
	}
	filter, err := filterOf(r)
	if err != nil {
		return nil, err
	}
	if filter.AsOf = order.asOf; strings.EqualFold(filter.Player, everyPlayer) {
		filter.Player = ""
	}
	filtered := filter.ServerID+filter.Map+strings.Trim(filter.Search, `" `) != "" || len(filter.States)+len(filter.Labels) > 0 || r.GetSince() != nil || r.GetUntil() != nil
	switch {
	case order.searched:
		order.keys, err = s.searchSeries(ctx, filter)
	case filtered:
		return nil, refuse(errInvalid, "give the matches' ids or filters, and not both")
	default:
		order.keys, err = s.findSeries(ctx, r.GetMatchId(), order.asOf)
	}
	return order, err
}

func zipOptions(r *mvdv1.DownloadZipRequest, view access.View) (o export.Options, err error) {
	o = export.Options{Player: r.GetPlayer(), Public: !r.GetOriginal(), Baseq3: r.GetBaseq3()}
	if o.Format, err = export.ParseFormat(cmp.Or(r.GetFormat(), formatMVD)); err != nil {
		return o, err
	}
	if strings.EqualFold(o.Player, everyPlayer) {
		o.Player = everyPlayer
	} else if len(r.GetMatchId()) == 0 && !o.Format.OnePlayer() {
		o.Player = "" // it only finds the matches
	}
	switch {
	case r.GetOriginal() && view.Public:
		return o, refuse(errDenied, "originals hold private text, which this caller may not have")
	case o.Format.OnePlayer() && o.Player == "":
		return o, refuse(errInvalid, "format %s shows one player: give a player, or all for a file of each", o.Format)
	}
	return o, o.Validate()
}

// searchSeries returns a match's key for each series that a search finds, oldest first.
func (s *Service) searchSeries(ctx context.Context, filter catalog.Filter) (keys []string, err error) {
	for filter.PageSize = 100; ; {
		var page []*catalog.Match
		err := s.turns.lookUp(ctx, func() (err error) {
			page, filter.PageToken, err = s.parts.Catalog.List(ctx, filter)
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, m := range page {
			keys = append(slices.DeleteFunc(keys, m.SharesClaim), m.Key)
		}
		switch {
		case len(keys) > maxZipMatches:
			return nil, refuse(errInvalid, "the search finds more than the %d matches that an archive may hold: narrow it", maxZipMatches)
		case filter.PageToken != "":
			continue
		case len(keys) == 0:
			return nil, refuse(errNotFound, "the search finds no match")
		}
		slices.Reverse(keys)
		return keys, nil
	}
}

// findSeries returns a key for each series that the ids name. All of each must be stored.
func (s *Service) findSeries(ctx context.Context, ids []string, asOf time.Time) (keys []string, err error) {
	if len(ids) > maxZipMatches {
		return nil, refuse(errInvalid, "an archive may hold %d matches, and these are %d", maxZipMatches, len(ids))
	}
	for _, id := range ids {
		m, err := s.findMatch(ctx, id)
		if err != nil {
			return nil, err
		}
		parts, err := s.visibleParts(ctx, m.Key, asOf)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(parts, func(part *catalog.Match) bool { return !part.State.Final() }); i >= 0 {
			return nil, refuse(errNotYet, "%s", notOver(parts[i], callerOf(ctx).view))
		}
		if !slices.ContainsFunc(parts, func(part *catalog.Match) bool { return part.State == catalog.StateStored || part.Result() != nil }) {
			return nil, refuse(errNotFound, "match %q is %s, and has no recording", m.ID, m.State)
		}
		if !slices.ContainsFunc(keys, m.SharesClaim) {
			keys = append(keys, m.Key)
		}
	}
	return keys, nil
}

func notOver(m *catalog.Match, view access.View) string {
	if view.Delay > 0 {
		return fmt.Sprintf("match %q is still %s, or not released: this caller is kept %v behind the play", m.ID, m.State, view.Delay)
	}
	return fmt.Sprintf("match %q is still %s", m.ID, m.State)
}

// visibleParts returns a match and its continuations, as the caller may see them.
func (s *Service) visibleParts(ctx context.Context, key string, asOf time.Time) (parts []*catalog.Match, err error) {
	err = s.turns.lookUp(ctx, func() error {
		m, err := s.parts.Catalog.MatchByKey(ctx, key)
		if err != nil {
			return err
		}
		parts, err = s.parts.Catalog.Parts(ctx, m)
		for i, part := range parts {
			parts[i] = callerOf(ctx).view.MatchAsOf(part, asOf)
		}
		return err
	})
	return parts, err
}
