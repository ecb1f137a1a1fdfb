package service

import (
	"bytes"
	"cmp"
	"context"
	"mime"
	"net/http"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/internal/league"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func (a api) GetTotals(ctx context.Context, r *mvdv1.GetTotalsRequest) (*mvdv1.GetTotalsResponse, error) {
	return a.totals(ctx, r)
}

func (s *Service) totals(ctx context.Context, r *mvdv1.GetTotalsRequest) (response *mvdv1.GetTotalsResponse, err error) {
	c := callerOf(ctx)
	filter, err := filterOf(r)
	if err != nil {
		return nil, err
	}
	filter.AsOf = c.view.Latest()
	show := func(name string) string { return name }
	if c.view.Public {
		show = public.Text[string]
	}
	err = s.shedder.guard(ctx, thresholdOf(c, heavy), func(ctx context.Context) error {
		return s.turns.totals.pass(ctx, func() error {
			totals, err := s.addUp(ctx, filter)
			if err != nil {
				return err
			}
			return s.turns.lookUp(ctx, func() error {
				response = totals.Response(show)
				return nil
			})
		})
	})
	return response, err
}

// addUp works in many short turns, so that a search of any size shares the processors with other readers.
func (s *Service) addUp(ctx context.Context, filter catalog.Filter) (*league.Totals, error) {
	var totals *league.Totals
	var search *catalog.TallySearch
	err := s.turns.lookUp(ctx, func() error {
		people, err := s.names.People(ctx)
		if err != nil {
			return err
		}
		totals = league.NewTotals(people, filter.Map)
		search, err = s.parts.Catalog.SearchTallies(ctx, filter)
		return err
	})
	for err == nil && search.More() {
		err = s.turns.lookUp(ctx, func() error {
			tallies, err := search.Next(ctx)
			for _, tally := range tallies {
				totals.Add(tally)
			}
			return cmp.Or(err, ctx.Err())
		})
	}
	return totals, err
}

func (s *Service) serveTotalsCSV(w http.ResponseWriter, r *http.Request) error {
	request := new(mvdv1.GetTotalsRequest)
	if err := parseRequest(r.URL, request, "table"); err != nil {
		return err
	}
	table := cmp.Or(r.URL.Query().Get("table"), league.TablePlayers)
	if table != league.TablePlayers && table != league.TableTeams {
		return refuse(errInvalid, `parameter "table" must be players or teams`)
	}
	totals, err := s.totals(r.Context(), request)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if err := s.turns.lookUp(r.Context(), func() error { return league.WriteTotals(&file, totals, table) }); err != nil {
		return err
	}
	return s.sendFile(w, r, attachment(table+".csv", "text/csv; charset=utf-8"), bytes.NewReader(file.Bytes()))
}

// attachment returns the header of a file that a browser is to save.
func attachment(name, contentType string) http.Header {
	return http.Header{
		"Content-Type":        {contentType},
		"Content-Disposition": {mime.FormatMediaType("attachment", map[string]string{"filename": name})},
	}
}
