package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/pressly/goose/v3"
)

// playedBy returns a stored match of these players.
func playedBy(id string, players ...string) *Match {
	m := pending(id)
	m.State, m.EndTime, m.Recordings = StateStored, epoch, []Recording{{Number: 1, Stored: true}}
	for _, name := range players {
		m.Recordings[0].Players = append(m.Recordings[0].Players, Player{Name: name})
	}
	return m
}

// announce adds matches, each with an event that waits for a webhook.
func announce(t *testing.T, c *Catalog, matches ...*Match) {
	queue := func() { must(t, c.QueueDeliveries(t.Context(), "hook", []EventType{EventStored})) }
	queue()
	update(t, c, func(ctx context.Context, tx *Tx) (err error) {
		for _, m := range matches {
			err = errors.Join(err, tx.Insert(ctx, m), tx.Save(ctx, m, EventStored))
		}
		return err
	})
	queue()
}

// tablesWith returns the tables that hold a name.
func tablesWith(t *testing.T, c *Catalog, name string) (tables []string) {
	for _, column := range []string{"matches.doc", "terms.term", "names.name", "events.doc", "deliveries.doc"} {
		table, _, _ := strings.Cut(column, ".")
		n, err := c.number(t.Context(), `SELECT count(*) FROM `+table+` WHERE lower(`+column+`) LIKE ?`, "%"+name+"%")
		if must(t, err); n > 0 {
			tables = append(tables, table)
		}
	}
	return tables
}

var everyTable = []string{"matches", "terms", "names", "events", "deliveries"}

func TestDeletingAMatchRemovesItsPlayersNames(t *testing.T) {
	onEach(t, func(t *testing.T, c, other *Catalog) {
		gone, kept := playedBy("gone", "Klesk", "Sarge"), playedBy("kept", "Sarge")
		announce(t, c, gone, kept)
		want(t, "before", tablesWith(t, c, "klesk"), everyTable)
		update(t, other, func(ctx context.Context, tx *Tx) error { return tx.Delete(ctx, gone) })
		want(t, "the deleted match's own player", tablesWith(t, c, "klesk"), nil)
		want(t, "a player of another match too", tablesWith(t, c, "sarge"), everyTable)

		events, err := c.Events(t.Context(), 0, 10)
		must(t, err)
		var told []string
		for _, e := range events {
			told = append(told, fmt.Sprint(e.Match.ID, " ", e.Type, " ", len(e.Match.Recordings[0].Players)))
		}
		want(t, "events", told, []string{"gone stored 0", "kept stored 1", "gone deleted 0"})
		waiting, err := c.NextDelivery(t.Context(), "hook", gone.Key)
		must(t, err)
		want(t, "the waiting webhook", waiting.ID, events[0].ID)
	})
}

func TestDeletedNamesAreOverwrittenInTheFile(t *testing.T) {
	t.Parallel()
	path := engines["sqlite"](t)
	c, err := Open(t.Context(), path)
	must(t, err)
	gone := playedBy("gone", "Klesk")
	announce(t, c, gone, playedBy("kept", "Sarge"))
	update(t, c, func(ctx context.Context, tx *Tx) error { return tx.Delete(ctx, gone) })
	must(t, c.Close())
	file, err := os.ReadFile(path)
	must(t, err)
	text := strings.ToLower(string(file))
	want(t, "the file has the kept and the deleted name", []bool{strings.Contains(text, "sarge"), strings.Contains(text, "klesk")}, []bool{true, false})
}

func TestNameSurvivesADeleteBesideAnInsert(t *testing.T) {
	onEach(t, func(t *testing.T, c, other *Catalog) {
		last := playedBy("0", "Sarge")
		insert(t, c, last)
		for i := 1; i <= 40; i++ {
			next := playedBy(fmt.Sprint(i), "Sarge")
			var deleted, inserted error
			var both sync.WaitGroup
			both.Go(func() {
				deleted = c.Update(t.Context(), "a", func(tx *Tx) error { return tx.Delete(t.Context(), last) })
			})
			both.Go(func() {
				inserted = other.Update(t.Context(), "b", func(tx *Tx) error { return tx.Insert(t.Context(), next) })
			})
			both.Wait()
			found, _, err := c.List(t.Context(), Filter{Player: "arg"})
			must(t, errors.Join(deleted, inserted, err))
			want(t, "found", ids(found), []string{next.ID})
			last = next
		}
	})
}

// The first schema is made here, and filled as the first release left it after a delete.
func TestUpgradeRemovesTheNamesOfMatchesDeletedEarlier(t *testing.T) {
	t.Parallel()
	for name, create := range engines {
		t.Run(name, func(t *testing.T) {
			source, gone, kept := create(t), playedBy("gone", "Klesk"), playedBy("kept", "Sarge")
			old := createFirstSchema(t, source)
			put := func(value any, query string, args ...any) {
				_, err := old.put(t.Context(), value, query, args...)
				must(t, err)
			}
			put(kept, `INSERT INTO matches (doc, key, id, server_id, state, start_time, end_time, wanted_until) VALUES (?, ?, 'kept', 's1', 'stored', 0, 0, 0)`, kept.Key)
			for i := range reviewBatch + 2 {
				m := []*Match{gone, kept}[i%2]
				e := Event{Type: EventStored, Match: *m}
				put(e, `INSERT INTO events (doc, time) VALUES (?, 0)`)
				put(e, `INSERT INTO deliveries (doc, queue, match_key, event) VALUES (?, 'hook', ?, ?)`, m.Key, i)
			}
			_, err := old.exec(t.Context(), `INSERT INTO names VALUES ('klesk'), ('sarge'); INSERT INTO terms VALUES (1, 'p', 'sarge', 0)`)
			must(t, err)

			c := node(t, source)
			want(t, "the deleted match's player", tablesWith(t, c, "klesk"), nil)
			want(t, "the kept match's player", tablesWith(t, c, "sarge"), everyTable)
			update(t, c, func(ctx context.Context, tx *Tx) error { return tx.Delete(ctx, kept) })
			want(t, "after its own deletion", tablesWith(t, c, "sarge"), nil)
		})
	}
}

// createFirstSchema makes an empty catalog as the first release did.
func createFirstSchema(t *testing.T, source string) Queries {
	postgres := strings.HasPrefix(source, "postgres")
	driver, dialect, types := "pgx", goose.DialectPostgres, strings.NewReplacer("{{serial}}", "BIGSERIAL PRIMARY KEY", "{{text}}", `TEXT COLLATE "C"`, "{{clustered}}", "")
	if !postgres {
		driver, dialect, types, source = "sqlite", goose.DialectSQLite3, sqliteTypes, "file:"+url.PathEscape(source)+"?_pragma=synchronous(OFF)"
	}
	db, err := sql.Open(driver, source)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	script, err := migrations.ReadFile("migrations/0001_start.sql")
	must(t, err)
	first := fstest.MapFS{"1_start.sql": {Data: []byte("-- +goose Up\n" + types.Replace(string(script)))}}
	provider, err := goose.NewProvider(dialect, db, first)
	must(t, err)
	_, err = provider.Up(t.Context())
	must(t, err)
	return Queries{db: db, postgres: postgres}
}
