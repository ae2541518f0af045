package gen

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/wit"
)

// Renamed describes each name that a game's or a mod's bindings give to something which
// two versions of a world both have, and which differs between them. That happens when
// one thing takes the name that another had, and code may then compile with a new meaning.
func Renamed(older, newer *wit.World) ([]string, error) {
	var found []string
	for _, guest := range []bool{false, true} {
		var names [2]map[string]string
		for i, world := range []*wit.World{older, newer} {
			p, err := newPlan(world, world.Package, Target{ImportPath: "api"}, guest)
			if err != nil {
				return nil, err
			}
			names[i] = p.publicNames()
		}
		for _, thing := range slices.Sorted(maps.Keys(names[0])) {
			if was, now := names[0][thing], names[1][thing]; was != "" && now != "" && was != now {
				what, _, _ := strings.Cut(thing, roleMark)
				if line := fmt.Sprintf("%s was `%s` in Go, and is now `%s`", what, was, now); !slices.Contains(found, line) {
					found = append(found, line)
				}
			}
		}
	}
	return found, nil
}

// roleMark ends the description of a thing, before what tells its several names apart.
const roleMark = "\x00"

// publicNames returns every name that a scope has settled, by what it is the name of.
func (p *plan) publicNames() map[string]string {
	all := map[string]string{}
	note := func(what, where string, names ...string) {
		for role, name := range names {
			all[fmt.Sprint(what, roleMark, where, role)] = name
		}
	}
	note("the world", "", p.newHost, p.constraint, p.handlersName)
	for _, pkg := range p.packages {
		for _, pt := range pkg.parts {
			if pt == nil {
				continue
			}
			// The folder has the interface's version only where there are two.
			where, of := pt.side.String()+strings.TrimRight(pkg.dir, "_"), ""
			if pt.item != nil {
				where, of = where+pt.label(), " in `"+pt.label()+"`"
				note("interface `"+pt.label()+"`", where, pkg.dir, pt.accessor, pt.has)
			}
			for _, f := range pt.funcs {
				note("function `"+f.title()+"`"+of, where, f.member, f.direct, f.has, f.emit, f.method, f.memberEach, f.emitEach, f.newTable)
			}
			for _, t := range pkg.types {
				if t.part != pt {
					continue
				}
				note("type `"+t.decl.Name+"`"+of, where, t.name, t.kindName, t.drop)
				for i, c := range t.cases {
					noun := cmp.Or(map[wit.Kind]string{wit.Flags: "flag"}[t.kind], "case")
					note(noun+" `"+t.decl.Name+"."+t.decl.Fields[i].Name+"`"+of, where, c.constant, c.constructor, c.accessor)
				}
			}
		}
	}
	return all
}
