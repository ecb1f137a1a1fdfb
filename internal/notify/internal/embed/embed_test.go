package embed

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/testbed/discordtest"
)

func post(t *testing.T, id string, r *match.Result, link string) (m discordtest.Message) {
	t.Helper()
	if err := json.Unmarshal(Message(&match.Match{ID: id}, r, link), &m); err != nil || m.Check() != nil {
		t.Fatal(err, m.Check())
	}
	return m
}

// game is one that the side a wins by 7 to 3.
func game(number int, mapName, a, b string, players ...match.GamePlayer) match.GameResult {
	return match.GameResult{
		Number: number, Map: mapName, Status: match.GameCounted, Players: players,
		Sides: []match.GameSide{{Name: a, Score: new(7), Won: true}, {Name: b, Score: new(3)}},
	}
}

func TestMessage(t *testing.T) {
	crashed := game(2, "dm7", "A", "B", match.GamePlayer{Name: "Cy", Side: "B", Score: new(99)})
	crashed.Status, crashed.Sides[0].Won = match.GameUnfinished, false
	r := &match.Result{Teams: true, Winner: "A", Sides: []match.Side{{Name: "A", Score: 3}, {Name: "B"}}, Games: []match.GameResult{
		game(1, "pro-q3dm6", "A", "B", match.GamePlayer{Name: "Ann", Side: "A", Score: new(7), Kills: 8, Deaths: 3}, match.GamePlayer{Name: "Bo", Side: "B", Score: new(3)}),
		crashed,
		game(3, "dm7", "A", "B", match.GamePlayer{Name: "Anna", OtherNames: []string{"Ann"}, Side: "A", Score: new(7), Kills: 7}),
		{Number: 4, Status: match.GameCounted, Forfeited: true, Sides: []match.GameSide{{Name: "A", Won: true}, {Name: "B"}}},
	}}
	const want = `A 3 – 0 B
Winner: **A**

Game 1 · pro-q3dm6 · **A 7** – 3 B
Game 2 · dm7 · A 7 – 3 B · unfinished, not counted
Game 3 · dm7 · **A 7** – 3 B
Game 4 · **A** – B · forfeit

[Replays, statistics and demos](http://localhost/x)
Best players
**Anna** (A) · score 14 · kills 15 · deaths 3
**Bo** (B) · score 3 · kills 0 · deaths 0`
	if got := post(t, "final", r, "http://localhost/x").Text(); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestNamesStayText(t *testing.T) {
	for name, want := range map[string]string{
		"@everyone": "@\u200beveryone", "<@&12>": "\\<@\u200b&12\\>", "**x_y**": `\*\*x\_y\*\*`, "||`~\\": "\\|\\|\\`\\~\\\\",
		"[a](http://b.c)": `\[a\]\(http\:\/\/b.c\)`, "a\n# b\u202e": "a# b", " ": "?",
	} {
		if got := escape(name); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestTheLongestResultFits(t *testing.T) {
	for _, letter := range []string{"*", "@", "😀"} {
		name := strings.Repeat(letter, 128)
		r := &match.Result{Teams: true, Winner: name, Sides: []match.Side{{Name: name, Score: 500}, {Name: name, Score: 500}}}
		player := match.GamePlayer{Name: name, Side: name, Score: new(-1 << 31), Kills: 1 << 20, Deaths: 1 << 20}
		for number := range 512 {
			r.Games = append(r.Games, game(number+1, name, name, name, player, player, player, player))
		}
		link := "https://mvd.example/" + strings.Repeat("%F0%9F%98%80", 128)
		if text := post(t, name, r, link).Text(); !strings.Contains(text, " more\n") || !strings.Contains(text, link) {
			t.Errorf("it has lost its link, or does not say that it is cut: %s", text)
		}
	}
}
