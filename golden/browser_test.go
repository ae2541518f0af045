//go:build browser

package golden

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/testing/browser"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/text"
)

// A venue is somewhere that a js/wasm build runs.
type venue struct {
	in            browser.Name
	stock, strict bool
	// skip matches the subtests that are not run there.
	skip string
}

func (v venue) String() string {
	name := string(v.in)
	if v.stock {
		name += " without pfx.js"
	}
	if v.strict {
		name += " under a strict policy"
	}
	return name
}

// build builds the tests of the package in dir, or else its program.
func build(t *testing.T, dir string, verb ...string) browser.Program {
	p := browser.Program{Wasm: filepath.Join(t.TempDir(), "main.wasm"), Dir: dir, Env: []string{"TMPDIR=" + t.TempDir()}}
	if err := browser.Go(t.Context(), dir, append(verb, "-o", p.Wasm)...); err != nil {
		t.Fatal(err)
	}
	return p
}

// routine matches the lines of a verbose run that say nothing of a failure.
var routine = regexp.MustCompile(`(?m)^(\s*--- (PASS|SKIP)|.*: (load \d+ ms|slow, or)|handover: ).*\n`)

// untilDeadline returns a context that ends in time to close a browser, and to say how far it got.
func untilDeadline(t *testing.T) context.Context {
	deadline, bounded := t.Deadline()
	if !bounded {
		deadline = time.Now().Add(time.Hour)
	}
	ctx, cancel := context.WithDeadline(t.Context(), deadline.Add(-30*time.Second))
	t.Cleanup(cancel)
	return ctx
}

func (v venue) run(t *testing.T, p browser.Program, args ...string) string {
	var out strings.Builder
	p.Args, p.Stock, p.Strict = args, v.stock, v.strict
	if err := p.Run(untilDeadline(t), v.in, &out); err != nil {
		t.Fatalf("%v\n%s", err, routine.ReplaceAllString(out.String(), ""))
	}
	return out.String()
}

// test runs the named tests, each of which must pass.
func (v venue) test(t *testing.T, p browser.Program, names ...string) string {
	out := v.run(t, p, "-test.v", "-test.run=^("+strings.Join(names, "|")+")$", "-test.skip="+v.skip)
	for _, name := range names {
		if !strings.Contains(out, "--- PASS: "+name+" ") {
			t.Fatalf("%s did not pass:\n%s", name, text.Cut(out, 10_000))
		}
	}
	return out
}

func inEach(t *testing.T, venues []venue, test func(*testing.T, venue)) {
	t.Parallel()
	for _, v := range venues {
		t.Run(v.String(), func(t *testing.T) {
			t.Parallel()
			test(t, v)
		})
	}
}

var (
	node, chromium, firefox = venue{in: browser.Node}, venue{in: browser.Chromium}, venue{in: browser.Firefox}
	// pfx.js changes only how a call crosses, so little is run both with it and without.
	stockNode = venue{in: browser.Node, stock: true}
)

// Each run also takes over a game from this process, and hands it back.
func TestBrowserGoldens(t *testing.T) {
	p := build(t, ".", "test", "-c")
	straight := openWebGame(t, nil)
	straight.play(3)
	p.Stdin = string(must.Get(json.Marshal(straight.handOver())))
	straight.play(5)
	want := straight.play(5)

	venues := []venue{node, chromium, {in: browser.Firefox, stock: true}, {in: browser.Chromium, stock: true, strict: true}}
	inEach(t, venues, func(t *testing.T, v venue) {
		names := []string{"TestDeterminism", "TestLuaDeterminism", "TestTheRulesMatchTheirVersion", "TestTheSampleSnapshotRestores", "TestPeer"}
		if v.strict { // where every setup is interpreted
			v.skip = "Determinism/interpreter|Determinism/hooked|Determinism/yielding"
		} else {
			v.skip = "Determinism/interpreter"
			names = append(names, "TestAnEditorWithoutADisk", "TestChoicesWithoutADisk", "TestFilesWithoutADisk", "TestFoldersWithoutADisk")
		}
		if v.in == browser.Node {
			names = append(names, "TestChoicesOnADisk")
		}
		out := v.test(t, p, names...)
		_, line, _ := strings.Cut(out, "handover: ")
		var back handover
		must.Do(json.NewDecoder(strings.NewReader(line)).Decode(&back))
		if diff := cmp.Diff(want, takeOver(t, back).play(5)); diff != "" {
			t.Errorf("the game that went there and back (+) differs from the one that stayed (-):\n%s", diff)
		}
	})
}

func TestBrowserEscapeGate(t *testing.T) {
	p := build(t, "escape", "test", "-c")
	inEach(t, []venue{node}, func(t *testing.T, v venue) { v.test(t, p, "TestEscape") })
}

func TestBrowserEngine(t *testing.T) {
	p := build(t, "../internal/engine", "test", "-c")
	inEach(t, []venue{node, stockNode, chromium, firefox}, func(t *testing.T, v venue) {
		names := []string{
			"TestImportsUseGoFreely", "TestImportsReturnInTurn", "TestManyGoroutinesCall", "TestTheBrowsersStackEndsOnlyTheCall",
			"TestALargeModuleLetsThePageRun", "TestALargeModuleLoadsWhileThePageWaits", "TestARefusedModuleIsInterpreted",
			"TestRemoteMemoryIsCoherent", "TestALongCallLetsOtherGoroutinesRun", "TestClosedMemoriesMakeRoom", "TestTraps",
		}
		if v == node {
			names = append(names, "TestDifferential")
			wantGoexitToEnd(t, p)
		}
		v.test(t, p, names...)
	})
}

func wantGoexitToEnd(t *testing.T, p browser.Program) {
	var out strings.Builder
	p.Args, p.Env = []string{"-test.run=^TestAnImportEndsItsGoroutine$"}, []string{"PFX_GOEXIT=1"}
	if err := p.Run(untilDeadline(t), browser.Node, &out); err == nil || !strings.Contains(out.String(), "panic: pfx: an import called runtime.Goexit") {
		t.Errorf("Goexit in an import gave %v:\n%s", err, &out)
	}
}

func TestBrowserBatches(t *testing.T) {
	p := build(t, "../runtime", "test", "-c")
	inEach(t, []venue{node}, func(t *testing.T, v venue) {
		v.test(t, p, "TestBatchStaysInWebAssembly", "TestStopInABatch", "TestTableGrowsUnderItsMods", "TestFastPathAgreesWithPlainPathAndReplay")
	})
}

func TestBrowserSchemas(t *testing.T) {
	p := build(t, "../runtime/compute", "test", "-c")
	inEach(t, []venue{node}, func(t *testing.T, v venue) { v.test(t, p, "TestSchemasRecurseDeeply", "TestSchemasRepeatWidely") })
}

func TestBrowserExample(t *testing.T) {
	p := build(t, "../examples/game", "build")
	_, want, _ := strings.Cut(string(must.Get(os.ReadFile("../examples/game/testdata/600-ticks.txt"))), "\nscores")
	inEach(t, []venue{stockNode, {in: browser.Chromium, stock: true}, firefox}, func(t *testing.T, v venue) {
		if out := v.run(t, p); want == "" || !strings.HasSuffix(out, want) {
			t.Errorf("got %s, want it to end with %s", out, want)
		}
	})
}
