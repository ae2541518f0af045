package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/play"
	"github.com/pfx-mod/pfx/internal/testing/play/game"
	"github.com/pfx-mod/pfx/runtime"
)

func manifest(id string) []byte { return manifestFor(id, "0.1.0") }

func manifestFor(id, api string) []byte {
	return fmt.Appendf(nil, "id = %q\nversion = \"1.0.0\"\napi = %q\nentry = \"%[1]s.wasm\"\n", id, api)
}

func newHost[T any](tb testing.TB, api runtime.API, limits runtime.Limits, options ...runtime.Option) *runtime.Host[T] {
	tb.Helper()
	host, err := runtime.NewHost[T](api, limits, options...)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := host.Close(); err != nil {
			tb.Error(err)
		}
	})
	return host
}

func fixture(tb testing.TB, name string) []byte {
	tb.Helper()
	return must.Get(os.ReadFile(filepath.Join("testdata", name+".wasm")))
}

func logging() runtime.Limits {
	limits := runtime.DefaultLimits()
	limits.Log = runtime.DefaultLogLimits()
	return limits
}

// A dice is the game's state for the play world.
type dice struct{ rolls uint64 }

func (d *dice) Seed(context.Context) (uint64, error) {
	d.rolls++
	return 100 + d.rolls, nil
}

func newDice(*runtime.Mod) *dice { return &dice{} }

func playHost(tb testing.TB, limits runtime.Limits) *runtime.Host[*dice] {
	tb.Helper()
	host := newHost[*dice](tb, play.API, limits)
	game.AddToLinker(host.Linker(), func(d *dice) game.Host { return d })
	return host
}

// wantStop checks that err stopped a mod for the cause.
func wantStop(tb testing.TB, err error, cause runtime.Cause) {
	tb.Helper()
	_ = stopOf(tb, err, cause)
}

// stopOf is wantStop for a test that looks closer.
func stopOf(tb testing.TB, err error, cause runtime.Cause) *runtime.ModError {
	tb.Helper()
	stop, ok := errors.AsType[*runtime.ModError](err)
	if !ok || stop.Cause != cause || !errors.Is(err, cause) {
		tb.Fatalf("got %v, want a stop for %s", err, cause)
	}
	return stop
}

// wantRefusal checks that err is a refusal of the kind, which says all the words.
func wantRefusal(tb testing.TB, err error, kind runtime.RefusalKind, words ...string) {
	tb.Helper()
	if r, ok := errors.AsType[*runtime.Refusal](err); !ok || r.Kind != kind || !errors.Is(err, kind) {
		tb.Fatalf("got %v, want a refusal of kind %s", err, kind)
	}
	wantWords(tb, err, words...)
}

func wantWords(tb testing.TB, err error, words ...string) {
	tb.Helper()
	for _, w := range words {
		if err == nil || !strings.Contains(err.Error(), w) {
			tb.Errorf("got %v, want an error that says %q", err, w)
		}
	}
}

func wantEqual[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
