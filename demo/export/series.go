package export

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/demo/text"
)

// Appearance is a player's part in one recording of a series.
type Appearance struct {
	// Stays are the player's indexes among the recording's players. There is none if the player was not there.
	Stays []int
	// Player is what to give as [Options.Player] for that recording.
	Player string
	// Benched says that the player only watched there, and played in another of the recordings.
	Benched bool
}

// ErrAbsent says that a player did not play in one recording of a series.
var ErrAbsent = errors.New("did not play on this map")

// Check returns an error that wraps [ErrAbsent], if the player was not there or was benched.
func (a Appearance) Check(player string) error {
	switch {
	case len(a.Stays) == 0:
		return fmt.Errorf("player %q %w", player, ErrAbsent)
	case a.Benched:
		return fmt.Errorf("player %q %w, and only watched", player, ErrAbsent)
	}
	return nil
}

// Appears reports whether a player is in any of the recordings.
func Appears(series []Appearance) bool {
	return slices.ContainsFunc(series, func(a Appearance) bool { return len(a.Stays) > 0 })
}

// Follow finds a player, given as for [Options.Player], in each recording of a series. It
// takes the [stats.Stats.Players] of each, in the order played.
//
// Where nobody has the name given, it tries the one with which that person left the map before, or came
// to the map after. So it follows someone who changed their name, if a recording shows the change.
func Follow(series [][]stats.Player, player string) []Appearance {
	found := make([]Appearance, len(series))
	for i, players := range series {
		found[i] = Appearance{Stays: findStays(players, player), Player: player}
	}
	if _, isSlot := parseSlot(player); !isSlot {
		var name string
		for i, players := range series {
			if names := found[i].seek(players, name); len(names) > 0 {
				name = names[len(names)-1]
			}
		}
		name = ""
		for i, players := range slices.Backward(series) {
			if names := found[i].seek(players, name); len(names) > 0 {
				name = names[0]
			}
		}
	}
	plays := false
	for i, a := range found {
		played := slices.ContainsFunc(a.Stays, func(stay int) bool { return hasPlayed(&series[i][stay]) })
		found[i].Benched, plays = len(a.Stays) > 0 && !played, plays || played
	}
	for i := range found {
		found[i].Benched = found[i].Benched && plays
	}
	return found
}

// unnamed is what the game calls anyone who has not chosen a name.
const unnamed = "UnnamedPlayer"

// seek tries another name, unless the player has been found. It returns the player's names on this map, in order.
func (a *Appearance) seek(players []stats.Player, name string) (names []string) {
	if _, isSlot := parseSlot(name); len(a.Stays) == 0 && name != "" && name != unnamed && !isSlot {
		if stays := findStays(players, name); len(stays) > 0 && isOnePerson(players, stays) {
			a.Stays, a.Player = stays, name
		}
	}
	if !isOnePerson(players, a.Stays) {
		return nil
	}
	for _, stay := range a.Stays {
		for _, change := range players[stay].History {
			names = append(names, change.Name)
		}
	}
	return names
}

func isOnePerson(players []stats.Player, stays []int) bool {
	for i := 1; i < len(stays); i++ {
		if now, before := &players[stays[i]], &players[stays[i-1]]; now.JoinedMS < before.LeftMS || now.JoinedMS == before.JoinedMS {
			return false
		}
	}
	return true
}

// findStays returns the indexes of the players in a slot, or with a name. It prefers a last name to an earlier one.
func findStays(players []stats.Player, player string) (stays []int) {
	slot, isSlot := parseSlot(player)
	given, plain := text.UTF8(player), text.Plain(player)
	for _, matches := range []func(*stats.Player) bool{
		func(p *stats.Player) bool { return p.ColoredName == given && given != p.Name },
		func(p *stats.Player) bool { return p.Name == given },
		func(p *stats.Player) bool { return strings.EqualFold(p.Name, plain) },
		func(p *stats.Player) bool {
			return slices.ContainsFunc(p.History, func(c stats.Change) bool { return strings.EqualFold(c.Name, plain) })
		},
	} {
		for i := range players {
			if p := &players[i]; isSlot && p.Slot == slot || !isSlot && matches(p) {
				stays = append(stays, i)
			}
		}
		if len(stays) > 0 {
			break
		}
	}
	return stays
}

// hasPlayed allows for a game that puts someone in a team for a moment before they go to watch.
func hasPlayed(p *stats.Player) bool {
	const momentMS = 1000
	for i, change := range p.History {
		until := p.LeftMS + momentMS
		if i+1 < len(p.History) {
			until = p.History[i+1].ElapsedMS
		}
		if change.Team != demo.TeamSpectator.String() && until-change.ElapsedMS >= momentMS {
			return true
		}
	}
	return false
}

// View is one person's view of a recording.
type View struct {
	// Name is the person's last name there.
	Name string
	// Player is what to give as [Options.Player]: the name, or a slot where the name would not tell who is meant.
	Player string
}

// Views lists the people who played in a recording, given its [stats.Stats.Players]. One who reconnected is listed once.
func Views(players []stats.Player) (views []View) {
	for i := range players {
		p := &players[i]
		view := View{Name: p.Name, Player: p.Name}
		if _, isSlot := parseSlot(p.Name); isSlot || p.Name == "" || !isOnePerson(players, findStays(players, p.Name)) {
			view.Player = strconv.Itoa(p.Slot)
		}
		if hasPlayed(p) && !slices.Contains(views, view) {
			views = append(views, view)
		}
	}
	return views
}
