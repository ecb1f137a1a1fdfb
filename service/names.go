package service

import (
	"context"

	"github.com/q3mvd/mvd/internal/league"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func (a api) MergeNames(ctx context.Context, r *mvdv1.MergeNamesRequest) (*mvdv1.MergeNamesResponse, error) {
	var merged league.Person
	err := a.names.Change(ctx, func(people league.People) (_ league.People, err error) {
		people, merged, err = people.Merge(r.GetName(), r.GetOtherNames()...)
		return people, err
	})
	if err != nil {
		return nil, err
	}
	return &mvdv1.MergeNamesResponse{Person: viewPerson(merged)}, nil
}

func (a api) SplitName(ctx context.Context, r *mvdv1.SplitNameRequest) (*mvdv1.SplitNameResponse, error) {
	err := a.names.Change(ctx, func(people league.People) (league.People, error) { return people.Split(r.GetName()) })
	return &mvdv1.SplitNameResponse{}, err
}

func (a api) ListNames(ctx context.Context, _ *mvdv1.ListNamesRequest) (*mvdv1.ListNamesResponse, error) {
	people, err := a.names.People(ctx)
	if err != nil {
		return nil, err
	}
	response := new(mvdv1.ListNamesResponse)
	for _, p := range people {
		response.People = append(response.People, viewPerson(p))
	}
	return response, nil
}

func viewPerson(p league.Person) *mvdv1.Person {
	return &mvdv1.Person{Name: p.Name, OtherNames: p.OtherNames}
}
