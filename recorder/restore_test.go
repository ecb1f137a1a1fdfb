package recorder_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/recorder"
)

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) remove(pattern string) {
	for _, name := range must(filepath.Glob(r.path(pattern)))(r.t) {
		must(0, os.RemoveAll(name))(r.t)
	}
}

// backUp copies the running catalog.
func (r *rig) backUp() {
	r.remove("backup.db")
	must(0, catalog.Backup(r.t.Context(), r.path("catalog.db"), r.path("backup.db")))(r.t)
}

// restore stops the service and puts the backup in place, or with none, loses the catalog.
func (r *rig) restore() {
	r.stop()
	r.remove("catalog.db*")
	if backup, err := os.ReadFile(r.path("backup.db")); err == nil {
		must(0, os.WriteFile(r.path("catalog.db"), backup, 0o600))(r.t)
	}
}

func (r *rig) rebuild() archive.Rebuilt {
	synctest.Wait() // a wait for the running service's write would sleep on a clock that stands still
	cat := must(catalog.Open(r.t.Context(), r.path("catalog.db")))(r.t)
	defer cat.Close()
	return must((&archive.Archive{Catalog: cat, Store: r.store, Log: r.logger()}).Rebuild(r.t.Context()))(r.t)
}

// eachRestore runs a test for each way in which a service starts on a restored catalog.
func eachRestore(t *testing.T, test func(r *rig, restore func())) {
	for name, start := range map[string]func(*rig){
		"as it is": (*rig).start,
		"rebuilt":  func(r *rig) { r.rebuild(); r.start() },
		"with the store away": func(r *rig) {
			r.store.unreadable.Store(true)
			r.start()
			r.store.unreadable.Store(false)
		},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, nil, func(r *rig) { test(r, func() { r.restore(); start(r) }) })
		})
	}
}

func TestTheStoreWinsOverAnOlderCatalog(t *testing.T) {
	eachRestore(t, func(r *rig, restore func()) {
		g := r.playing()
		r.order("bo3", 0)
		g.play(20)
		r.backUp()
		for _, name := range []string{"two", "three"} {
			g.loadMap(name)
			g.play(20)
		}
		r.stopMatch("bo3")
		g.quit()
		before := r.expect("bo3", catalog.StateStored, catalog.EndStopped)

		restore()
		wait(r.config.IdleLimit + 2*r.config.Grace)
		for range 2 {
			r.expectWhole(r.match("bo3"), [2]int{1, 20}, [2]int{21, 40}, [2]int{41, 60})
			if m := r.expect("bo3", catalog.StateStored, catalog.EndStopped); m.Revision != before.Revision {
				r.t.Errorf("it has revision %d, and had %d", m.Revision, before.Revision)
			}
			r.remove("backup.db")
			r.restore()
			if result := r.rebuild(); result.Added != 1 || len(result.Problems) > 0 {
				r.t.Errorf("a rebuild from nothing gives %+v", result)
			}
			r.start()
		}
	})
}

func TestAMatchThatWasDiscardedAfterTheBackupStaysSo(t *testing.T) {
	eachRestore(t, func(r *rig, restore func()) {
		g := r.playing()
		r.order("false start", 0)
		g.play(20)
		r.backUp()
		must(r.Stop(r.t.Context(), "false start", true))(r.t)
		g.play(5)
		g.quit()
		r.expect("false start", catalog.StateCancelled, catalog.EndDiscarded)

		restore()
		wait(2 * r.config.Grace)
		r.expect("false start", catalog.StateCancelled, catalog.EndDiscarded)
		if open := must(r.catalog.AllOpenLogs(r.t.Context()))(r.t); len(open) > 0 || strings.Contains(r.logged.String(), "panic") {
			r.t.Errorf("the open logs are %+v", open)
		}
	})
}

func TestAHoldFromAfterTheBackupStillHolds(t *testing.T) {
	eachRestore(t, func(r *rig, restore func()) {
		ctx, g := r.t.Context(), r.playing()
		for _, id := range []string{"deleted", "expired"} {
			g.start(console, id)
			g.play(5)
			g.stop()
		}
		wait(time.Hour)
		r.backUp()
		for _, id := range []string{"deleted", "expired"} {
			must(r.Update(ctx, id, recorder.Edit{Hold: new(true)}))(r.t)
		}
		wait(time.Second)

		restore()
		if err := r.Delete(ctx, "deleted"); !errors.Is(err, catalog.ErrHeld) {
			r.t.Errorf("deleting it: %v", err)
		}
		a := archive.Archive{Catalog: r.catalog, Store: r.store, Log: r.logger(), Rules: archive.Rules{{Age: time.Minute}}}
		if ids, _, err := a.Expire(ctx, false); ids != nil || err != nil {
			r.t.Errorf("retention gives %q, %v", ids, err)
		}
	})
}

func TestARunningMatchOutlivesItsCatalog(t *testing.T) {
	starts := map[string]func(*game){
		"a bot's":       func(g *game) { g.rig.order("cup", 0) },
		"the console's": func(g *game) { g.start(console, "cup") },
		"an automatic":  func(g *game) { g.start(automatic, "cup") },
	}
	for name, start := range starts {
		for _, backup := range []string{"none", "from before", "from during"} {
			t.Run(fmt.Sprint(name, ", backup ", backup), func(t *testing.T) {
				withRig(t, nil, func(r *rig) {
					g := r.playing()
					g.released = true
					if backup == "from before" {
						r.backUp()
					}
					start(g)
					g.play(30)
					if backup == "from during" {
						r.backUp()
					}
					g.gameState("q3dm6", true)
					g.play(30)
					r.restore()
					g.play(30)
					r.start()
					g.resume()
					g.play(30)
					r.stopMatch("cup")
					g.play(1)
					r.expectWhole(r.expect("cup", catalog.StateStored, catalog.EndStopped), [2]int{1, 30}, [2]int{31, 120})
					r.expectReport("mvd_gaps_total", 0, "revoked since the backup work again")
				})
			})
		}
	}
}

func TestABotsMatchWithNoOpenRecordingOutlivesItsCatalog(t *testing.T) {
	for name, maps := range map[string]int{"before its first frame": 0, "between two maps": 1} {
		t.Run(name, func(t *testing.T) {
			withRig(t, nil, func(r *rig) {
				g := r.playing()
				r.order("bo3", 0)
				g.play(20 * maps)
				g.endMap()
				wait(time.Second)
				r.restore()
				r.start()
				g.resume()
				g.loadMap("two")
				g.play(20)
				r.stopMatch("bo3")
				g.quit()
				r.expectWhole(r.expect("bo3", catalog.StateStored, catalog.EndStopped), [][2]int{{1, 20}, {21, 40}}[:maps+1]...)
				if left := must(filepath.Glob(r.path("spool/bo3*")))(r.t); len(left) > 0 {
					r.t.Errorf("the spool still has %v", left)
				}
			})
		})
	}
}

func TestAMatchWhoseServerIsGoneOutlivesItsCatalog(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		r.order("final", 0)
		g.play(30)
		g.loadMap("q3dm17")
		g.play(30)
		g.cut()
		r.restore()
		r.start()
		wait(2 * r.config.Grace)
		m := r.expect("final", catalog.StateStored, catalog.EndServerLost)
		if len(m.Recordings) != 2 || !slices.Equal(r.file(m, 0).ticks, span(1, 30)) || !slices.Equal(r.file(m, 1).ticks, span(31, 60)) {
			r.t.Errorf("its recordings are %+v", m.Recordings)
		}
		r.expectReport("mvd_gaps_total", 1, `"frames were lost" match=final`)
	})
}

func TestAServersOwnStartsOutliveTheWholeDataFolder(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.start(automatic, "")
		g.start(console, "cup")
		g.play(40)
		g.pause(time.Second)
		r.restore()
		r.remove("spool")
		r.start()
		g.resume()
		g.play(20)
		g.stop()
		g.play(20)
		g.quit()
		m := r.expect("cup", catalog.StateStored, catalog.EndStopped)
		if f := r.file(m, 0); !slices.Equal(f.ticks, span(41, 60)) || len(f.gaps) != 1 || f.gaps[0].Frame != 0 {
			r.t.Errorf("it has the frames %v, and the gaps %+v", f.ticks, f.gaps)
		}
		r.expectStored(span(41, 80))
	})
}

func TestARebuildBesideTheServiceAddsNoPlayToFinishedMatches(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.play(20)
		r.backUp()
		r.order("final", time.Second)
		g.play(20)
		r.stopMatch("final")
		g.play(40)
		r.restore()
		r.start()
		g.resume()
		g.start(automatic, "auto")
		g.play(20)
		must((&archive.Archive{Catalog: r.catalog, Store: r.store, Log: r.logger()}).Rebuild(r.t.Context()))(r.t)
		g.play(20)
		g.quit()
		r.expectWhole(r.expect("auto", catalog.StateStored, catalog.EndServerQuit), [2]int{81, 120})
		r.expectStored(append(span(1, 40), span(81, 120)...))
	})
}

func TestRunningMatchesMoveToACluster(t *testing.T) {
	for name, frames := range map[string]int{"with a recording": 40, "before the first frame": 0} {
		t.Run(name, func(t *testing.T) {
			withRig(t, nil, func(r *rig) {
				g := r.playing()
				r.order("final", 0)
				g.play(frames)
				r.restore()
				r.mirror = r.store
				r.start()
				g.resume()
				g.play(20)
				r.stopMatch("final")
				g.quit()
				r.expectWhole(r.expect("final", catalog.StateStored, catalog.EndStopped), [2]int{1, frames + 20})
				if left := must(filepath.Glob(r.path("spool/final*")))(r.t); len(left) > 0 {
					r.t.Errorf("the spool still has %v", left)
				}
			})
		})
	}
}

func TestAFinishedMatchDoesNotRunAgainWhileTheStoreIsAway(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		r.order("bo3", 0)
		g.play(20)
		r.backUp()
		g.loadMap("two")
		g.play(20)
		r.stopMatch("bo3")
		g.play(40)

		r.restore()
		r.store.unreadable.Store(true)
		r.store.down.Store(true)
		r.start()
		g.resume()
		g.play(20)
		g.start(console, "cup")
		g.play(20)
		other := r.newGame()
		other.server = "s2"
		other.connect()
		other.quit() // a server with no such match does not wait

		r.store.unreadable.Store(false)
		r.store.down.Store(false)
		g.resume()
		g.quit()
		r.expectWhole(r.expect("bo3", catalog.StateStored, catalog.EndStopped), [2]int{1, 20}, [2]int{21, 40})
		r.expectWhole(r.expect("cup", catalog.StateStored, catalog.EndServerQuit), [2]int{101, 120})
		r.expectReport("mvd_gaps_total", 0, `waits until the store answers" match=bo3`)
	})
}
