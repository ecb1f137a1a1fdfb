package stats

import (
	"fmt"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// Numbers that baseq3, Team Arena and OpenArena share.
const (
	typeItem     = 2
	typeObituary = 73

	moveSpectator    = 2
	moveIntermission = 5

	eventPickup = 19
	eventMask   = 0xFF // the bits above only tell repeats apart

	captureCount = msg.PlayerPersistant + 14
	firstFlag    = msg.PlayerPowerups + 7 // and then in the order of flagNames
)

var flagNames = [...]string{"red", "blue", "neutral"}

// game says whether a mod's event and item numbers are known, and which set it uses.
type game struct {
	known bool
	plain bool // baseq3, which lacks Team Arena's weapons
}

func gameOf(table *demo.Configstrings) game {
	name := strings.ToLower(text.InfoValue(table.Get(demo.ConfigServerInfo), "gamename"))
	// Team Arena's gamename is baseq3 too, so only its folder identifies it.
	teamArena := strings.EqualFold(text.InfoValue(table.Get(demo.ConfigSystemInfo), "fs_game"), "missionpack")
	return game{known: name == "baseq3" || name == "missionpack" || name == "baseoa", plain: name == "baseq3" && !teamArena}
}

func hasTeams(gameType int) bool {
	const teamDeathmatch, lastManStanding, possession = 3, 10, 13
	return gameType >= teamDeathmatch && gameType != lastManStanding && gameType != possession
}

// weapons is indexed by the means of death. A splash counts for its weapon.
var weapons = []string{
	"unknown", "shotgun", "gauntlet", "machine gun", "grenade launcher", "grenade launcher",
	"rocket launcher", "rocket launcher", "plasma gun", "plasma gun", "railgun", "lightning gun", "BFG", "BFG",
	"water", "slime", "lava", "crush", "telefrag", "fall", "suicide", "laser", "hazard",
	"nailgun", "chaingun", "proximity mine", "kamikaze", "proximity mine", "grappling hook",
}

func (g game) weapon(means int) string {
	const plainGrapple = 23
	switch {
	case g.plain && means == plainGrapple:
		return weapons[len(weapons)-1]
	case means < len(weapons):
		return weapons[means]
	}
	return fmt.Sprintf("cause %d", means)
}

// items are the class names that maps use, by the index that entities and events carry.
var items = strings.Fields(`none
	item_armor_shard item_armor_combat item_armor_body
	item_health_small item_health item_health_large item_health_mega
	weapon_gauntlet weapon_shotgun weapon_machinegun weapon_grenadelauncher weapon_rocketlauncher
	weapon_lightning weapon_railgun weapon_plasmagun weapon_bfg weapon_grapplinghook
	ammo_shells ammo_bullets ammo_grenades ammo_cells ammo_lightning ammo_rockets ammo_slugs ammo_bfg
	holdable_teleporter holdable_medkit
	item_quad item_enviro item_haste item_invis item_regen item_flight
	team_CTF_redflag team_CTF_blueflag
	holdable_kamikaze holdable_portal holdable_invulnerability ammo_nails ammo_mines ammo_belt
	item_scout item_guard item_doubler item_ammoregen team_CTF_neutralflag item_redcube item_bluecube
	weapon_nailgun weapon_prox_launcher weapon_chaingun`)

func itemName(index int) string {
	if index < len(items) {
		return items[index]
	}
	return fmt.Sprintf("item %d", index)
}
