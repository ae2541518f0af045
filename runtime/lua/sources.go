package lua

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

// sources are all the scripts that a mod can reach.
type sources struct {
	main    *source
	own     *library
	byChunk map[string]*source
}

// A library is the scripts of one mod.
type library struct {
	id           string
	scripts      []*source // sorted by module
	dependencies []*library
}

type source struct {
	module string // what require takes
	chunk  string // what messages call it
	text   []byte
}

// ownRequire begins a dependency's script, so that it requires from its own mod. The glue
// passes that function as the third argument.
const ownRequire = "local require, require, require = ...;"

func readSources(s *runtime.Source, dependencies []*script.Dependency) (*sources, error) {
	all := &sources{byChunk: map[string]*source{}}
	var err error
	if all.main, err = all.add("", s.Manifest().Entry, s.Entry(), ""); err != nil {
		return nil, err
	}
	all.own, err = all.read(&script.Dependency{ID: s.Manifest().ID, Files: inner.Of(s).Scripts, Dependencies: dependencies}, map[string]*library{})
	return all, err
}

// read returns a mod's library. The first that it is asked for is the mod's own.
func (all *sources) read(d *script.Dependency, seen map[string]*library) (*library, error) {
	if l := seen[d.ID]; l != nil {
		return l, nil
	}
	l, owner, prefix := &library{id: d.ID}, "", ""
	if seen[d.ID] = l; len(seen) > 1 {
		owner, prefix = d.ID+":", ownRequire
	}
	for _, f := range d.Files {
		name, ok := strings.CutSuffix(f.Name, ".lua")
		chunk := owner + path.Join(script.Folder, f.Name)
		if owner == "" && strings.HasSuffix(strings.ToLower(f.Name), ".lua.txt") {
			return nil, runtime.RefusedLayout.Because("has %s, which require cannot find; rename it to end in `.lua` (Windows may be hiding the last extension)", text.Quote(chunk))
		}
		if !ok || strings.ContainsAny(name, ".:") {
			continue
		}
		s, err := all.add(strings.ReplaceAll(name, "/", "."), chunk, f.Data, prefix)
		if err != nil {
			return nil, err
		}
		l.scripts = append(l.scripts, s)
	}
	slices.SortFunc(l.scripts, func(a, b *source) int { return strings.Compare(a.module, b.module) })
	for _, next := range d.Dependencies {
		other, err := all.read(next, seen)
		if err != nil {
			return nil, err
		}
		l.dependencies = append(l.dependencies, other)
	}
	return l, nil
}

func (all *sources) add(module, chunk string, file []byte, prefix string) (*source, error) {
	code, err := asUTF8(file)
	switch {
	case bytes.HasPrefix(file, []byte("\x1bLua")):
		return nil, runtime.RefusedInvalid.Because("has a script %s that is compiled, but a mod ships its source", text.Quote(chunk))
	case err != nil:
		return nil, runtime.RefusedInvalid.Because("has a script %s that cannot be read: %v", text.Quote(chunk), err)
	case bytes.HasPrefix(code, []byte("#")): // as in #!/usr/bin/lua
		prefix += "-- "
	}
	s := &source{module, chunk, append([]byte(prefix), code...)}
	all.byChunk[chunk] = s
	return s, nil
}

var definition = regexp.MustCompile(`\bfunction\s+([\w.:]+)|([\w.]+)\s*=\s*function\b`)

// nameOf returns what the line at which a function begins calls it.
func (all *sources) nameOf(chunk string, first int) string {
	if first == 0 {
		return "main chunk"
	}
	if s := all.byChunk[chunk]; s != nil {
		for line := range bytes.Lines(s.text) {
			if first--; first > 0 {
				continue
			}
			if found := definition.FindAllSubmatch(line, -1); found != nil {
				return string(bytes.Join(found[len(found)-1][1:], nil))
			}
			break
		}
	}
	return "function"
}
