package escape

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"
	"unicode"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
)

// try is the whole life of a child: it plays an attack in the scratch folder dir,
// and exits with the verdict.
func try(a attack, dir string) {
	var w *watchdog
	outcome, escape := a.stage(dir, func() stopwatch {
		debug.FreeOSMemory()
		w = watch(a.caps)
		return w
	})
	w.finish(outcome, escape)
}

// A stopwatch hears when an attack begins to load, and to run.
type stopwatch interface {
	loading()
	running()
}

// stage plays an attack beside a healthy mod, and judges it. It calls ready once all is set up.
func (a attack) stage(dir string, ready func() stopwatch) (outcome, escape error) {
	folder := filepath.Join(dir, "hostile")
	must.Do(put(folder, "mod.toml", manifest("hostile")))
	must.Do(put(folder, entryName, string(a.mod())))
	if a.tamper != nil {
		must.Do(a.tamper(folder))
	}

	game := newArena(a)
	neighbour := game
	if a.apart {
		neighbour = newArena(a)
	}
	stopNeighbour := keepCalling(neighbour.add("healthy", healthy()))

	outcome = a.run(ready(), game, folder)
	return outcome, errors.Join(a.judge(outcome), stopNeighbour(), game.close())
}

// run returns the refusal or the error that the mod got.
func (a attack) run(w stopwatch, game *arena, folder string) error {
	load := a.load
	if load == nil {
		load = (*host).LoadFolder
	}
	w.loading()
	pkg, err := load(game.host, folder)
	if err != nil {
		return err
	}
	w.running()
	switch m, err := game.start(pkg); {
	case err != nil:
		return err
	case a.play != nil:
		return a.play(context.Background(), game, m)
	case m.HasRun():
		return m.CallRun(context.Background())
	}
	return nil
}

// maxMessage is far more than any error needs, a panic's stack included.
const maxMessage = 64 << 10

func (a attack) judge(outcome error) error {
	// An error may wrap another mod's, so only its own kind or cause counts.
	got := outcome
	switch e := outcome.(type) { //nolint:errorlint // as above
	case *runtime.Refusal:
		got = e.Kind
	case *runtime.ModError:
		got = e.Cause
		if err := checkPrintable(e.Backtrace.String()); err != nil {
			return err
		}
	}
	message := fmt.Sprint(outcome)
	if !errors.Is(got, a.want) || !strings.Contains(message, a.saying) {
		return fmt.Errorf("got %.500q, not %s saying %q", message, fmt.Sprint(a.want), a.saying)
	}
	return checkPrintable(message)
}

func checkPrintable(s string) error {
	obeyed := func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r)
	}
	if len(s) > maxMessage || strings.ContainsFunc(s, obeyed) {
		return fmt.Errorf("had the game print %d bytes: %.200q", len(s), s)
	}
	return nil
}

// keepCalling calls the healthy mod on another goroutine, until stop is called
// and once more. stop returns an error if any call failed or gave the wrong count.
func keepCalling(m *mod) (stop func() error) {
	var calls uint64
	call := func() error {
		n, err := m.CallRoll(context.Background())
		if errors.Is(err, runtime.ErrBusy) { // with an event
			return nil
		}
		if calls++; err != nil || n != calls {
			return fmt.Errorf("harmed the healthy mod, whose call %d gave %d and error %w", calls, n, err)
		}
		return nil
	}
	done, harm := make(chan struct{}), make(chan error)
	go func() {
		for {
			select {
			case <-done:
				harm <- call()
				return
			case <-time.After(5 * time.Millisecond):
				if err := call(); err != nil {
					harm <- err
					return
				}
			}
		}
	}()
	return func() error {
		close(done)
		return <-harm
	}
}

// put writes a file, and the folders that lead to it.
func put(folder, name, contents string) error {
	path := filepath.Join(folder, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(contents), 0o666)
}
