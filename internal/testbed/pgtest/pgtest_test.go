package pgtest

import (
	"testing"
)

func TestDataOutlastsARestart(t *testing.T) {
	s := Start(t)
	url := s.Database(t)
	s.run(t, "psql", "-c", "CREATE TABLE kept ()", url)
	s.Stop()
	if s.command("psql", "-c", "SELECT 1", url).Run() == nil {
		t.Error("a stopped server answered")
	}
	s.Restart()
	s.run(t, "psql", "-c", "DROP TABLE kept", url)
}

func TestSharedDatabasesAreSeparate(t *testing.T) {
	for _, name := range []string{"first", "second"} {
		t.Run(name, func(t *testing.T) {
			url := Database(t)
			shared.server.run(t, "psql", "-c", "CREATE TABLE same ()", url)
		})
	}
}
