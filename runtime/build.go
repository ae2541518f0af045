package runtime

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	goruntime "runtime"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/wasi"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

func (h *hostCore) checkAPIVersion(m Manifest) *Refusal {
	if schema.Compatible(h.api.Version, m.API) {
		return nil
	}
	return RefusedAPIVersion.Because("was made for version %s of the `%s` API, but this game has %s; it needs a release of the mod that is compatible with %[3]s",
		m.API, h.api.Name, h.api.Version)
}

// build takes a mod's bytes the one way that they go: checked, linked against
// the API, metered and compiled.
func (h *hostCore) build(ctx context.Context, s *Source, own []Extension) (pkg *Package, r *Refusal) {
	own = slices.Clone(own)
	defer func() {
		if (hostProbe{h}).NoteLoad(s.manifest.ID, r != nil, own); r != nil {
			r.ID, r.Folder = s.manifest.ID, s.Folder
		}
	}()
	extensions := h.extensionsAnd(own)
	if r := cmp.Or(h.checkAPIVersion(s.manifest), checkTables(s.manifest, extensions)); r != nil {
		return nil, r
	}
	api := offering(h.api, provided(extensions)...)
	api.Exports = slices.Clone(api.Exports)
	scripted, done, r := h.interpret(ctx, s, script.Request{API: api}, extensions)
	defer done()
	if r != nil {
		return nil, r
	}
	entry, r := h.entryOf(s, scripted, api, extensions)
	if r != nil {
		return nil, r
	}

	c := &Candidate{Source: s, World: entry.Plan.World, API: api, Linker: &abi.Linker[*Mod]{}, Passive: s.manifest.Entry == "", Limits: h.limits}
	terms := inner.Of(c)
	if scripted != nil {
		c.Passive, terms.Sync = scripted.Passive, slices.Clip(scripted.Sync)
	}
	if r := c.admit(extensions); r != nil {
		return nil, r
	}
	if err := errors.Join(c.Limits.check(), h.engine.Check(c.Limits.forEngine()), checkGates(c.API, terms.Guards)); err != nil {
		return nil, RefusedPolicy.Because("cannot run on the terms that it was given: %v", err)
	}
	plan, digest := entry.Plan, entry.Digest
	if !terms.KeepsBuiltLimit && scripted == nil {
		plan, digest = wasi.ForMemoryLimit(entry, uint64(c.Limits.MemoryBytes))
	}
	keeps := findStateExports(plan.World, c.API)
	program, r := h.compile(ctx, c, plan, digest, keeps, scripted)
	if r != nil {
		return nil, r
	}

	pkg = &Package{compiled: &compiled{
		host: h, source: *s, entry: entry, code: code{scripted, program}, keeps: keeps, exports: h.exports,
		limits: c.Limits, linker: c.Linker, passive: c.Passive, extensions: own, termsPart: c.termsPart,
		dependencies: slices.Compact(slices.Sorted(slices.Values(slices.Concat(terms.Needs, terms.Calls)))),
	}}
	pkg.unbound = pkg
	if scripted != nil {
		pkg.other.build = func(ctx context.Context, interpreter []byte) (*code, *Refusal) {
			other, done, r := h.interpret(ctx, s, script.Request{API: api, Interpreter: interpreter}, extensions)
			defer done()
			if r != nil {
				return nil, r
			}
			program, r := h.compile(ctx, c, other.Plan, other.Digest, keeps, other)
			return &code{other, program}, r
		}
	}
	if bytes.Equal(s.entry, entry.Binary) {
		pkg.source.entry = entry.Binary // so that equal mods keep one copy
	}
	if len(c.API.Exports) > len(h.api.Exports) {
		pkg.exports = listExports(c.API)
	}
	goruntime.AddCleanup(pkg, (*canon.Program).Close, program)
	return pkg, nil
}

// emptyComponent stands in for the entry of a data-only mod.
const emptyComponent = "\x00asm\x0d\x00\x01\x00"

// entryOf returns the mod's component, or what stands for one if its entry is a script.
func (h *hostCore) entryOf(s *Source, scripted *script.Program, api API, extensions []Extension) (*component.Interned, *Refusal) {
	if scripted != nil {
		return &component.Interned{Plan: scripted.Plan, Digest: scripted.Digest}, nil
	}
	name := s.manifest.Entry
	binary, r := adapt(s, api, h.limits, extensions)
	if r != nil {
		return nil, r
	}
	if r := checkPreamble(name, binary); r != nil {
		return nil, r
	}
	entry, err := h.components.Decode(binary)
	if err != nil {
		return nil, badComponent(name, err)
	}
	return entry, nil
}

func (h *hostCore) compile(ctx context.Context, c *Candidate, plan *component.Plan, digest [sha256.Size]byte, keeps stateExports, scripted *script.Program) (*canon.Program, *Refusal) {
	program, r := h.link(c, plan, keeps, scripted)
	if r = cmp.Or(r, checkCounts(&plan.Graph, c.Limits)); r != nil {
		return nil, r
	}
	if err := program.Compile(ctx, h.engine, digest, c.Limits.forCompiler()); err != nil {
		return nil, badComponent(c.manifest.Entry, err)
	}
	return program, nil
}

func (h *hostCore) link(c *Candidate, plan *component.Plan, keeps stateExports, scripted *script.Program) (*canon.Program, *Refusal) {
	terms := canon.Terms{MadeFor: c.manifest.API}
	if scripted != nil {
		terms.Entries = scripted.Entries
	}
	if c.Passive {
		terms.Waived = len(h.api.Exports)
	}
	program, err := canon.Link(plan, keeps.addTo(c.API), terms)
	if mismatch, ok := errors.AsType[*canon.Mismatch](err); ok {
		if mismatch.Export && len(plan.World.Exports) == 0 {
			mismatch.Text += "; it exports nothing at all, so its file may be cut off"
		}
		return nil, mismatched(mismatch, c.entry)
	}
	return program, nil
}

const isText = "WebAssembly text (.wat), but a mod ships the binary; `wasm-tools parse` makes one from the other"

// checkPreamble names what an entry is, if it plainly is not a component.
func checkPreamble(entry string, b []byte) *Refusal {
	const magic, preamble = "\x00asm", 8
	is := func(what string) *Refusal {
		return RefusedInvalid.Because("has an entry %s that is %s", text.Quote(entry), what)
	}
	switch start := bytes.TrimLeft(b[:min(len(b), 1024)], "\uFEFF \t\r\n"); {
	case len(b) == 0:
		return is("empty; build or download it again")
	case wasm.IsModule(b):
		return RefusedCoreModule.Because("has an entry %s that is a core module, but a mod must be a component; "+
			"`pfxgen build` makes one of it, and answers its calls to WASI", text.Quote(entry))
	case len(b) < preamble && strings.HasPrefix(string(b)+magic[min(len(b), len(magic)):], magic):
		return is(isCutOff)
	case bytes.HasPrefix(b, []byte(magic)):
		return nil
	case bytes.HasPrefix(start, []byte("(")) || bytes.HasPrefix(start, []byte(";;")):
		return is(isText)
	case bytes.HasPrefix(start, []byte("version https://git-lfs")):
		return is("a Git LFS pointer, and not the file itself; `git lfs pull` fetches it")
	}
	return is("not WebAssembly")
}

const isCutOff = "cut off (truncated); build or download it again"

func badComponent(entry string, err error) *Refusal {
	if errors.Is(err, engine.ErrAddressSpace) {
		return RefusedTooLarge.Because("cannot be loaded now: %v", err)
	}
	if errors.Is(err, engine.ErrNotCached) {
		return RefusedPolicy.Because("is %v, and this game compiles nothing; `pfxgen check --cache` adds it, given the same API and limits", err)
	}
	if feature, ok := errors.AsType[*wasm.FeatureError](err); ok {
		return RefusedFeature.Because("%v", feature)
	}
	if limit, ok := errors.AsType[*wasm.LimitError](err); ok {
		return RefusedTooLarge.Because("has %v", limit)
	}
	if errors.Is(err, wasm.ErrTruncated) {
		return RefusedInvalid.Because("has an entry %s that is damaged or %s: %v", text.Quote(entry), isCutOff, err)
	}
	return RefusedInvalid.Because("has an entry %s that is not a valid component: %v", text.Quote(entry), err)
}

func mismatched(m *canon.Mismatch, entry []byte) *Refusal {
	switch {
	case m.Type:
		return RefusedType.Because("%v", m)
	case m.Export:
		return RefusedExport.Because("%v", m)
	case strings.HasPrefix(m.Interface, "wasi:"):
		return RefusedImport.Because("imports %s, but mods get no WASI; %s", text.Quote(m.Interface), wasi.Remedy(entry))
	case isLog(m.Interface) && m.Absent:
		return RefusedImport.Because("imports %s, but this game has the log turned off", text.Quote(m.Interface))
	}
	return RefusedImport.Because("%v", m)
}

func checkCounts(g *wasm.Graph, l Limits) *Refusal {
	var tables, memories int
	for _, unit := range g.Units {
		tables += len(unit.Module.Tables)
		memories += len(unit.Module.Memories)
	}
	for _, count := range []struct {
		what        string
		have, limit int
	}{{"core instances", len(g.Units), l.Instances}, {"tables", tables, l.Tables}, {"memories", memories, l.Memories}} {
		if count.have > count.limit {
			return RefusedTooLarge.Because("makes %d %s, but the limit is %d", count.have, count.what, count.limit)
		}
	}
	return nil
}
