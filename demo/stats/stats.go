// Package stats says what happened in a recording: its games and their results, who played, the
// scores, kills, hits, pickups, flag events, chat and highlights. [Collect] gives all of that, and a
// [Tracker] follows the games frame by frame without keeping anything.
//
// All but the players, their scores and the chat need the mod's own numbers. For a mod
// that package mod does not know they are left out, and [Stats.Omitted] says so.
//
// All text is valid UTF-8. A player is named by an index in [Stats.Players], since
// a slot can change hands. Times are elapsed milliseconds.
package stats

import "math"

// Nobody stands for no player: the world as an attacker, or the console as a speaker.
const Nobody = -1

// Stats covers every frame given, warm-ups included, except that Games counts only what was played in each game.
// The result, and each player's score and team, are those of the last finished game, or with none of the last frame.
type Stats struct {
	Map        string   `json:"map"`
	Mod        string   `json:"mod"`
	GameType   int      `json:"gameType"`
	Frames     int      `json:"frames"`
	DurationMS int64    `json:"durationMs"`
	Ended      bool     `json:"ended"` // the result is that of a finished game
	RestartsMS []int64  `json:"restartsMs"`
	Omitted    []string `json:"omitted"` // the keys that an unknown mod leaves empty

	Games   []Game   `json:"games"`
	Players []Player `json:"players"`
	Teams   []Team   `json:"teams"`  // empty in a game without teams
	Winner  *Winner  `json:"winner"` // who leads, if the game has not ended; nil if unknown
	Scores  []Score  `json:"scores"`
	Kills   []Kill   `json:"kills"`
	Matrix  []Tally  `json:"killMatrix"`
	Pickups []Pickup `json:"pickups"`
	Flags   []Flag   `json:"flags"`
	Chat    []Chat   `json:"chat"`
	Hits    []Hit    `json:"hits"`

	Highlights []Highlight `json:"highlights"`
}

// GameTime places an event in a game.
type GameTime struct {
	Game    int    `json:"game"`              // its number, or 0 in a warm-up or an intermission
	ClockMS *int64 `json:"clockMs,omitempty"` // the game's clock, or nil outside a game
}

// Player is one client's time in a slot, from joining to leaving. A client who reconnects is a new Player.
type Player struct {
	Slot        int      `json:"slot"`
	Name        string   `json:"name"`        // the last one, without colour codes
	ColoredName string   `json:"coloredName"` // the same with them
	Team        string   `json:"team"`
	Bot         bool     `json:"bot"`
	JoinedMS    int64    `json:"joinedMs"`
	LeftMS      int64    `json:"leftMs"`  // the end, for one who stayed
	History     []Change `json:"history"` // the first name and team, and each change

	Score     int `json:"score"`
	Kills     int `json:"kills"`     // of opponents
	Deaths    int `json:"deaths"`    // of any cause
	Suicides  int `json:"suicides"`  // by their own hand, or the world's
	TeamKills int `json:"teamKills"` // of teammates
	Captures  int `json:"captures"`
	Pickups   int `json:"pickups"`
	// Omitted lists which of "score", "captures" and "pickups" a client's demo does not show for this player.
	Omitted []string `json:"omitted,omitempty"`
}

// Change is a player's name and team from a time on.
type Change struct {
	ElapsedMS int64  `json:"elapsedMs"`
	Name      string `json:"name"`
	Team      string `json:"team"`
}

// Team is a side's result.
type Team struct {
	Team  string `json:"team"`
	Score int    `json:"score"`
	Name  string `json:"name,omitempty"` // the one that the team gave itself
}

// Winner is a team, a player, or a draw.
type Winner struct {
	Draw   bool   `json:"draw"`
	Team   string `json:"team,omitempty"`
	Player int    `json:"player"`
	Name   string `json:"name,omitempty"`
}

// Score is the score of a player, or else of a team, from a time on. Each begins at 0.
type Score struct {
	ElapsedMS int64  `json:"elapsedMs"`
	Player    int    `json:"player"`
	Team      string `json:"team,omitempty"`
	Score     int    `json:"score"`
	GameTime
}

// Position is a place in the map, in whole units.
type Position [3]int

// Nowhere stands for a position that a client's demo does not show.
var Nowhere = Position{math.MinInt32, math.MinInt32, math.MinInt32}

// IsZero reports whether p is [Nowhere], which JSON then leaves out. The map's origin is a place like any other.
func (p Position) IsZero() bool { return p == Nowhere }

// Kill is one death. Its first three numbers are those of the game's own log.
type Kill struct {
	Attacker     int `json:"attacker"` // a slot, or 1022 for the world
	Victim       int `json:"victim"`   // a slot
	MeansOfDeath int `json:"meansOfDeath"`

	ElapsedMS        int64     `json:"elapsedMs"`
	AttackerPlayer   int       `json:"attackerPlayer"`
	VictimPlayer     int       `json:"victimPlayer"`
	Weapon           string    `json:"weapon"`            // or another cause, such as "lava"
	Position         Position  `json:"position,omitzero"` // the victim's, or Nowhere
	AttackerPosition *Position `json:"attackerPosition,omitempty"`
	GameTime
}

// Hit is the damage that one player did to another in one frame. It is derived from their states.
type Hit struct {
	ElapsedMS      int64  `json:"elapsedMs"`
	AttackerPlayer int    `json:"attackerPlayer"`
	VictimPlayer   int    `json:"victimPlayer"`     // Nobody if a client's demo does not show who it was
	Weapon         string `json:"weapon,omitempty"` // empty if it is not known
	Damage         int    `json:"damage"`           // health and armour
	GameTime
}

// Tally counts how often one player killed another. Pairs with no kill are not listed.
type Tally struct {
	AttackerPlayer int `json:"attackerPlayer"`
	VictimPlayer   int `json:"victimPlayer"`
	Kills          int `json:"kills"`
}

// Pickup is a player taking an item other than a flag.
type Pickup struct {
	ElapsedMS int64    `json:"elapsedMs"`
	Player    int      `json:"player"`
	Item      string   `json:"item"` // its class name, such as "item_quad"
	Position  Position `json:"position"`
	GameTime
}

// Flag is something that happened to a flag.
type Flag struct {
	ElapsedMS int64  `json:"elapsedMs"`
	Player    int    `json:"player"`
	Flag      string `json:"flag"`  // "red", "blue" or "neutral"
	Event     string `json:"event"` // "taken", "dropped", "captured" or "returned"
	GameTime
}

// Chat is one thing said, however many clients got a copy.
type Chat struct {
	ElapsedMS int64  `json:"elapsedMs"`
	Kind      string `json:"kind"` // "public", "team", "tell", "server" or "private"
	Player    int    `json:"player"`
	Name      string `json:"name"`
	Text      string `json:"text"` // without colour codes
	To        []int  `json:"to"`   // slots, or 255 for everyone
	GameTime
}
