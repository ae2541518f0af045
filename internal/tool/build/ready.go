package build

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/handler"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// The exports that WASI gives to a library, and to a program that runs once.
const (
	reactorStart = "_initialize"
	commandStart = "_start"
)

// findReady returns the .wasm at the top of the mod's folder that is its entry, or else
// the only one there, or "".
func (p *project) findReady(entry string) string {
	names, _ := fs.Glob(os.DirFS(p.dir), "[^.]*.wasm") // the pattern is well formed
	switch {
	case slices.Contains(names, entry):
		return filepath.Join(p.Source, entry)
	case len(names) == 1:
		return filepath.Join(p.Source, names[0])
	}
	return ""
}

// fromReady returns the component for a file that some other tool has made.
func (p *project) fromReady(ctx context.Context, path string, opts wrap.Options) ([]byte, error) {
	binary, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !wasm.IsModule(binary) { // loading it will tell whether it is a component
		p.warnOfUndefinedJS(binary)
		return binary, nil
	}
	m, err := wasm.Decode(binary)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	own, err := p.handlers.World.Schema()
	if err != nil {
		return nil, err
	}
	opts.Rename = p.respell(m)
	if slices.ContainsFunc(m.Exports, func(e wasm.Export) bool { return strings.HasPrefix(e.Name, handler.GoPrefix) }) {
		// pfx's bindings for Go export every handler, and only the source says which are written.
		if opts.Rename, err = p.goHandlers(ctx, p.goInvocation()); err != nil {
			return nil, fmt.Errorf("%s has pfx's bindings for Go, so its source must be in %s: %w", path, p.Source, err)
		}
	}
	if p.makeReactor(m, path) {
		binary = m.Encode()
	}
	// A world that the module carries says how it keeps strings, but may lack its handlers.
	world := own
	if carried, err := wrap.World(m); err == nil && !p.hasHandlerOutside(carried, m, opts.Rename) {
		world = nil
	}
	out, err := wrap.Component(binary, world, opts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p.withAnnotations(out, own)
}

// makeReactor has a module that starts in some other way export _initialize, which a component
// calls once its imports work. It reports whether it changed the module.
func (p *project) makeReactor(m *wasm.Module, path string) bool {
	command := slices.IndexFunc(m.Exports, func(e wasm.Export) bool { return e.Name == commandStart })
	switch {
	case slices.ContainsFunc(m.Exports, func(e wasm.Export) bool { return e.Name == reactorStart }):
		return false
	case command >= 0:
		p.notef("warning: %s is a program, so `%s` runs as the mod starts, and must return. Build a library (a reactor) instead, with "+
			"clang's -mexec-model=reactor, Zig's -fno-entry, Go's or TinyGo's -buildmode=c-shared, Rust's cdylib, or asc's --exportStart %s",
			path, commandStart, reactorStart)
		m.Exports[command].Name = reactorStart
	case m.Start != nil:
		m.Exports, m.Start = append(m.Exports, wasm.Export{Name: reactorStart, Kind: wasm.KindFunc, Index: *m.Start}), nil
	default:
		return false
	}
	return true
}

var noSeparators = strings.NewReplacer("-", "", "_", "")

// fold makes on-killed, on_killed and onKilled the same.
func fold(name string) string { return strings.ToLower(noSeparators.Replace(name)) }

// respell returns the world's name for each export that is spelt as an identifier, since
// many languages can export no other name. It warns of those that look like slips.
func (p *project) respell(m *wasm.Module) map[string]string {
	const postReturn = "cabi_post_"
	meant := map[string]string{} // by folded name; "" if there are several
	var names []string
	offer := func(spelling, export string) {
		if other, ok := meant[fold(spelling)]; ok && other != export {
			export = ""
		}
		meant[fold(spelling)], names = export, append(names, spelling)
	}
	for _, in := range p.handlers.World.Exports {
		if in.Func != nil {
			offer(in.Func.Name, in.Func.Name)
			continue
		}
		short := cmp.Or(in.Interface.Name, in.Name)
		for _, f := range in.Interface.Funcs {
			if f.Resource == nil {
				offer(short+"-"+f.Name, in.Name+"#"+f.Name)
			}
		}
	}
	for _, h := range p.handlers.All {
		offer(h.Method, h.Export)
	}

	rename := map[string]string{}
	for _, e := range m.Exports {
		name, isPost := strings.CutPrefix(e.Name, postReturn)
		switch export := meant[fold(name)]; {
		case e.Kind != wasm.KindFunc:
		case export != "" && isPost:
			rename[e.Name] = postReturn + export
		case export != "":
			rename[e.Name] = export
		case isPost:
		default:
			if slip := spell.Slip(name, names); slip != "" {
				p.notef("warning: the game will never call the export %s; did you mean `%s`?", text.Quote(name), slip)
			}
		}
	}
	return rename
}

// hasHandlerOutside reports whether a module exports a handler that a world lacks.
func (p *project) hasHandlerOutside(world *schema.World, m *wasm.Module, rename map[string]string) bool {
	return slices.ContainsFunc(p.handlers.All, func(h *handler.Handler) bool {
		declared := slices.ContainsFunc(world.Exports, func(in *schema.Interface) bool { return in.Func(h.Name) != nil })
		return !declared && slices.ContainsFunc(m.Exports, func(e wasm.Export) bool { return cmp.Or(rename[e.Name], e.Name) == h.Export })
	})
}

// warnOfUndefinedJS warns of each handler that a component exports and its JavaScript never
// mentions. jco exports the whole world, and a call to such a handler traps.
func (p *project) warnOfUndefinedJS(binary []byte) {
	code := p.readSources(func(name string) bool { return hasExtension(name, ".js", ".mjs", ".ts", ".mts") })
	plan, err := component.Decode(binary)
	if len(code) == 0 || err != nil {
		return
	}
	code = bytes.ToLower(code)
	for _, h := range p.handlers.All {
		exported := slices.ContainsFunc(plan.World.Exports, func(in *schema.Interface) bool { return in.Func(h.Name) != nil })
		if exported && !bytes.Contains(code, []byte(fold(h.Name))) {
			p.notef("warning: it exports `%s`, which its JavaScript does not define, so a call would stop it; define that, or give jco a world without it", h.Name)
		}
	}
}
