package league

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/match"
)

// Limits on merged names.
const (
	maxNames      = 10_000
	maxNameLength = 128
)

// ErrNotMerged says that a name is not one of a person's several.
var ErrNotMerged = errors.New("is not merged with another")

// Person is someone who has played under several names.
type Person struct {
	// Name is the one that totals show.
	Name       string   `json:"name"`
	OtherNames []string `json:"otherNames"`
}

func (p Person) names() []string { return append([]string{p.Name}, p.OtherNames...) }

// personOf returns the person who has these names, and is called by the first.
func personOf(names []string) Person {
	return Person{names[0], slices.SortedFunc(slices.Values(names[1:]), byName)}
}

func byName(a, b string) int { return cmp.Compare(fold(a), fold(b)) }

// People are sorted by name, and no name is that of two. Their methods return new lists.
type People []Person

// fold gives the same text for names that differ only in letter case, or in spaces at their ends.
func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Merge makes one person of everyone who has one of these names, and calls that person by the first.
func (people People) Merge(name string, others ...string) (People, Person, error) {
	var names []string
	merged := map[string]bool{}
	add := func(name string) {
		if !merged[fold(name)] {
			names, merged[fold(name)] = append(names, name), true
		}
	}
	for _, typed := range append([]string{name}, others...) {
		name, err := readName(typed)
		if err != nil {
			return nil, Person{}, err
		}
		add(name)
	}
	var rest People
	total := 0
	for _, p := range people {
		if !slices.ContainsFunc(p.names(), func(name string) bool { return merged[fold(name)] }) {
			rest, total = append(rest, p), total+len(p.names())
			continue
		}
		for _, name := range p.names() {
			add(name)
		}
	}
	if len(names) < 2 {
		return nil, Person{}, fmt.Errorf("%w names: merging needs two that differ in more than colours and letter case", match.ErrInvalid)
	}
	if total += len(names); total > maxNames {
		return nil, Person{}, fmt.Errorf("%w names: %d would be merged, and the limit is %d", match.ErrInvalid, total, maxNames)
	}
	return rest.with(names), personOf(names), nil
}

// Split makes a name a person of its own again. If it is the one that was shown, the first of the others takes its place.
func (people People) Split(typed string) (People, error) {
	name, err := readName(typed)
	if err != nil {
		return nil, err
	}
	for i, p := range people {
		left := slices.DeleteFunc(p.names(), func(other string) bool { return fold(other) == fold(name) })
		if len(left) == len(p.OtherNames) {
			return slices.Delete(slices.Clone(people), i, i+1).with(left), nil
		}
	}
	return nil, fmt.Errorf("the name %q %w", name, ErrNotMerged)
}

// with adds the person who has these names, unless there is only one.
func (people People) with(names []string) People {
	if len(names) < 2 {
		return people
	}
	people = append(people, personOf(names))
	slices.SortFunc(people, func(a, b Person) int { return byName(a.Name, b.Name) })
	return people
}

// shownNames returns the name to show for each folded name.
func (people People) shownNames() map[string]string {
	shown := map[string]string{}
	for _, p := range people {
		for _, name := range p.names() {
			shown[fold(name)] = p.Name
		}
	}
	return shown
}

// readName takes a name as results have it, or as it is copied from the game, with colour codes.
func readName(typed string) (string, error) {
	name := strings.TrimSpace(text.Plain(typed))
	if name == "" || len([]rune(name)) > maxNameLength {
		return "", fmt.Errorf("%w name %.200q: it must have 1 to %d characters", match.ErrInvalid, typed, maxNameLength)
	}
	return name, nil
}
