package live_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/play"
	"github.com/pfx-mod/pfx/internal/testing/play/keeper"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/live"
	"github.com/pfx-mod/pfx/runtime/record"
	"github.com/pfx-mod/pfx/runtime/replay"
)

func TestLoadModule(t *testing.T) {
	for name, module := range map[string][]byte{"a core module from cargo": brain(0), "a component": play.Counter} {
		t.Run(name, func(t *testing.T) {
			host, buffer := newHost(t), slices.Clone(module)
			pkg := must.Get(live.LoadModule(t.Context(), host, "brain", buffer))
			clear(buffer)
			wantEqual(t, "the API", pkg.Manifest().API, play.API.Version)
			header := binary.LittleEndian.AppendUint64([]byte("pfx-mod 1\x00\x00\x00\x00\x00\x00\x00\x00\x00"), uint64(len(module)))
			wantEqual(t, "the fingerprint", pkg.Fingerprint(), sha256.Sum256(append(header, module...)))

			m := must.Get(play.Start(t.Context(), host, pkg, newDice))
			wantEqual(t, "the id", m.ID(), "brain")
			wantEqual(t, "the roll", must.Get(m.CallRoll(t.Context())), 1)
			wantEqual(t, "the log", m.TakeLog(), []string{"rolled 1"})
		})
	}
}

func TestModuleThatPrintsLoadsWithTheLogOff(t *testing.T) {
	host := newHost(t, func(l *runtime.Limits) { l.Log = runtime.LogLimits{} })
	m := must.Get(play.Start(t.Context(), host, must.Get(live.LoadModule(t.Context(), host, "brain", brain(0))), newDice))
	must.Get(m.CallRoll(t.Context()))
	wantEqual(t, "the log", m.TakeLog(), nil)
}

func TestLoadModuleRefuses(t *testing.T) {
	host := newHost(t, func(l *runtime.Limits) { l.ComponentBytes = 100_000 })
	for _, c := range []struct {
		id     string
		module []byte
		kind   runtime.RefusalKind
		words  string
	}{
		{"bare", keeper.Module, runtime.RefusedCoreModule, "does not carry its component type"},
		{"half", brain(0)[:5000], runtime.RefusedInvalid, "cut off"},
		{"empty", nil, runtime.RefusedInvalid, "empty"},
		{"text", []byte("(module)"), runtime.RefusedInvalid, ".wat"},
		{"huge", make([]byte, 100_001), runtime.RefusedTooLarge, "100000 bytes"},
		{"Brain", step(1), runtime.RefusedLayout, "an id must be"},
	} {
		_, err := live.LoadModule(t.Context(), host, c.id, c.module)
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.words) || !strings.Contains(err.Error(), c.id) {
			t.Errorf("%s: got %v, want a refusal of kind %s that says %q", c.id, err, c.kind, c.words)
		}
	}
}

func TestReadProject(t *testing.T) {
	r := &rig{tb: t, dir: t.TempDir()}
	if _, err := live.ReadProject(r.dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with no file: %v", err)
	}
	wantEqual(t, "the sample", must.Get(live.ReadProject("testdata")), []live.File{
		{ID: "brain", Path: filepath.FromSlash("testdata/brain.wasm")},
		{ID: "rules", Path: filepath.FromSlash("testdata/target/release/rules.wasm")},
	})

	r.write("project.toml", []byte("\uFEFF[authoring.pfx]\r\nmodules = ['out\\a.wasm', '"+r.path("b.wasm")+"']\r\n"))
	wantEqual(t, "as saved on Windows", must.Get(live.ReadProject(r.dir)), []live.File{{ID: "a", Path: r.path("out/a.wasm")}, {ID: "b", Path: r.path("b.wasm")}})
	r.write("project.toml", []byte("name = 'no modules'"))
	wantEqual(t, "without the table", must.Get(live.ReadProject(r.dir)), nil)

	for line, words := range map[string]string{
		`modules = "a.wasm"`:                 "must be a list",
		`module = ["a.wasm"]`:                "did you mean `modules`",
		`modules = [""]`:                     "the path of a file",
		`modules = ["x/a.wasm", "y/a.wasm"]`: "the same id, `a`",
		`modules = [`:                        "line 2",
	} {
		r.write("project.toml", []byte("[authoring.pfx]\n"+line))
		if _, err := live.ReadProject(r.dir); err == nil || !strings.Contains(err.Error(), words) || !strings.Contains(err.Error(), "project.toml") {
			t.Errorf("%s: got %v, want an error that says %q", line, err, words)
		}
	}
}

func TestACoreModuleReplays(t *testing.T) {
	r := newRig(t).write("brain.wasm", brain(0)).open("brain.wasm")
	var tape bytes.Buffer
	recorder := must.Get(record.Start(r.mod("brain").Mod, &tape))
	must.Get(r.mod("brain").CallRoll(t.Context()))
	must.Do(recorder.Close())
	report := must.Get(replay.Run(t.Context(), &tape, r.path("brain.wasm"), replay.Options{}))
	if report.Rebuilt || report.Difference != nil || report.Calls != 1 {
		t.Errorf("got %+v", report)
	}
}
