// Package profile counts a mod's fuel by function, for `go tool pprof`.
//
// Nothing is sampled, so a profile is the same on every run, and its total is the
// fuel that the mod used.
//
// In a game, make the host with [runtime.WithProfiling], and call [Start] and later [Profile.Write].
// Without one:
//
//	pfxgen run mods/counter --invoke 'bump(1)' --profile fuel.pprof
//	pfxgen replay match.jsonl mods/rammer --profile fuel.pprof
//	go tool pprof -top fuel.pprof
//
// With -sample_index=calls, pprof counts calls instead. Names come from DWARF or the name section,
// so a stripped mod shows numbers. An inlined function counts for its caller, and so do frames
// deeper than 128 and chains of calls past the first 131,072.
package profile

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	pprof "github.com/google/pprof/profile"

	"github.com/pfx-mod/pfx/internal/backtrace"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

// Boundary names what a mod pays for outside all its functions: the strings and
// lists in its results. An import's price goes to the function that called it.
const Boundary = "[boundary]"

// A Profile is the fuel that one mod has used, by the chain of calls that used it.
type Profile struct{ tree tree }

// Start begins to count m's fuel. Its host must have been made with
// [runtime.WithProfiling]. Call it between calls, or, to count the start too, while
// making the game's state for the mod.
func Start(m *runtime.Mod) (*Profile, error) {
	if !inner.Of(m).Program().Code().Traces() {
		return nil, errors.New("a profile needs a host that was made with runtime.WithProfiling")
	}
	p := &Profile{tree{mod: m, nodes: make([]node, 1), children: map[edge]int{}}}
	if err := inner.Of(m).Watch(&p.tree, false); err != nil {
		return nil, err
	}
	return p, nil
}

// Stop ends the counting, between calls.
func (p *Profile) Stop() error { return inner.Of(p.tree.mod).Unwatch(&p.tree) }

// Write writes what has been counted so far, in pprof's format. The mod must not be
// in a call.
func (p *Profile) Write(w io.Writer) error {
	out := &pprof.Profile{
		SampleType: []*pprof.ValueType{{Type: "calls", Unit: "count"}, {Type: "fuel", Unit: "count"}},
		Mapping:    []*pprof.Mapping{{ID: 1, File: p.tree.mod.ID(), HasFunctions: true}},
	}
	locations := p.locate(out)
	nodes := p.tree.nodes
	for i, n := range nodes {
		stack := []*pprof.Location{locations[n.function]}
		for at := n.parent; at != root; at = nodes[at].parent {
			stack = append(stack, locations[nodes[at].function])
		}
		if i != root || n.fuel > 0 {
			out.Sample = append(out.Sample, &pprof.Sample{Location: stack, Value: []int64{n.calls, n.fuel}})
		}
	}
	return out.Write(w)
}

// locate adds a location to out for each function that was called, and for the root.
func (p *Profile) locate(out *pprof.Profile) map[function]*pprof.Location {
	locations, imported := map[function]*pprof.Location{}, map[*wasm.Module]uint32{}
	places, named := map[*wasm.Module][]backtrace.Place{}, map[*wasm.Module][]*pprof.Function{}
	for _, n := range p.tree.nodes {
		if locations[n.function] != nil {
			continue
		}
		f := &pprof.Function{ID: uint64(len(out.Function) + 1), Name: Boundary}
		locations[n.function] = &pprof.Location{ID: f.ID, Mapping: out.Mapping[0], Line: []pprof.Line{{Function: f}}}
		out.Function, out.Location = append(out.Function, f), append(out.Location, locations[n.function])
		if s := n.script; s.File != "" {
			// pprof merges functions by name, and a script's need not differ.
			f.Name, f.Filename, f.StartLine = text.Safe(fmt.Sprintf("%s %s:%d", s.Name, s.File, s.First)), text.Safe(s.File), int64(s.First)
		}
		if m := n.module; m != nil {
			f.Name = fmt.Sprintf("function %d of core instance %d", n.index, n.unit)
			if _, ok := imported[m]; !ok {
				imported[m] = m.Spaces().Imported(wasm.KindFunc)
			}
			offset := m.Funcs[n.index-imported[m]].Offset
			places[m], named[m] = append(places[m], backtrace.Place{Func: n.index, Offset: offset}), append(named[m], f)
		}
	}
	const longest = 300
	for m, functions := range named {
		for i, calls := range backtrace.Resolve(m, places[m]) {
			f, outermost := functions[i], calls[len(calls)-1]
			f.Name = cmp.Or(text.Safe(text.Cut(outermost.Name, longest)), f.Name)
			f.Filename, f.StartLine = text.Safe(text.Cut(outermost.File, longest)), int64(outermost.Line)
		}
	}
	return locations
}
