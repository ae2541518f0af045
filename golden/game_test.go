package golden

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/pfx-mod/pfx/golden/internal/play"
	"github.com/pfx-mod/pfx/golden/internal/play/game"
	"github.com/pfx-mod/pfx/internal/disk"
	"github.com/pfx-mod/pfx/runtime"
)

//go:embed testdata/play.wasm
var playWasm []byte

//go:embed testdata
var embedded embed.FS

// here returns this folder: as blessing has left it, or in a browser as it was built.
func here() fs.FS {
	if disk.Exists() {
		return os.DirFS(".")
	}
	return embedded
}

// A state is the game's state for one mod.
type state struct {
	mod *runtime.Mod
	rng *rand.PCG
}

type mod = play.Mod[*state]

func newState(m *runtime.Mod) *state { return &state{m, rand.NewPCG(1, 2)} }

func (s *state) Seed(context.Context) (uint64, error) { return s.rng.Uint64(), nil }

func (*state) Samples(context.Context) ([]float64, error) {
	zero := 0.0 // the sign of zero/zero depends on the CPU
	return []float64{math.NaN(), zero / zero, math.Inf(-1), 1.5}, nil
}

func (*state) Double(_ context.Context, text string) (string, error) { return text + text, nil }

func (s *state) Work(_ context.Context, fuel uint32) error { return s.mod.Charge(uint64(fuel)) }

// limits returns the defaults, with the log on.
func limits() runtime.Limits {
	l := runtime.DefaultLimits()
	l.Log = runtime.LogLimits{LinesPerTick: 2, LineBytes: 16}
	return l
}

func newHost(t *testing.T, l runtime.Limits, options ...runtime.Option) *runtime.Host[*state] {
	t.Helper()
	host, err := runtime.NewHost[*state](play.API, l, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := host.Close(); err != nil {
			t.Error(err)
		}
	})
	game.AddToLinker(host.Linker(), func(s *state) game.Host { return s })
	return host
}

func manifest(id string) []byte {
	return fmt.Appendf(nil, "id = %q\nversion = \"1.0.0\"\napi = \"0.1.0\"\nentry = \"play.wasm\"\n", id)
}

func load(t *testing.T, host *runtime.Host[*state], id string) *runtime.Package {
	t.Helper()
	pkg, err := host.Load(manifest(id), playWasm)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

func start(t *testing.T, host *runtime.Host[*state], pkg *runtime.Package) *mod {
	t.Helper()
	m, err := play.Start(t.Context(), host, pkg, newState)
	if err != nil {
		t.Fatal(err)
	}
	return m
}
