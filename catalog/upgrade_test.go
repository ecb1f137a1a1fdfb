package catalog

import (
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// openFirstSchema returns a catalog that has been migrated from schema 1 with these
// bots' matches in it. Each is its id, the minute of its start, and the rest of its doc.
func openFirstSchema(t *testing.T, matches ...[3]string) *Catalog {
	path := filepath.Join(t.TempDir(), "catalog.db")
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(path))
	must(t, err)
	schema, err := migrations.ReadFile("migrations/0001_start.sql")
	must(t, err)
	script := strings.NewReplacer("{{serial}}", "INTEGER PRIMARY KEY AUTOINCREMENT", "{{text}}", "TEXT", "{{clustered}}", "").Replace(string(schema)) + `
		CREATE TABLE goose_db_version (id INTEGER PRIMARY KEY, version_id INTEGER, is_applied INTEGER, tstamp TIMESTAMP DEFAULT (datetime('now')));
		INSERT INTO goose_db_version (version_id, is_applied) VALUES (0, 1), (1, 1);`
	for _, m := range matches {
		at := "2026-01-01T20:" + m[1]
		script += fmt.Sprintf(`INSERT INTO matches (key, id, server_id, state, start_time, end_time, wanted_until, doc)
			VALUES ('%[1]s-key', '%[1]s', 's1', 'stored', unixepoch('%[2]s') * 1000000, 1, 1, '{"matchId":"%[1]s","key":"%[1]s-key","serverId":"s1",
			"origin":"bot","state":"stored","revision":1,"startTime":"%[2]s:00Z","endTime":"%[2]s:30Z",%[3]s}');`, m[0], at, m[2])
	}
	_, err = db.Exec(script + `INSERT INTO terms SELECT ref, 'l', label.key, start_time FROM matches, json_each(doc, '$.labels') label`)
	must(t, err)
	must(t, db.Close())
	c, err := Open(t.Context(), path)
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	return c
}

func TestOldMatchesAreFoundByPartsOfTheirNames(t *testing.T) {
	c := openFirstSchema(t, [3]string{"Grand-Final", "00", `"hold":false`}, [3]string{"ФИНАЛ", "05", `"hold":false`})
	for search, found := range map[string][]string{"d-fINAL": {"Grand-Final"}, "фин": {"ФИНАЛ"}, "S1": {"ФИНАЛ", "Grand-Final"}} {
		want(t, search, all(t, c.Queries, Filter{Search: search}), found)
	}
}

func TestLabelsOfTheFirstSchemaBecomeFields(t *testing.T) {
	const lost, stopped = `"endReason":"server_lost",`, `"endReason":"stopped",`
	c := openFirstSchema(t,
		[3]string{"final", "00", lost + `"hold":true,"progress":{"sealed":true,"written":1,"next":"final-2-key"}`},
		[3]string{"final-2", "05", stopped + `"labels":{"continues":"final","lost-recordings":"2 3"},
			"progress":{"sealed":true,"written":1,"late":true,"until":"2026-01-01T20:05:30Z"}`},
		[3]string{"forgotten", "10", lost + `"progress":{"sealed":true,"written":1}`},
		[3]string{"rematch", "20", stopped + `"labels":{"continues":"final"},"progress":{"sealed":true,"written":1,"until":"2026-01-01T20:20:30Z"}`},
		[3]string{"running", "30", lost + `"progress":{"sealed":true,"written":1}`},
	)
	get := func(id string) *Match {
		m, err := c.Match(t.Context(), id)
		must(t, err)
		return m
	}
	first, next := get("final"), get("final-2")
	if next.Continues() != "final" || !next.Hold || !slices.Equal(next.Lost, []int{2, 3}) || !slices.Equal(first.Parts, next.Parts) || first.Revision != 1 {
		t.Errorf("the parts are %+v and %+v", first, next)
	}
	if m := get("rematch"); len(m.Parts) > 0 {
		t.Errorf("a bot's own label has made %+v", m)
	}
	wanted, err := c.Wanted(t.Context(), "s1", time.Date(2026, 1, 1, 21, 0, 0, 0, time.UTC))
	if len(wanted) != 1 || wanted[0].ID != "running" {
		t.Errorf("the open claims are %+v, %v", wanted, err)
	}
}
