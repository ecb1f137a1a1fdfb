package stats

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// positionOf rounds a position to whole units. A coordinate that is NaN or far outside any map becomes 0.
func positionOf(v [3]float32) Position {
	var p Position
	for i, x := range v {
		if math.Abs(float64(x)) < 1<<24 {
			p[i] = int(math.Round(float64(x)))
		}
	}
	return p
}

// isType reports whether e exists and has a type. It compares 8 bits, since a raw state may have more.
func isType(e *demo.Entity, kind uint8) bool {
	return e != nil && uint8(e.State[msg.EntityType]) == kind
}

func (c *Collector) addKills(f *demo.Frame) {
	for slot, e := range f.Entities() {
		if !isType(e, typeObituary) || isType(c.prev.Entity(slot), typeObituary) {
			continue
		}
		s := e.State.Decoded(slot)
		k := Kill{
			Attacker: s.Int(msg.EntityOther2), Victim: s.Int(msg.EntityOther), MeansOfDeath: s.Int(msg.EntityEventParm),
			ElapsedMS: c.now, Position: positionOf(s.Vector(msg.EntityPosBase)),
		}
		k.AttackerPlayer, k.VictimPlayer, k.Weapon = c.playerIn(k.Attacker), c.playerIn(k.Victim), c.game.weapon(k.MeansOfDeath)
		if p := f.Player(k.Attacker); p != nil && !p.Following() {
			k.AttackerPosition = new(positionOf(p.Origin()))
		}
		c.stats.Kills = append(c.stats.Kills, k)
		c.countKill(&k)
	}
}

func (c *Collector) countKill(k *Kill) {
	c.tallies[[2]int{k.AttackerPlayer, k.VictimPlayer}]++
	c.counts(k.VictimPlayer).Deaths++
	switch {
	case k.AttackerPlayer == Nobody || k.Attacker == k.Victim:
		c.counts(k.VictimPlayer).Suicides++
	case k.VictimPlayer != Nobody && c.occupants[k.Attacker].Team == c.occupants[k.Victim].Team && c.teamGame():
		c.counts(k.AttackerPlayer).TeamKills++
	default:
		c.counts(k.AttackerPlayer).Kills++
	}
}

// states returns a slot's player state in the previous frame and in f. Each is nil if the slot
// was empty or held a spectator's copy of another player.
func (c *Collector) states(f *demo.Frame, slot int) (before, now *msg.Player) {
	before, now = c.prev.Player(slot), f.Player(slot)
	if before != nil && before.Following() {
		before = nil
	}
	if now != nil && now.Following() {
		now = nil
	}
	return before, now
}

func (c *Collector) addPickups(f *demo.Frame) {
	var taken []int      // the items that the players' events report
	var overflowed []int // slots in which an event may have overwritten another
	for slot := range f.Players() {
		before, now := c.states(f, slot)
		if before == nil || now == nil {
			continue
		}
		picked, full := pickupEvents(before, now)
		for _, item := range picked {
			c.addPickup(slot, item, now)
		}
		if taken = append(taken, picked...); full {
			overflowed = append(overflowed, slot)
		}
	}
	if len(overflowed) == 0 {
		return
	}
	for slot, e := range c.prev.Entities() {
		if !isType(e, typeItem) || isType(f.Entity(slot), typeItem) {
			continue
		}
		item := int(uint8(e.State[msg.EntityModel]))
		if i := slices.Index(taken, item); i >= 0 {
			taken = slices.Delete(taken, i, i+1)
		} else if i := slices.IndexFunc(overflowed, func(slot int) bool { return inReach(f.Player(slot), e) }); i >= 0 {
			c.addPickup(overflowed[i], item, f.Player(overflowed[i]))
		}
	}
}

// pickupEvents returns the items that a player's new events report as picked up. A state has room
// for only two predicted events and one external event, so full reports whether some may be missing.
func pickupEvents(before, now *msg.Player) (items []int, full bool) {
	const held, eventBits = 2, 0x3FF
	sequence := uint16(now[msg.PlayerEventSequence])
	fresh := int16(sequence - uint16(before[msg.PlayerEventSequence]))
	for back := min(fresh, held); back > 0; back-- {
		if i := int((sequence - uint16(back)) % held); now[msg.PlayerEvents+i]&eventMask == eventPickup {
			items = append(items, int(uint8(now[msg.PlayerEventParms+i])))
		}
	}
	event := now[msg.PlayerExternalEvent] & eventBits
	external := event != 0 && event != before[msg.PlayerExternalEvent]&eventBits
	if external && event&eventMask == eventPickup {
		items = append(items, int(uint8(now[msg.PlayerExternalEventParm])))
	}
	return items, external || fresh > held
}

// inReach reports whether a player was near enough to take an item, allowing for one frame's movement.
func inReach(p *msg.Player, item *demo.Entity) bool {
	const reach = 64
	at := item.State.Vector(msg.EntityPosBase)
	for i, x := range p.Origin() {
		if !(math.Abs(float64(x-at[i])) <= reach) {
			return false
		}
	}
	return true
}

func (c *Collector) addPickup(slot, item int, p *msg.Player) {
	if name := itemName(item); !strings.HasPrefix(name, "team_") {
		c.stats.Pickups = append(c.stats.Pickups, Pickup{c.now, c.playerIn(slot), name, positionOf(p.Origin())})
		c.counts(c.playerIn(slot)).Pickups++
	}
}

// returned matches the game's announcement that a flag was returned. No player state shows a return.
var returned = regexp.MustCompile(`^(?:(.*)\^7 returned the (RED|BLUE) flag|The (?:(RED|BLUE) )?flag has returned)!\n$`)

func (c *Collector) addFlags(f *demo.Frame) {
	for slot := range msg.MaxClients {
		before, now := c.states(f, slot)
		for i, name := range flagNames {
			had, has := before != nil && before[firstFlag+i] != 0, now != nil && now[firstFlag+i] != 0
			if had == has {
				continue
			}
			event := Flag{c.now, c.playerIn(slot), name, "dropped"}
			if has {
				event.Event = "taken"
			} else if now != nil && int16(now[captureCount]) > int16(before[captureCount]) {
				event.Event = "captured"
				c.counts(event.Player).Captures++
			} else if now != nil && uint8(now[msg.PlayerMoveType]) == moveIntermission {
				continue // the game's end clears what everyone holds
			}
			c.stats.Flags = append(c.stats.Flags, event)
		}
	}
	for _, command := range f.Commands {
		if command.Target != demo.Everyone {
			continue
		}
		if words := text.Words(command.Text); len(words) == 2 && words[0] == "print" {
			c.addReturn(returned.FindStringSubmatch(words[1]))
		}
	}
}

func (c *Collector) addReturn(match []string) {
	if match == nil {
		return
	}
	event := Flag{c.now, Nobody, cmp.Or(strings.ToLower(match[2]+match[3]), "neutral"), "returned"}
	if match[2] != "" {
		event.Player = c.playerNamed(match[1])
	}
	c.stats.Flags = append(c.stats.Flags, event)
}

// addChat adds a frame's chat. The game sends a copy of a line to each recipient, and these
// become one entry. If one recipient gets the same line twice, it was said twice.
func (c *Collector) addChat(f *demo.Frame) {
	var said map[mod.Line]int // the latest index in Chat
	for _, command := range f.Commands {
		line, ok := mod.Of(c.summary.Configstrings()).Chat(command)
		if !ok {
			continue
		}
		if i, ok := said[line]; ok && !slices.Contains(c.stats.Chat[i].To, command.Target) {
			c.stats.Chat[i].To = append(c.stats.Chat[i].To, command.Target)
			continue
		}
		if said == nil {
			said = map[mod.Line]int{}
		}
		said[line] = len(c.stats.Chat)
		player := Nobody
		if line.Name != "" {
			player = c.playerNamed(line.Name)
		}
		c.stats.Chat = append(c.stats.Chat, Chat{
			c.now, string(line.Kind), player, text.Plain(line.Name), text.Plain(line.Text), []int{command.Target},
		})
	}
}
