package league

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/storage/local"
)

func TestMergeAndSplit(t *testing.T) {
	var people People
	for _, step := range []struct{ do, want string }{
		{"merge Ann ann2 ANN2", "[{Ann [ann2]}]"},
		{"merge Bob ^1b^7ob2", "[{Ann [ann2]} {Bob [bob2]}]"},
		{"merge ann2 Ann", "[{ann2 [Ann]} {Bob [bob2]}]"},
		{"merge Cy ann BOB2", "[{Cy [ann ann2 Bob BOB2]}]"},
		{"split cy", "[{ann [ann2 Bob BOB2]}]"},
		{"split ^2bob", "[{ann [ann2 BOB2]}]"},
		{"split bob2", "[{ann [ann2]}]"},
		{"split ann2", "[]"},
	} {
		before, was := people, fmt.Sprint(people)
		var err error
		if words := strings.Fields(step.do); words[0] == "merge" {
			people, _, err = people.Merge(words[1], words[2:]...)
		} else {
			people, err = people.Split(words[1])
		}
		if got := fmt.Sprint(people); err != nil || got != step.want || fmt.Sprint(before) != was {
			t.Fatalf("%s: got %s, %v, want %s; the list before is now %v", step.do, got, err, step.want, before)
		}
	}
	many := make([]string, maxNames)
	for i := range many {
		many[i] = fmt.Sprint(i)
	}
	for _, others := range [][]string{nil, {"ANN"}, {"^1 "}, {strings.Repeat("é", maxNameLength+1)}, many} {
		if _, _, err := people.Merge("Ann", others...); !errors.Is(err, match.ErrInvalid) {
			t.Errorf("merging %.50s: %v", fmt.Sprint(others), err)
		}
	}
}

func newStore(t *testing.T, files map[string]string) *local.Store {
	store, err := local.New(t.TempDir())
	for key, text := range files {
		err = errors.Join(err, store.Put(t.Context(), key, strings.NewReader(text), int64(len(text))))
	}
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func TestNodesThatMergeAtOnceLoseNothing(t *testing.T) {
	const nodes = 6
	store := newStore(t, nil)
	var merging sync.WaitGroup
	for i := range nodes {
		merging.Go(func() {
			err := (&Register{Store: store}).Change(t.Context(), func(people People) (_ People, err error) {
				people, _, err = people.Merge("Ann", fmt.Sprint("ann", i))
				return people, err
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	merging.Wait()
	if people, err := (&Register{Store: store}).People(t.Context()); err != nil || len(people) != 1 || len(people[0].OtherNames) != nodes {
		t.Errorf("got %v, %v", people, err)
	}
}

func TestReadingTheStoredNames(t *testing.T) {
	// What a release has stored must go on being read, so this text never changes.
	const version1 = `{"version": 1, "people": [{"name": "Ann", "otherNames": ["ann2"]}]}`
	for _, test := range []struct{ key, text, want string }{
		{"names/names-000002.json.bak", "junk", "[{Ann [ann2]}]"},
		{"names/names-000002.json", `{"version": 1, "people": null}`, "[] <nil>"},
		{"names/names-000002.json", version1[:30], "names-000002.json is damaged"},
		{"names/names-000002.json", `{"version": 2, "people": 7}`, "has version 2"},
	} {
		register := Register{Store: newStore(t, map[string]string{"names/names-000001.json": version1, test.key: test.text})}
		if got := fmt.Sprintln(register.People(t.Context())); !strings.Contains(got, test.want) {
			t.Errorf("%s with %s: got %s, want %s", test.key, test.text, got, test.want)
		}
	}
}
