package engine_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/testing/wast"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// TestCorpusCore runs each script of the core specification as one graph, whose
// units start as the script comes to them.
func TestCorpusCore(t *testing.T) {
	wast.Each(t, testenv.Corpus(t, "core"), func(t *testing.T, commands []wast.Command) {
		s := newScript()
		for _, c := range commands {
			if err := s.add(t, c); err != nil {
				t.Errorf("line %d: %v", c.Line, err)
			}
		}
		eachMode(t, func(t *testing.T, m mode) {
			limits := engine.Limits{MemoryBytes: 1 << 32, TableElements: 1 << 20, StackBytes: 512 << 10, Depth: math.MaxUint32}
			sandbox := m.sandbox(t, &s.graph, s.entries, limits, &testHost{})
			for _, step := range s.steps {
				sandbox.SetFuel(1 << 50)
				if err := step.run(sandbox); err != nil {
					t.Errorf("line %d: %v", step.line, err)
				}
			}
		})
	})
}

// A script is a graph, and what to do with a sandbox of it.
type script struct {
	graph   wasm.Graph
	entries []wasm.Extern
	steps   []step
	// named and registered hold instances. The latest has no name.
	named, registered map[string]instance
}

type step struct {
	line int
	run  func(*engine.Sandbox) error
}

// An instance is a unit's exports. It is nil if the module uses a feature that is off.
type instance map[string]wasm.Extern

func newScript() *script {
	s := &script{named: map[string]instance{}, registered: map[string]instance{}}
	m := &wasm.Module{
		Tables:   []wasm.TableType{{Elem: wasm.FuncRef, Limits: wasm.Limits{Min: 10, Max: 20, HasMax: true}}},
		Memories: []wasm.Limits{{Min: 1, Max: 2, HasMax: true}},
		Exports:  []wasm.Export{{Name: "table", Kind: wasm.KindTable}, {Name: "memory", Kind: wasm.KindMemory}},
	}
	for i, init := range []*wasm.Code{code().I32Const(666), code().I64Const(666), code().F32Const(math.Float32bits(666.6)), code().F64Const(math.Float64bits(666.6))} {
		t := []wasm.ValType{i32, i64, f32, f64}[i]
		m.Globals = append(m.Globals, wasm.Global{Type: wasm.GlobalType{Type: t}, Init: init.End().Bytes()})
		m.Exports = append(m.Exports, wasm.Export{Name: "global_" + t.String(), Kind: wasm.KindGlobal, Index: uint32(i)})
	}
	spectest := s.start(0, wasm.Unit{Module: m}, "")
	for i, params := range []types{{}, {i32}, {i64}, {f32}, {f64}, {i32, f32}, {f64, f64}} {
		name := []string{"print"}
		for _, t := range params {
			name = append(name, t.String())
		}
		s.graph.Hosts = append(s.graph.Hosts, wasm.FuncType{Params: params})
		spectest[strings.Join(name, "_")] = wasm.Extern{Unit: wasm.Host, Index: uint32(i)}
	}
	s.registered["spectest"] = spectest
	return s
}

var errUnlinkable = errors.New("unknown import")

// link returns a unit for a binary, or the reason that a graph cannot have it.
func (s *script) link(t *testing.T, binary []byte) (wasm.Unit, error) {
	m, err := wasm.Decode(binary)
	if err != nil {
		return wasm.Unit{}, err
	}
	u := wasm.Unit{Module: m}
	for _, imp := range m.Imports {
		from, registered := s.registered[imp.Module]
		if registered && from == nil {
			return u, &wasm.FeatureError{Feature: "that of module " + imp.Module}
		}
		x, ok := from[imp.Name]
		if !ok {
			return u, errUnlinkable
		}
		u.Imports = append(u.Imports, x)
	}
	trial := wasm.Graph{Hosts: s.graph.Hosts, Units: []wasm.Unit{u}}
	if len(u.Imports) > 0 {
		trial.Units = slices.Concat(s.graph.Units, trial.Units)
	}
	_, err = meter.Rewrite(t.Context(), &trial, nil, meter.Options{})
	return u, err
}

// start adds a unit, and a step that starts it and expects the given failure, if any.
func (s *script) start(line int, u wasm.Unit, failure string) instance {
	index := len(s.graph.Units)
	s.graph.Units = append(s.graph.Units, u)
	s.steps = append(s.steps, step{line, func(sandbox *engine.Sandbox) error { return expectFailure(sandbox.Start(index), failure) }})
	exports, spaces := instance{}, u.Module.Spaces()
	for _, e := range u.Module.Exports {
		exports[e.Name] = wasm.Extern{Kind: e.Kind, Unit: index, Index: e.Index}
		if i, ok := spaces.Import(e.Kind, e.Index); ok {
			exports[e.Name] = u.Imports[i]
		}
	}
	return exports
}

func (s *script) add(t *testing.T, c wast.Command) error {
	var off *wasm.FeatureError
	switch c.Kind {
	case wast.Register:
		s.registered[c.As] = s.named[c.Name]
	case wast.Do, wast.AssertReturn, wast.AssertTrap, wast.AssertExhaustion:
		return s.act(c)
	case wast.AssertInvalid, wast.AssertMalformed:
		if _, err := wasm.Decode(c.Binary); err == nil {
			return fmt.Errorf("accepted, want %q", c.Text)
		}
	case wast.Module, wast.AssertUninstantiable, wast.AssertUnlinkable:
		var exports instance
		switch u, err := s.link(t, c.Binary); {
		case err == nil:
			exports = s.start(c.Line, u, c.Text)
		case errors.As(err, &off):
			t.Logf("line %d: %v", c.Line, err)
		case c.Kind != wast.AssertUnlinkable:
			return err
		default:
			return expectFailure(err, c.Text)
		}
		if c.Kind == wast.Module {
			s.named[""], s.named[c.Name] = exports, exports
		}
	default:
		return fmt.Errorf("unknown command %s", c.Kind)
	}
	return nil
}

// entry returns a function that calls a function or reads a global, and its type.
func (s *script) entry(line int, x wasm.Extern) (wasm.Extern, wasm.FuncType) {
	var t wasm.ExternType
	if x.Unit == wasm.Host {
		t.Func = s.graph.Hosts[x.Index]
	} else if t = s.graph.Units[x.Unit].Module.Spaces().Type(x.Kind, x.Index); x.Kind == wasm.KindFunc {
		return x, t.Func
	}
	body, index := code(), uint32(0)
	if x.Kind == wasm.KindGlobal {
		t.Func.Results = types{t.Global.Type}
		body.GlobalGet(0)
	} else {
		for i := range t.Func.Params {
			body.LocalGet(uint32(i))
		}
		body.Call(0)
		index++
	}
	s.start(line, wasm.Unit{Imports: []wasm.Extern{x}, Module: &wasm.Module{
		Types:   []wasm.FuncType{t.Func},
		Imports: []wasm.Import{{Desc: wasm.Desc{Kind: x.Kind, Global: t.Global}}},
		Funcs:   []wasm.Func{{Code: body.End().Bytes()}},
	}}, "")
	return wasm.Extern{Unit: len(s.graph.Units) - 1, Index: index}, t.Func
}

func (s *script) act(c wast.Command) error {
	exports := s.named[c.Action.Module]
	if exports == nil {
		return nil
	}
	x, ok := exports[c.Action.Field]
	if !ok {
		return fmt.Errorf("no export %q", c.Action.Field)
	}
	x, t := s.entry(c.Line, x)
	entry := len(s.entries)
	s.entries = append(s.entries, x)
	args, want := patterns(c.Action.Args), patterns(c.Expected)
	s.steps = append(s.steps, step{c.Line, func(sandbox *engine.Sandbox) error {
		stack := make([]uint64, max(len(args), 2*len(t.Results)))
		for i, p := range args {
			stack[i] = p.bits
		}
		if err := sandbox.Func(entry).Call(stack); err != nil || c.Kind != wast.AssertReturn {
			return expectFailure(err, c.Text)
		}
		for i, p := range want {
			if stack[i]&^p.free != p.bits && (!p.notNull || stack[i] == 0) {
				return fmt.Errorf("%s: slot %d is %#x, want %#x", c.Action.Field, i, stack[i], p.bits)
			}
		}
		return nil
	}})
	return nil
}

func expectFailure(err error, text string) error {
	switch {
	case text == "":
		return err
	case err == nil:
		return fmt.Errorf("succeeded, want %q", text)
	case strings.HasPrefix(text, "undefined element"):
		text = "out of bounds table access"
	case strings.HasPrefix(text, "uninitialized element"):
		text = "null element"
	case text == "call stack exhausted":
		text = "stack limit reached"
	}
	if !strings.Contains(err.Error(), text) {
		return fmt.Errorf("want %q, got: %w", text, err)
	}
	return nil
}

// A pattern is what a slot must hold, but for its free bits.
type pattern struct {
	bits, free uint64
	notNull    bool
}

func patterns(values []wast.Value) (slots []pattern) {
	for _, v := range values {
		var lanes []string
		if v.Type == "v128" {
			_ = json.Unmarshal(v.Raw, &lanes) // a mistake here or below fails the comparison
			width := 128 / len(lanes)
			slots = append(slots, pattern{}, pattern{})
			for i, text := range lanes {
				p, slot := lanePattern(text, width), &slots[len(slots)-2+i*width/64]
				slot.bits |= p.bits << (i * width % 64)
				slot.free |= p.free << (i * width % 64)
			}
			continue
		}
		var text string
		_ = json.Unmarshal(v.Raw, &text)
		switch {
		case text == "null":
			slots = append(slots, pattern{})
		case text == "":
			slots = append(slots, pattern{bits: 1, notNull: true})
		case v.Type == "externref":
			slots = append(slots, pattern{bits: lanePattern(text, 64).bits + 1})
		default:
			width, _ := strconv.Atoi(v.Type[1:])
			slots = append(slots, lanePattern(text, width))
		}
	}
	return slots
}

// lanePattern is stricter than the specification, which lets arithmetic give any quiet
// NaN. Only the sign is left free, for the scripts that negate one.
func lanePattern(text string, width int) pattern {
	switch {
	case strings.HasPrefix(text, "nan:") && width == 32:
		return pattern{bits: nan32, free: 1 << 31}
	case strings.HasPrefix(text, "nan:"):
		return pattern{bits: nan64, free: 1 << 63}
	}
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		signed, _ := strconv.ParseInt(text, 10, 64)
		n = uint64(signed)
	}
	return pattern{bits: n & (1<<width - 1)}
}
