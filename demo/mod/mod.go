// Package mod knows what the numbers and commands of each game mod mean: baseq3, Team Arena,
// OpenArena, baseq3a, CPMA and OSP. Each has one entry in tables.go, and the statistics, the
// public copy, the exports and the web page all read that entry.
//
// [Of] recognises a recording's mod. One that it does not know is read as baseq3 where a
// wrong guess does no harm, as for players' names, and has [Mod.Known] false.
package mod

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// Mod is the table of one mod. It is shared, and must not be changed.
type Mod struct {
	// Name is "baseq3", "Team Arena", "OpenArena", "baseq3a", "CPMA" or "OSP", or empty if the mod is not known.
	Name string
	// GameVersion is what the mod's client insists on finding at [ConfigGameVersion].
	GameVersion string

	armor   int      // the index among a player's stats; the weapons held come just before it
	weapons []string // by number
	causes  []Cause  // by means of death
	items   []string // class names, by number

	// countsDamage says that PlayerHits counts points of damage.
	countsDamage bool

	gameTypes  map[int]Rules
	otherTypes Rules // of a game type that is not listed
	readState  func(*State, *demo.Configstrings)
	notices    []noticePattern
	scoreboard scoreboardLayout
	reports    reportStyle

	publicCommands []string
	playerKeys     []string
	// sendsSingly says that the mod sends an announcement to each client in turn, and not to all at once.
	sendsSingly bool
	// unmarkedChat says that nothing in a line of chat tells a public line from a tell.
	unmarkedChat bool
	// ownCodes matches the colour codes and effects that only this mod has.
	ownCodes *regexp.Regexp
}

// Of recognises the mod from a recording's configstrings. It never returns nil.
func Of(table *demo.Configstrings) *Mod {
	server := table.Get(demo.ConfigServerInfo)
	switch name := strings.ToLower(text.InfoValue(server, "gamename")); {
	case name == "cpma":
		return &cpma
	case name == "osp", strings.Contains(text.InfoValue(server, "gameversion"), "OSP"):
		return &osp
	case name == "baseoa":
		return &openArena
	case name == "missionpack":
		return &teamArena
	case name != "baseq3":
		return &unknown
	// The next two call themselves baseq3.
	case strings.EqualFold(text.InfoValue(table.Get(demo.ConfigSystemInfo), "fs_game"), "missionpack"):
		return &teamArena
	case text.InfoValue(server, "g_unlagged") != "":
		return &baseq3a
	}
	return &baseq3
}

// WithGameVersion returns the mod whose client wants this game version, or nil. For "baseq3-1", which several share, it is baseq3.
func WithGameVersion(version string) *Mod {
	for _, m := range []*Mod{&baseq3, &openArena, &cpma} {
		if m.GameVersion == version {
			return m
		}
	}
	return nil
}

// Known reports whether the mod's events, items and state can be read.
func (m *Mod) Known() bool { return m.Name != "" }

// Plain returns a name or a line of chat without this mod's colour codes, as valid UTF-8.
func (m *Mod) Plain(s string) string { return text.Plain(m.withoutOwnCodes(s)) }

// Colored returns a name as valid UTF-8 with only the colour codes that every mod has: a caret and one character.
func (m *Mod) Colored(s string) string { return text.UTF8(m.withoutOwnCodes(s)) }

func (m *Mod) withoutOwnCodes(s string) string {
	if m.ownCodes == nil {
		return s
	}
	return m.ownCodes.ReplaceAllString(s, "")
}

// Armor returns a player's armour.
func (m *Mod) Armor(p *msg.Player) int { return int(int16(p[msg.PlayerStats+m.armor])) }

// WeaponItems returns the numbers of the items that give a player's weapons, without the two that everyone spawns with.
func (m *Mod) WeaponItems(p *msg.Player) (items []int) {
	held := p[msg.PlayerStats+m.armor-1]
	for weapon := Shotgun; weapon < len(m.weapons); weapon++ {
		if held&(1<<weapon) != 0 {
			items = append(items, slices.Index(m.items, weaponItems[weapon]))
		}
	}
	return items
}

// CountsDamage reports whether [PlayerHits] grows by the damage done. In other mods it grows by one for each hit.
func (m *Mod) CountsDamage() bool { return m.countsDamage }

// HitsAtOnce reports whether a weapon hits in the moment that it is fired, and has no missile.
func (m *Mod) HitsAtOnce(weapon int) bool {
	return weapon < len(m.weapons) && slices.Contains([]int{Gauntlet, MachineGun, Shotgun, LightningGun, Railgun, chaingun}, weapon)
}

// Weapon returns the name of a weapon, such as "railgun", or "weapon N" for a number that the mod does not have.
func (m *Mod) Weapon(number int) string { return nameIn(m.weapons, number, "weapon") }

// Item returns the class name of an item, such as "item_quad", or "item N" for a number that the mod does not have.
func (m *Mod) Item(number int) string { return nameIn(m.items, number, "item") }

func nameIn(names []string, number int, noun string) string {
	if number < 0 || number >= len(names) {
		return fmt.Sprintf("%s %d", noun, number)
	}
	return names[number]
}

// Cause is what a means of death stands for.
type Cause struct {
	// Name is the weapon's, or another cause such as "lava".
	Name string
	// Weapon is the weapon's number, or 0.
	Weapon int
	// Splash says that the blast killed, and not a direct hit.
	Splash bool
}

// Cause explains a means of death.
func (m *Mod) Cause(means int) Cause {
	if means < 0 || means >= len(m.causes) {
		return Cause{Name: fmt.Sprintf("cause %d", means)}
	}
	return m.causes[means]
}

// Names lists the class names of items, by the numbers that stand for them.
type Names struct {
	Items []string `json:"items"`
	// Weapons and Powerups have the item that gives each weapon and each power-up.
	Weapons  []string `json:"weapons"`
	Powerups []string `json:"powerups"`
}

// Names returns the mod's own lists, which the caller must not change.
func (m *Mod) Names() Names { return Names{m.items, weaponItems[:len(m.weapons)], powerups} }
