package catalog

import (
	"slices"
	"strings"

	"github.com/q3mvd/mvd/demo/text"
)

// This file is the search for a part of any name: [Filter.Search].

// maxWords bounds what one search costs, since each word is looked for in every match's id.
const maxWords = 8

// nameKinds are the kinds of term in which a word is looked for.
var nameKinds = []string{termPlayer, termTeam, termMap, termServer, termID}

// words splits the search at spaces, except between double quotes.
func (f Filter) words() (words []string) {
	for i, part := range strings.Split(strings.ToLower(text.StripColors(f.Search)), `"`) {
		if i%2 == 0 {
			words = append(words, strings.Fields(part)...)
		} else if strings.TrimSpace(part) != "" {
			words = append(words, part)
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// fewTerms selects the matches whose term of one kind is like a pattern. There are far fewer maps, servers and teams
// than matches, so it hops through the index from each to the next. A row in names for each would do the same, but
// every match that starts on one map would wait for that row's lock.
const fewTerms = `SELECT t.ref FROM terms t WHERE t.kind = ? AND t.term IN (
	WITH RECURSIVE hop (term) AS (
		SELECT min(term) FROM terms WHERE kind = ?
		UNION ALL SELECT (SELECT min(term) FROM terms WHERE kind = ? AND term > hop.term) FROM hop WHERE hop.term IS NOT NULL)
	SELECT term FROM hop WHERE term LIKE ? ESCAPE '\')`

// wordHits selects the refs of the matches with a name that has the word, each as often as it has such names.
func wordHits(word string) clause {
	hits := term{termPlayer, word}.hits()
	for _, kind := range []string{termTeam, termMap, termServer} {
		hits.sql += ` UNION ALL ` + fewTerms
		hits.args = append(hits.args, kind, kind, kind, containing(word))
	}
	hits.sql += ` UNION ALL SELECT t.ref FROM terms t WHERE t.kind = ? AND t.term LIKE ? ESCAPE '\'`
	hits.args = append(hits.args, termID, containing(word))
	return hits
}

// hasWord adds the condition that a match of the table that is walked has a name with the word.
func (c *clause) hasWord(walked, word string) {
	kinds := `'` + strings.Join(nameKinds, `', '`) + `'`
	c.and(`(SELECT 1 FROM terms t WHERE t.ref = `+walked+`.ref AND t.kind IN (`+kinds+`) AND t.term LIKE ? ESCAPE '\' LIMIT 1) = 1`, containing(word))
}
