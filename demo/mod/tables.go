package mod

import (
	"regexp"
	"slices"
	"strings"
)

var baseq3 = Mod{
	Name: "baseq3", GameVersion: "baseq3-1",
	armor: 3, weapons: plainWeapons, causes: plainCauses, items: plainItems,
	gameTypes: plainGameTypes, otherTypes: Rules{Teams: true},
	readState: readPlainState, notices: plainNotices, scoreboard: plainScoreboard,
	publicCommands: plainCommands, playerKeys: plainKeys,
}

var baseq3a = like(baseq3, func(m *Mod) {
	m.Name, m.sendsSingly = "baseq3a", true
	m.publicCommands = with(plainCommands, "loaddeferred")
})

var teamArena = like(baseq3, func(m *Mod) {
	m.Name, m.armor = "Team Arena", 4
	m.weapons, m.causes, m.items = teamArenaWeapons, teamArenaCauses, teamArenaItems
})

var openArena = like(teamArena, func(m *Mod) {
	m.Name, m.GameVersion, m.scoreboard = "OpenArena", "baseoa-1", openArenaScoreboard
	m.gameTypes = map[int]Rules{
		0: freeForAll, 1: duel, 2: freeForAll, 3: teamDeathmatch,
		8: teamRounds, 9: teamRounds, // elimination, without and with flags
		10: {Rounds: true}, // last man standing
		13: {},             // possession
	}
	// Its own commands are for rounds, rosters, respawn timers and objectives.
	m.publicCommands = with(plainCommands, "elimination attackingteam team respawn ddtaken ddTakeAt dompointnames domStatus oh")
})

var osp = like(baseq3, func(m *Mod) {
	m.Name, m.readState, m.reports = "OSP", readOSPState, ospReports
	m.sendsSingly, m.countsDamage = true, true
	m.gameTypes = map[int]Rules{0: freeForAll, 1: duel, 2: freeForAll, 3: teamDeathmatch, 5: {Teams: true, Rounds: true, PointEndsRound: true}}
	m.notices = append(slices.Clip(plainNotices), noticePattern{NoticeOvertime, overtime})
	m.publicCommands, m.playerKeys = with(plainCommands, "xstats1"), with(plainKeys, "rt st")
	m.ownCodes = regexp.MustCompile(`\^[xX][0-9A-Fa-f]{6}|\^[bBfFnN]`)
})

var cpma = like(baseq3, func(m *Mod) {
	m.Name, m.GameVersion = "CPMA", "cpma-1"
	m.items = with(plainItems, "item_armor_jacket item_backpack team_CTF_neutralflag")
	m.gameTypes = map[int]Rules{
		-1: {Duel: true, Rounds: true}, // HoonyMode
		0:  freeForAll, 1: duel, 2: freeForAll, 3: teamDeathmatch, 9: teamDeathmatch,
		5: teamRounds, 7: teamRounds, // clan arena and capture strike
		6: {Teams: true, Rounds: true, Freeze: true},
	}
	m.readState, m.scoreboard, m.reports = readCPMAState, cpmaScoreboard, cpmaReports
	m.notices = []noticePattern{
		{NoticeEnd, regexp.MustCompile(`(?i)^(\w+ ?limit hit|match (over|complete)|.{1,40} has won the match)[.!]*$`)},
		{NoticeOvertime, overtime},
	}
	m.publicCommands = with(plainCommands, "xscores dmscores duelendscores mstats mstatsa xstats2 xstats2a")
	m.playerKeys = with(plainKeys, "nick a f c")
	m.sendsSingly, m.unmarkedChat, m.countsDamage = true, true, true
})

// unknown has the longest lists, so that the page can draw the most of a mod that is built on these games.
var unknown = like(baseq3, func(m *Mod) {
	m.Name, m.GameVersion, m.notices = "", "", nil
	m.weapons, m.items, m.publicCommands = teamArenaWeapons, teamArenaItems, openArena.publicCommands
})

// like returns a mod's table with some changes.
func like(m Mod, change func(*Mod)) Mod {
	change(&m)
	return m
}

// with returns a list with more words.
func with(list []string, words string) []string { return slices.Concat(list, strings.Fields(words)) }

var (
	freeForAll     = Rules{Frags: true}
	duel           = Rules{Frags: true, Duel: true}
	teamDeathmatch = Rules{Frags: true, Teams: true}
	teamRounds     = Rules{Teams: true, Rounds: true}

	plainGameTypes = map[int]Rules{0: freeForAll, 1: duel, 2: freeForAll, 3: teamDeathmatch}
)

var (
	plainNotices = []noticePattern{{NoticeEnd, regexp.MustCompile(`^(Timelimit hit|.{1,40} hit the (frag|capture)limit)\.$`)}}
	// At a map's start CPMA lists its settings, and "Overtime Mode:" is one of them.
	overtime = regexp.MustCompile(`(?i)^(overtime|sudden death( overtime)?)( ?[!.-][^:]{0,60})?$`)
)

var (
	plainCommands = strings.Fields("map_restart scores vchat loaddefered remapShader")
	plainKeys     = strings.Fields("n t model hmodel g_redteam g_blueteam c1 c2 hc w l skill tt tl")
)

// unsafeCommands make a client run a command, write a file, change a setting or leave. A file
// can claim to be of any mod, so the list is the same for all.
var unsafeCommands = strings.Fields("disconnect clientLevelShot stuff rec ss crecord cscreenshot sset psohtua aswitch")

var (
	plainWeapons = []string{
		"none", "gauntlet", "machine gun", "shotgun", "grenade launcher", "rocket launcher",
		"lightning gun", "railgun", "plasma gun", "BFG", "grappling hook",
	}
	teamArenaWeapons = slices.Concat(plainWeapons, []string{"nailgun", "proximity mine", "chaingun"})
	weaponItems      = strings.Fields(`none weapon_gauntlet weapon_machinegun weapon_shotgun weapon_grenadelauncher weapon_rocketlauncher
		weapon_lightning weapon_railgun weapon_plasmagun weapon_bfg weapon_grapplinghook weapon_nailgun weapon_prox_launcher weapon_chaingun`)
)

const (
	grapplingHook = BFG + 1 + iota
	nailgun
	proximityMine
	chaingun
)

func shotBy(weapon int) Cause  { return Cause{teamArenaWeapons[weapon], weapon, false} }
func blastOf(weapon int) Cause { return Cause{teamArenaWeapons[weapon], weapon, true} }

var (
	sharedCauses = []Cause{
		{Name: "unknown"}, shotBy(Shotgun), shotBy(Gauntlet), shotBy(MachineGun),
		shotBy(GrenadeLauncher), blastOf(GrenadeLauncher), shotBy(RocketLauncher), blastOf(RocketLauncher),
		shotBy(PlasmaGun), blastOf(PlasmaGun), shotBy(Railgun), shotBy(LightningGun), shotBy(BFG), blastOf(BFG),
		{Name: "water"}, {Name: "slime"}, {Name: "lava"}, {Name: "crush"}, {Name: "telefrag"},
		{Name: "fall"}, {Name: "suicide"}, {Name: "laser"}, {Name: "hazard"},
	}
	plainCauses     = slices.Concat(sharedCauses, []Cause{shotBy(grapplingHook)})
	teamArenaCauses = slices.Concat(sharedCauses, []Cause{
		shotBy(nailgun), shotBy(chaingun), shotBy(proximityMine), {Name: "kamikaze"}, shotBy(proximityMine), shotBy(grapplingHook),
	})
)

var (
	plainItems = strings.Fields(`none
		item_armor_shard item_armor_combat item_armor_body
		item_health_small item_health item_health_large item_health_mega
		weapon_gauntlet weapon_shotgun weapon_machinegun weapon_grenadelauncher weapon_rocketlauncher
		weapon_lightning weapon_railgun weapon_plasmagun weapon_bfg weapon_grapplinghook
		ammo_shells ammo_bullets ammo_grenades ammo_cells ammo_lightning ammo_rockets ammo_slugs ammo_bfg
		holdable_teleporter holdable_medkit
		item_quad item_enviro item_haste item_invis item_regen item_flight
		team_CTF_redflag team_CTF_blueflag`)
	teamArenaItems = with(plainItems, `
		holdable_kamikaze holdable_portal holdable_invulnerability ammo_nails ammo_mines ammo_belt
		item_scout item_guard item_doubler item_ammoregen team_CTF_neutralflag item_redcube item_bluecube
		weapon_nailgun weapon_prox_launcher weapon_chaingun`)
	powerups = strings.Fields(`none item_quad item_enviro item_haste item_invis item_regen item_flight
		team_CTF_redflag team_CTF_blueflag team_CTF_neutralflag`)
)
