package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/q3mvd/mvd/cmd/internal/settings"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const statePrefix = "MATCH_STATE_"

func stateWord(m *mvdv1.Match) string { return enumWord(m.GetState(), statePrefix) }

func listCommand() *cobra.Command {
	var limit uint
	cmd := &cobra.Command{Use: "list", Short: "List matches, newest first", Args: cobra.NoArgs}
	search := addSearch(cmd)
	cmd.Flags().StringVar(&search.request.Player, "player", "", playerFilterUsage)
	cmd.Flags().UintVar(&limit, "limit", 50, "the most to list; 0 is all")

	return remote(cmd, func(ctx context.Context, c *call, _ []string) error {
		filter, err := search.filter()
		if err != nil {
			return err
		}
		return c.list(ctx, filter, limit)
	})
}

const playerFilterUsage = "only with a player whose name holds this `text`"

// search is the flags that find matches.
type search struct {
	request mvdv1.ListMatchesRequest
	states  []string
}

// addSearch adds every filter but --player, which means more to some commands.
func addSearch(cmd *cobra.Command) *search {
	s := new(search)
	flags, words := cmd.Flags(), enumWords(statePrefix, mvdv1.MatchState_value)
	flags.StringVar(&s.request.ServerId, "server", "", "only on the server with this `id`")
	flags.StringSliceVar(&s.states, "state", nil, "only in these `states`: "+strings.Join(words, ", "))
	flags.StringVar(&s.request.Map, "map", "", "only on this `map`")
	flags.StringVar(&s.request.Search, "search", "", "only where each of these `words` is in the name of a player, team, map, server or match")
	flags.StringArrayVar(&s.request.Label, "label", nil, "only with this `label`, as KEY or KEY=VALUE; may be repeated")
	flags.Func("since", "only from this `time` on: a date, a date and time, or an age such as 36h", setMoment(&s.request.Since))
	flags.Func("until", "only before this `time`", setMoment(&s.request.Until))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("state", cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
	return s
}

// filter returns what the flags ask for.
func (s *search) filter() (*mvdv1.ListMatchesRequest, error) {
	filter := proto.CloneOf(&s.request)
	for _, word := range s.states {
		state, err := enumValue("state", word, statePrefix, mvdv1.MatchState_value)
		if err != nil {
			return nil, err
		}
		filter.State = append(filter.State, mvdv1.MatchState(state))
	}
	return filter, nil
}

func (c *call) list(ctx context.Context, filter *mvdv1.ListMatchesRequest, limit uint) error {
	const largestPage = 500
	if filter.PageSize = largestPage; 0 < limit && limit < largestPage {
		filter.PageSize = int32(limit + 1) // one more tells whether that was all
	}
	var found mvdv1.ListMatchesResponse
	rows := [][]string{{"MATCH", "STATE", "SERVER", "STARTED", "LENGTH", "MAPS", "LABELS"}}
	for m, err := range c.Matches(ctx, filter) {
		if err != nil {
			return err
		}
		if limit > 0 && uint(len(found.GetMatches())) == limit {
			defer c.notef("there are more than %d: narrow the search, or raise --limit", limit)
			break
		}
		var length time.Duration
		var maps []string
		for _, r := range m.GetRecordings() {
			length, maps = length+r.GetDuration().AsDuration(), append(maps, r.GetMap())
		}
		found.Matches = append(found.Matches, m)
		rows = append(rows, []string{
			m.GetMatchId(), stateWord(m), m.GetServerId(), localTime(m.GetStartTime()),
			length.Round(time.Second).String(), strings.Join(maps, ","), labelText(m.GetLabels()),
		})
	}
	return c.result(&found, rows...)
}

func setMoment(into **timestamppb.Timestamp) func(string) error {
	return func(value string) error {
		if age, err := settings.ParseDuration(value); err == nil {
			*into = timestamppb.New(time.Now().Add(-age))
			return nil
		}
		for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05"} {
			if t, err := time.ParseInLocation(layout, value, time.Local); err == nil {
				*into = timestamppb.New(t)
				return nil
			}
		}
		return errors.New(`a time is like 2030-01-31, "2030-01-31 20:00", 2030-01-31T20:00:00Z, 36h or 7d`)
	}
}
