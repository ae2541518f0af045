package tape

import (
	"slices"

	"golang.org/x/tools/txtar"

	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Script is what a mod whose entry is a script ran with, beside its own files.
type Script struct {
	Interpreter []byte `json:"interpreter"`
	// Libraries are all the mods whose scripts it can reach, each after those that it needs.
	Libraries []Library `json:"libraries,omitempty"`
	Needs     []string  `json:"needs,omitempty"`
}

// A Library is a [script.Dependency].
type Library struct {
	ID     string   `json:"id"`
	Files  []File   `json:"files,omitempty"`
	Needs  []string `json:"needs,omitempty"`
	Offers []string `json:"offers,omitempty"`
}

// A File is one of a library's scripts.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// ScriptOf returns the Script for a program, or nil for none.
func ScriptOf(p *script.Program) *Script {
	if p == nil {
		return nil
	}
	s := &Script{Interpreter: p.Interpreter}
	s.Needs = s.add(p.Dependencies)
	return s
}

// add lists some dependencies and theirs, and returns their ids.
func (s *Script) add(dependencies []*script.Dependency) (ids []string) {
	for _, d := range dependencies {
		if ids = append(ids, d.ID); slices.ContainsFunc(s.Libraries, func(l Library) bool { return l.ID == d.ID }) {
			continue
		}
		l := Library{ID: d.ID, Needs: s.add(d.Dependencies)}
		for _, f := range d.Files {
			l.Files = append(l.Files, File(f))
		}
		for _, i := range d.Offers {
			l.Offers = append(l.Offers, i.Name)
		}
		s.Libraries = append(s.Libraries, l)
	}
	return ids
}

// Dependencies returns the mod's, whose interfaces are among the recorded imports.
func (s *Script) Dependencies(imports []*schema.Interface) []*script.Dependency {
	byID := map[string]*script.Dependency{}
	find := func(ids []string) (found []*script.Dependency) {
		for _, id := range ids {
			if byID[id] != nil {
				found = append(found, byID[id])
			}
		}
		return found
	}
	for _, l := range s.Libraries {
		d := &script.Dependency{ID: l.ID, Dependencies: find(l.Needs)}
		for _, f := range l.Files {
			d.Files = append(d.Files, txtar.File(f))
		}
		for _, name := range l.Offers {
			if i := schema.FindInterface(imports, name); i != nil {
				d.Offers = append(d.Offers, i)
			}
		}
		byID[l.ID] = d
	}
	return find(s.Needs)
}
