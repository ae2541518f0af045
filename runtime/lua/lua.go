// Package lua runs mods that are written in Lua 5.4, and need no compiler:
//
//	host.Use(lua.New())
//
// A mod whose mod.toml has entry = "main.lua" then gets the game's whole API as Lua
// functions and tables, with no glue on either side. The interpreter is stock Lua, compiled
// to WebAssembly and embedded here, so a script has the same fuel, caps, permissions and
// snapshots as any other mod. docs/mods/lua.md is the manual for a script's author.
//
// A mod's exports are found at load, from the globals that its code assigns to and a trial of
// its entry with no game. It may always leave out the @start export. Where two interfaces want
// one global, the game's imports choose first, then its exports, then pfx's and last other mods'.
// A mod's scripts may together take [runtime.Limits.ComponentBytes]. Use [runtime.GameLimits],
// since Lua's collector makes the odd call cost millions of fuel.
//
// An uncaught error is a [*runtime.ModError] with [runtime.CauseScript], whose Message is the
// traceback. Unlike any other cause, it may leave the mod running.
//
// Results and fuel are the same bits everywhere, the order of pairs and of finalizers included.
// They hold for one build of the interpreter, which SyncKey covers. A stored snapshot or recording
// carries that build, and the mod runs on it until it next starts. Such a snapshot fits only a
// game with the same functions. A profile counts fuel by Lua function, and the work of the library
// and of imports for the function that called them.
//
// Lua's licence, in LICENSE.lua.txt, asks that a game which links this package carries its notice.
package lua

import (
	"crypto/sha256"
	"path"
	"slices"

	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/runtime"
)

// New returns the extension that runs Lua, for [runtime.Host.Use].
func New() runtime.Extension { return extension{} }

type extension struct{}

func (extension) Tables() []string               { return nil }
func (extension) Admit(*runtime.Candidate) error { return nil }

// Interpret is for the host: see package script.
func (extension) Interpret(s *runtime.Source, request script.Request) (*script.Program, error) {
	if path.Ext(s.Manifest().Entry) != ".lua" {
		return nil, nil
	}
	in, err := interpreterFor(request.Interpreter)
	if err != nil {
		return nil, err
	}
	sources, err := readSources(s, request.Dependencies)
	if err != nil {
		return nil, err
	}
	b, err := bind(s.Manifest(), request, sources)
	if err != nil {
		return nil, err
	}
	d := &driver{interpreter: in, sources: sources, boot: encodeBoot(b, sources)}
	p, err := in.link(b)
	if err != nil {
		return nil, err
	}
	p.Driver, p.Interpreter, p.World, p.Dependencies = d, in.binary, b.shape(), request.Dependencies

	found, err := d.inspect(p, request, len(b.exports))
	if err != nil {
		return nil, err
	}
	if p.Passive, err = b.keepDefined(found, len(sources.own.scripts) > 0); err != nil {
		return nil, err
	}
	p.Plan.World, p.Exports, p.Warnings = b.world(), request.API.Exports, b.slips(found)
	data := sha256.Sum256(d.boot.bytes)
	p.Sync = slices.Concat(p.Digest[:], data[:])
	return p, nil
}
