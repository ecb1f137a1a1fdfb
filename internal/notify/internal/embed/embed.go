// Package embed words a match's result as a message for Discord. Whatever the names are, the message keeps to
// Discord's limits, mentions nobody, and shows each name as the text that it is.
package embed

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/q3mvd/mvd/internal/match"
)

const (
	// maxName keeps two escaped names and their scores within the 256 characters of a title.
	maxName = 48
	// maxDescription is Discord's limit of 4,096, less room for a last line. With the title, the field and
	// the footer, that is within the 6,000 of a whole embed.
	maxDescription = 4000
	// maxBest is how many of the best players are named, and of the sides of a game that has more than two.
	maxBest = 3
	colour  = 0xE8A33D
)

type message struct {
	Embeds          []embed `json:"embeds"`
	AllowedMentions struct {
		Parse [0]string `json:"parse"`
	} `json:"allowed_mentions"`
}

type embed struct {
	Title       string    `json:"title"`
	URL         string    `json:"url,omitempty"`
	Description string    `json:"description"`
	Color       int       `json:"color"`
	Fields      []field   `json:"fields,omitempty"`
	Timestamp   time.Time `json:"timestamp"`
	Footer      struct {
		Text string `json:"text"` // Discord reads no Markdown here
	} `json:"footer"`
}

type field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Message returns the JSON that posts a result, or edits its post. link may be empty.
func Message(m *match.Match, r *match.Result, link string) []byte {
	e := embed{Title: title(r), Description: describe(r, link), Color: colour, Timestamp: m.StartTime.UTC().Truncate(time.Second)}
	e.Footer.Text = m.ID
	if u, err := url.Parse(link); err == nil && strings.Contains(u.Hostname(), ".") { // Discord refuses the post for any other
		e.URL = link
	}
	if best := bestPlayers(r); best != "" {
		e.Fields = []field{{"Best players", best}}
	}
	body, _ := json.Marshal(message{Embeds: []embed{e}}) // text, numbers and a time of this age cannot fail
	return body
}

func title(r *match.Result) string {
	if len(r.Sides) != 2 {
		if r.Winner == "" {
			return "Result"
		}
		return "Winner: " + escape(r.Winner)
	}
	a, b := r.Sides[0], r.Sides[1]
	// Of a single game, its own score says more than 1 – 0.
	if g := r.Games; len(g) == 1 && g[0].Counted() && !g[0].Forfeited && len(g[0].Sides) == 2 && g[0].Sides[0].Score != nil && g[0].Sides[1].Score != nil {
		a.Score, b.Score = *g[0].Sides[0].Score, *g[0].Sides[1].Score
	}
	return fmt.Sprintf("%s %d – %d %s", escape(a.Name), a.Score, b.Score, escape(b.Name))
}

func describe(r *match.Result, link string) string {
	text, ending := "The match is not decided.\n", ""
	if r.Winner != "" {
		text = "Winner: **" + escape(r.Winner) + "**\n"
	} else if r.Draw {
		text = "A draw.\n"
	}
	if link != "" {
		ending = "\n\n[Replays, statistics and demos](" + link + ")"
	}
	for i := range r.Games {
		line := "\n" + gameLine(&r.Games[i])
		if length(text+line+ending) > maxDescription {
			text += fmt.Sprintf("\n… and %d more", len(r.Games)-i)
			break
		}
		text += line
	}
	return text + ending
}

// length counts as the stricter of Discord's checks do.
func length(text string) int { return len(utf16.Encode([]rune(text))) }

var statusWords = map[match.GameStatus]string{
	match.GameUnfinished: "unfinished, not counted", match.GameVoid: "void", match.GameOutside: "not counted", match.GameUnclear: "not counted",
}

func gameLine(g *match.GameResult) string {
	words := []string{fmt.Sprint("Game ", g.Number)}
	if g.Map != "" {
		words = append(words, escape(g.Map))
	}
	var sides []string
	for i, side := range g.Sides[:min(len(g.Sides), maxBest)] {
		parts := []string{escape(side.Name)}
		if side.Score != nil {
			parts = append(parts, strconv.Itoa(*side.Score))
		}
		if i == 1 && len(g.Sides) == 2 {
			slices.Reverse(parts)
		}
		if sides = append(sides, strings.Join(parts, " ")); side.Won {
			sides[i] = "**" + sides[i] + "**"
		}
	}
	if len(sides) == 2 {
		words = append(words, strings.Join(sides, " – "))
	} else if len(sides) > 0 {
		words = append(words, strings.Join(sides, ", "))
	}
	switch {
	case !g.Counted():
		words = append(words, statusWords[g.Status])
	case g.Forfeited:
		words = append(words, "forfeit")
	case g.Corrected:
		words = append(words, "corrected")
	}
	return strings.Join(words, " · ")
}

// person has somebody's figures over the games that count.
type person struct {
	name, side           string
	score, kills, deaths int
}

func bestPlayers(r *match.Result) string {
	names, who := r.People()
	people := make([]person, len(names))
	for i, g := range r.Games {
		if !g.Counted() {
			continue
		}
		for j, p := range g.Players {
			t := &people[who[i][j]]
			t.name, t.side, t.kills, t.deaths = names[who[i][j]], p.Side, t.kills+p.Kills, t.deaths+p.Deaths
			t.score += *cmp.Or(p.Score, new(0))
		}
	}
	slices.SortStableFunc(people, func(a, b person) int { return cmp.Or(b.score-a.score, b.kills-a.kills, a.deaths-b.deaths) })
	var lines []string
	for _, t := range people[:min(len(people), maxBest)] {
		line := "**" + escape(t.name) + "**"
		if r.Teams && t.side != "" {
			line += " (" + escape(t.side) + ")"
		}
		lines = append(lines, fmt.Sprintf("%s · score %d · kills %d · deaths %d", line, t.score, t.kills, t.deaths))
	}
	return strings.Join(lines, "\n")
}

// markup matches what begins Markdown, a link, an emoji or a mention. What counts only at the beginning of a line is
// left alone, since a name never stands there where Discord has lists and headings.
var markup = regexp.MustCompile("[\\\\*_~`|<>\\[\\]():/]")

// escape shortens a name, and keeps Discord from reading anything into it.
func escape(name string) string {
	runes := slices.DeleteFunc([]rune(strings.TrimSpace(name)), func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) })
	if len(runes) > maxName {
		runes = append(runes[:maxName-1], '…')
	}
	// A backslash does not stop "@everyone". A space with no width does.
	return cmp.Or(strings.ReplaceAll(markup.ReplaceAllString(string(runes), `\$0`), "@", "@\u200b"), "?")
}
