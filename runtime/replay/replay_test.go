package replay_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/internal/testing/frozenmod"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/play"
	"github.com/pfx-mod/pfx/internal/testing/play/game"
	"github.com/pfx-mod/pfx/internal/testing/play/keeper"
	"github.com/pfx-mod/pfx/internal/testing/witgen"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/record"
	"github.com/pfx-mod/pfx/runtime/replay"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

const folder = "../../internal/testing/frozenmod/abacus"

var check = frozenmod.Check

func equal[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func says(tb testing.TB, got, words string) {
	tb.Helper()
	if !strings.Contains(got, words) {
		tb.Errorf("got %q, want it to say %q", got, words)
	}
}

// A session is a mod that is recorded from its start.
type session struct {
	*frozenmod.Mod
	game     *frozenmod.Game
	recorder *record.Recorder
	tape     bytes.Buffer
}

func newSession(t *testing.T, limits runtime.Limits) *session {
	s := &session{game: frozenmod.New(t, limits)}
	s.Mod = s.game.Run(s.game.Package("abacus"), func(m *frozenmod.Mod) { s.recorder = must.Get(record.Start(m.Mod, &s.tape)) })
	return s
}

func run(t *testing.T, tape []byte, mod string) *replay.Report {
	t.Helper()
	return must.Get(replay.Run(t.Context(), bytes.NewReader(tape), mod, replay.Options{}))
}

func TestAReplayEndsInTheSameFault(t *testing.T) {
	draw := func(f func(*session, context.Context) error) func(*session) {
		return func(s *session) {
			s.Draw = func(ctx context.Context, _ uint64) (uint64, error) { return 1, f(s, ctx) }
			_, _ = s.Try("step", 1)
		}
	}
	for name, c := range map[string]struct {
		cause runtime.Cause
		fail  func(*session)
	}{
		"a trap":            {runtime.CauseTrap, func(s *session) { _, _ = s.Try("divide", 0) }},
		"the banked fuel":   {runtime.CauseFuel, func(s *session) { s.Do("spin", 15_000); s.Tick(); _, _ = s.Try("spin", 6_000) }},
		"a stale handle":    {runtime.CauseError, func(s *session) { jar := s.Pot(1); s.Break(jar); _, _ = s.Peek(jar) }},
		"another's handle":  {runtime.CauseError, func(s *session) { _, _ = s.Peek(s.game.Run(s.Package()).Exercise()) }},
		"an import's error": {runtime.CauseError, draw(func(*session, context.Context) error { return errors.New("no") })},
		"an import's panic": {runtime.CauseError, draw(func(s *session, _ context.Context) error { panic(s.Charge(1 << 30)) })},
		"a charge":          {runtime.CauseFuel, draw(func(s *session, _ context.Context) error { return s.Charge(1 << 30) })},
		"another mod's work": {runtime.CauseFuel, draw(func(s *session, ctx context.Context) error {
			_, err := s.game.Run(s.Package()).Call(ctx, "spin", abi.UintValue(schema.U32, 19_990))
			return err
		})},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, frozenmod.Limits())
			s.Exercise()
			c.fail(s)
			check(t, s.recorder.Close())
			want, _ := errors.AsType[*runtime.ModError](s.Err())
			r := run(t, s.tape.Bytes(), folder)
			if want == nil || r.Fault == nil || r.Difference != nil || r.Rebuilt || r.CutOff {
				t.Fatalf("the game saw %v, and the replay:\n%v", want, r)
			}
			equal(t, "the causes", []runtime.Cause{want.Cause, r.Fault.Cause}, []runtime.Cause{c.cause, c.cause})
			equal(t, "the fuel", r.Fault.Fuel, want.Fuel)
			equal(t, "the backtrace", r.Fault.Backtrace, want.Backtrace)
		})
	}
}

func TestRecordingChangesNothing(t *testing.T) {
	s := newSession(t, frozenmod.Limits())
	plain := s.game.Run(s.Package())
	for _, m := range []*frozenmod.Mod{s.Mod, plain} {
		// The game's own hook is set later, and changes what crosses both ways.
		check(t, m.SetHook(func(x abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
			if x.Func.Name == "step" || x.Func.Name == "draw" {
				args = abi.RecordValue(args.Type(), abi.UintValue(schema.U32, args.Index(0).Uint()+5))
			}
			return next(args)
		}))
		m.Exercise()
		m.Say("two")
		m.Say("too many")
		m.Tick()
		m.Say("next tick")
	}
	hash := must.Get(snapshot.Hash(plain.Mod))
	equal(t, "the recorded mod's hash", must.Get(snapshot.Hash(s.Mod.Mod)), hash)

	var lines []string
	var last uint64
	r := must.Get(replay.Run(t.Context(), &s.tape, folder, replay.Options{After: func(m *runtime.Mod) {
		lines, last = append(lines, m.TakeLog()...), m.FuelUsed()
	}}))

	says(t, r.String(), "does all that was recorded")
	equal(t, "the log", lines, plain.TakeLog())
	equal(t, "the last call's fuel", last, plain.FuelUsed())
}

func TestMidGameWithRewindsAndRestarts(t *testing.T) {
	g := frozenmod.New(t, frozenmod.Limits())
	m := g.Run(g.Package("abacus"))
	jar := m.Exercise()
	var s snapshot.Snapshot
	check(t, s.Take(m.Mod))
	_, _ = m.Try("divide", 0)
	var tape bytes.Buffer
	recorder := must.Get(record.Start(m.Mod, &tape))
	check(t, s.Restore(m.Mod))
	_, _ = m.Try("unwrap", 0)
	check(t, s.Restore(m.Mod))
	must.Get(m.Peek(jar))
	check(t, m.Swap(t.Context(), m.Package()))
	m.Do("unwrap", 0)
	check(t, recorder.Close())
	m.Do("step", 1)

	r := run(t, tape.Bytes(), folder)
	equal(t, "the report", *r, replay.Report{Calls: 3, Fuel: r.Fuel})
	_, err := replay.Run(t.Context(), &tape, folder+"/abacus.wasm", replay.Options{})
	says(t, err.Error(), "fits only the very package")
}

func TestASwapOrAFullDiskEndsTheRecording(t *testing.T) {
	s := newSession(t, frozenmod.Limits())
	s.Do("step", 1)
	check(t, s.Swap(t.Context(), must.Get(s.game.Load(append(slices.Clone(frozenmod.Manifest), '\n'), frozenmod.Component))))
	s.Do("step", 1)
	says(t, s.recorder.Close().Error(), "it was swapped")
	equal(t, "the calls", run(t, s.tape.Bytes(), folder).Calls, 1)

	file := must.Get(os.Create(filepath.Join(t.TempDir(), "tape")))
	recorder := must.Get(record.Start(s.Mod.Mod, file))
	check(t, file.Close())
	s.Do("step", 1)
	if err := recorder.Close(); !errors.Is(err, os.ErrClosed) {
		t.Errorf("got %v, want the writer's error", err)
	}
}

// rebuild returns the mod with other code for divide.
func rebuild(t *testing.T, replacement string) string {
	const old = "\x41\x3c\x20\x00\x10\x00\x6e" // 60 / draw(n)
	equal(t, "the places to patch", bytes.Count(frozenmod.Component, []byte(old)), 1)
	path := filepath.Join(t.TempDir(), "abacus.wasm")
	check(t, os.WriteFile(path, bytes.Replace(frozenmod.Component, []byte(old), []byte(replacement), 1), 0o666))
	return path
}

func TestARebuiltMod(t *testing.T) {
	s := newSession(t, frozenmod.Limits())
	s.Exercise()
	s.Do("divide", 2)
	_, _ = s.Try("divide", 0)

	r := run(t, s.tape.Bytes(), rebuild(t, "\x41\x3d\x20\x00\x10\x00\x6e"))
	if !r.Rebuilt || r.Fault == nil || r.Difference != nil || r.Fixed() {
		t.Errorf("61 / draw(n): %v", r)
	}
	r = run(t, s.tape.Bytes(), rebuild(t, "\x41\x3c\x41\x09\x10\x00\x6e"))
	says(t, r.String(), "call 14, `divide(2)` in tick 1, differs:\n  recorded: called `pfx-test:abacus/game@0.1.0#draw(2)`\n  replayed: called `pfx-test:abacus/game@0.1.0#draw(9)`")
	r = run(t, s.tape.Bytes(), rebuild(t, "\x41\x3c\x20\x00\x10\x00\x6a"))
	says(t, r.String(), "recorded: returned 4 after 105 fuel\n  replayed: returned 74 after 105 fuel")
	equal(t, "fixed by a wrong answer", r.Fixed(), false)
	r = run(t, s.tape.Bytes(), rebuild(t, "\x41\x04\x20\x00\x10\x00\x71")) // 4 & 14 is 60 / 14
	if says(t, r.String(), "recorded: stopped (trap)"); !r.Fixed() {
		t.Errorf("4 & draw(n): %v", r)
	}
}

func TestAnImportDoesNotHideAFault(t *testing.T) {
	s := newSession(t, frozenmod.Limits())
	_, _ = s.Try("divide", 0)
	const drawTwice = "\x20\x00\x10\x00\x10\x00"
	if r := run(t, s.tape.Bytes(), rebuild(t, drawTwice+"\x00")); r.Fixed() || r.Fault == nil {
		t.Errorf("with an unreachable after it: %v", r)
	}
	if r := run(t, s.tape.Bytes(), rebuild(t, drawTwice+"\x01")); !r.Fixed() {
		t.Errorf("with a nop after it: %v", r)
	}
}

func TestTheSameModMustUseTheSameFuel(t *testing.T) {
	s := newSession(t, frozenmod.Limits())
	s.Do("divide", 2)
	r := run(t, bytes.Replace(s.tape.Bytes(), []byte(`"fuel":105}`), []byte(`"fuel":106}`), 1), folder)
	says(t, r.String(), "recorded: returned 4 after 106 fuel\n  replayed: returned 4 after 105 fuel")
}

func TestAStopFromOutsideIsNotRepeated(t *testing.T) {
	s := newSession(t, frozenmod.Limits())
	s.Draw = func(context.Context, uint64) (uint64, error) { return 0, s.Close() }
	_, _ = s.Try("step", 1)
	r := run(t, s.tape.Bytes(), folder)
	if says(t, r.Interrupted, "the game closed it during the call"); r.Fault != nil || r.Difference != nil {
		t.Error(r)
	}
}

func TestAnOlderRecordingHasTheLargestStack(t *testing.T) {
	limits := frozenmod.Limits()
	limits.StackBytes = meter.MinFrameBytes // enough for the start, but not for a step
	s := newSession(t, limits)
	_, _ = s.Try("step", 1)
	rules := fmt.Appendf(nil, `"rules":%d,`, meter.RulesVersion)
	older := func(tape []byte) []byte { return bytes.Replace(tape, rules, nil, 1) }

	if r := run(t, s.tape.Bytes(), folder); r.Fault == nil || r.Fault.Cause != runtime.CauseStack || r.Difference != nil {
		t.Error(r)
	}
	r := run(t, older(s.tape.Bytes()), folder)
	if says(t, r.Interrupted, "overflowed its stack"); r.Fault != nil || r.Difference != nil {
		t.Error(r)
	}

	// Calls that fitted their limit under the older rules still finish.
	s = newSession(t, frozenmod.Limits())
	s.Exercise()
	tight := bytes.Replace(older(s.tape.Bytes()), []byte(`"StackBytes":524288`), []byte(`"StackBytes":272`), 1)
	for _, host := range [][]runtime.Option{nil, {runtime.WithInterpreter()}} {
		r := must.Get(replay.Run(t.Context(), bytes.NewReader(tight), folder, replay.Options{Host: host}))
		if r.Calls != 13 || r.Fault != nil || r.Difference != nil {
			t.Error(r)
		}
	}

	newer := bytes.Replace(s.tape.Bytes(), rules, []byte(`"rules":99,`), 1)
	_, err := replay.Run(t.Context(), bytes.NewReader(newer), folder, replay.Options{})
	says(t, fmt.Sprint(err), "version 99 of the rules")
}

func TestACutOrDamagedRecording(t *testing.T) {
	s := newSession(t, frozenmod.Limits())
	s.Exercise()
	tape := s.tape.Bytes()
	body, calls := bytes.IndexByte(tape, '\n')+1, 0
	for end := body; end < len(tape); end += 53 {
		r := run(t, tape[:end], folder)
		if r.Difference != nil || r.Fault != nil || r.Calls < calls || !r.CutOff && !bytes.ContainsAny(tape[end-1:end], "}\n") {
			t.Fatalf("cut at %d: %v", end, r)
		}
		calls = r.Calls
	}
	equal(t, "the calls before the last cut", calls, 13)
	says(t, run(t, slices.Concat([]byte("\uFEFF"), bytes.ReplaceAll(tape, []byte("\n"), []byte("\r\n"))), folder).String(), "calls replayed: 13")
	equal(t, "the report with blank lines", *run(t, bytes.ReplaceAll(tape, []byte("\n"), []byte("\n\n \n")), folder), *run(t, tape, folder))

	for words, change := range map[string][2]string{
		"not a recording":     {"pfx-recording", "diary"},
		"version 9":           {`"version":2`, `"version":9`},
		"damaged near line 2": {`{"event":"start"}`, `{"event":`},
		"out of place":        {`"start"`, `"end"`},
		"has no `shrink`":     {`"func":"grow"`, `"func":"shrink"`},
		"types of its API":    {`"kind":"u32"`, `"kind":"list","elem":1`},
		"too few":             {`"memory":"AgAAAA=="`, `"memory":"Ag=="`},
		"must be at least 1":  {`"Depth":1000`, `"Depth":0`},
	} {
		_, err := replay.Run(t.Context(), strings.NewReader(strings.Replace(string(tape), change[0], change[1], 1)), folder, replay.Options{})
		if err == nil {
			t.Fatalf("no error, want %q", words)
		}
		says(t, err.Error(), words)
	}
	// Digits are the numbers of types, lengths and fuel. None may make a replay panic.
	rng := rand.New(rand.NewPCG(3, 4))
	for tried := 0; tried < 60; {
		if at := rng.IntN(len(tape)); '0' <= tape[at] && tape[at] <= '9' {
			forged := slices.Clone(tape)
			forged[at] = byte('0' + rng.IntN(10))
			_, _ = replay.Run(t.Context(), bytes.NewReader(forged), folder, replay.Options{Host: []runtime.Option{runtime.WithInterpreter()}})
			tried++
		}
	}
}

func TestOverlappingListsAreRefused(t *testing.T) {
	// A list of two strings, each of which is the whole memory.
	_, err := canon.Unpack(schema.List(schema.String), []byte{8, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 24, 0, 0, 0, 0, 0, 0, 0, 24, 0, 0, 0}, nil)
	if err == nil || !strings.Contains(err.Error(), "overlap") {
		t.Errorf("got %v", err)
	}
}

func TestEveryTypeIsReplayed(t *testing.T) {
	const echo = "../../internal/testing/echo/testdata/echo"
	api := standin.OwnAPI(echo, runtime.DefaultLimits())
	g := must.Get(standin.New(api, runtime.DefaultLimits()))
	defer g.Close()
	m := must.Get(g.Start(t.Context(), must.Get(g.LoadPath(echo))))
	rng := rand.New(rand.NewPCG(5, 6))
	check(t, m.SetHook(func(x abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
		if x.Import && x.Func.Result != nil {
			return witgen.Value(rng, x.Func.Result), nil
		}
		return next(args)
	}))
	var tape bytes.Buffer
	must.Get(record.Start(m, &tape))
	values := schema.FindInterface(api.Exports, "pfx:echo/values@0.1.0")
	var fuel uint64
	for _, f := range values.Funcs {
		must.Get(m.Call(t.Context(), values.Qualify(f.Name), witgen.Value(rng, f.ParamsType()).Items()...))
		fuel += m.FuelUsed()
	}
	equal(t, "the report", *run(t, tape.Bytes(), echo), replay.Report{Calls: len(values.Funcs), Fuel: fuel})
}

type dice struct{}

func (dice) Seed(context.Context) (uint64, error) { return 4, nil }

func TestGeneratedBindingsAndAReload(t *testing.T) {
	host := must.Get(runtime.NewHost[dice](play.API, frozenmod.Limits()))
	defer host.Close()
	game.AddToLinker(host.Linker(), func(d dice) game.Host { return d })
	dir := filepath.Join(t.TempDir(), "abacus")
	check(t, os.CopyFS(dir, os.DirFS(folder)))
	check(t, os.WriteFile(filepath.Join(dir, "abacus.wasm"), keeper.Build{}.Component(), 0o666))
	var tape bytes.Buffer
	m := must.Get(play.Start(t.Context(), host, must.Get(host.LoadFolder(dir)), func(m *runtime.Mod) dice {
		must.Get(record.Start(m, &tape))
		return dice{}
	}))

	must.Get(m.CallBump(t.Context(), 5))
	must.Get(m.CallRoll(t.Context()))
	must.Get(m.Reload(t.Context(), m.Package()))
	equal(t, "the count", must.Get(m.CallBump(t.Context(), 1)), 6)
	r := run(t, tape.Bytes(), dir)
	equal(t, "the report, with save and restore", *r, replay.Report{Calls: 5, Fuel: r.Fuel})
}

func BenchmarkCall(b *testing.B) {
	for _, recorded := range []bool{false, true} {
		b.Run(fmt.Sprint("recorded=", recorded), func(b *testing.B) {
			limits := frozenmod.Limits()
			limits.Fuel = runtime.PerCall(1000)
			g := frozenmod.New(b, limits)
			m := g.Run(g.Package("abacus"))
			if recorded {
				must.Get(record.Start(m.Mod, io.Discard))
			}
			n := abi.UintValue(schema.U32, 1)
			for b.Loop() {
				if _, err := m.Call(b.Context(), "step", n); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// A whisper is an extension that serves the game's interface in the host's place.
type whisper struct{ game *schema.Interface }

func (whisper) Tables() []string { return []string{"sandbox"} }

func (w whisper) Admit(c *runtime.Candidate) error {
	c.API.Imports, c.Limits.MemoryBytes = append(c.API.Imports, w.game), 1<<17
	c.Linker.Dynamic(w.game.Func("draw"), func(context.Context, *runtime.Mod, []abi.Value) (abi.Value, error) {
		return abi.UintValue(schema.U32, 12), nil
	})
	return nil
}

func TestAnExtensionsImportsAndLimitsAreRecorded(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "abacus")
	check(t, os.CopyFS(dir, os.DirFS(folder)))
	check(t, os.WriteFile(filepath.Join(dir, "mod.toml"), append(slices.Clone(frozenmod.Manifest), "[sandbox]\n"...), 0o666))
	api := standin.OwnAPI(dir, frozenmod.Limits())
	extension := whisper{api.Imports[0]}
	api.Imports = nil
	g := must.Get(standin.New(api, frozenmod.Limits()))
	defer g.Close()
	g.Use(extension)
	var tape bytes.Buffer
	var m *runtime.Mod
	check(t, g.StartWith(t.Context(), must.Get(g.LoadPath(dir)), func(mod *runtime.Mod) { m = mod; must.Get(record.Start(m, &tape)) }))
	must.Get(m.Call(t.Context(), "divide", abi.UintValue(schema.U32, 0)))
	_, _ = m.Call(t.Context(), "grow", abi.UintValue(schema.U32, 2))
	if r := run(t, tape.Bytes(), dir); r.Calls != 2 || r.Difference != nil || r.Fault == nil || r.Fault.Cause != runtime.CauseMemory {
		t.Error(r)
	}
}
