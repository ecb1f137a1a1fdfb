package league

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxWordBytes keeps a file's whole name well within what Windows allows for a path.
const maxWordBytes = 32

// fileNames gives out the names of the files in one folder. They are safe on any system,
// and differ also where letter case is ignored.
type fileNames map[string]bool

// recording returns what the names of a recording's files begin with, such as
// "2030-01-31_2015_alpha-vs-bravo_q3dm6". They sort in the order played. title stands in for sides that have no names.
func (n fileNames) recording(start time.Time, sides []string, title, mapName string) string {
	var words []string
	for _, side := range sides {
		words = append(words, cmp.Or(fileWord(side), "unnamed"))
	}
	who := cmp.Or(strings.Join(words, "-vs-"), fileWord(title), "match")
	return n.unique(start.UTC().Format("2006-01-02_1504") + "_" + who + "_" + cmp.Or(fileWord(mapName), "map"))
}

// view returns the name of one player's view of a recording, without an extension.
func (n fileNames) view(recording, player string) string {
	return n.unique(recording + "_" + cmp.Or(fileWord(player), "player"))
}

func (n fileNames) unique(wanted string) string {
	name := wanted
	for i := 2; n[strings.ToUpper(name)]; i++ {
		name = wanted + "_" + strconv.Itoa(i)
	}
	n[strings.ToUpper(name)] = true
	return name
}

// fileWord returns the letters and digits of text, in any script. A hyphen replaces whatever lies between them.
func fileWord(text string) string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFKC.String(text)), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	})
	word := strings.Join(words, "-")
	return strings.TrimSuffix(strings.ToValidUTF8(word[:min(len(word), maxWordBytes)], ""), "-")
}
