package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/apifile"
	"github.com/pfx-mod/pfx/internal/builtin"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
)

// maxShared bounds the functions that a mod offers to others, and the interfaces
// that it takes from them.
const maxShared = 4096

// An admission is the [runtime.Extension] for one mod, whose needs are met.
type admission struct {
	mod Mod
	// games holds the names of the game's own interfaces, less their versions.
	games map[string]bool
	// declares is whether it has any dependencies.
	declares bool
	forLocal bool
	// dependencies are those that it declares and that have loaded, by id.
	dependencies []*terms
	required     []string // the ids that must be running for it to start
	absent       []string // its optional dependencies that it goes without
}

func (a *admission) equal(b *admission) bool {
	return slices.Equal(a.dependencies, b.dependencies) && slices.Equal(a.required, b.required) && slices.Equal(a.absent, b.absent)
}

// terms are what is kept with a package.
type terms struct {
	*admission
	id, version string
	local       bool
	// offers are the interfaces that it exports for other mods.
	offers []*schema.Interface
	// scripts are those that other mods' scripts may require.
	scripts script.Files
	// height is the longest chain of calls from it to its dependencies and theirs.
	height int

	facts atomic.Pointer[Facts] // which a later plan may change
}

var termsKey = new(inner.Key[*terms])

// termsOf returns the terms of a package, which are empty unless a plan made it.
func termsOf(pkg *runtime.Package) *terms {
	if t, ok := termsKey.Get(pkg); ok {
		return t
	}
	return &terms{}
}

func newAdmission(n *node, api runtime.API) *admission {
	a := &admission{mod: n.Mod, games: map[string]bool{}, declares: len(n.Needs.Dependencies) > 0, forLocal: n.Manifest.Local}
	for _, i := range slices.Concat(api.Imports, api.Exports) {
		a.games[unversioned(i.Name)] = true
	}
	for _, need := range n.needs {
		if need.met == nil {
			if need.Kind == deps.Optional {
				a.absent = append(a.absent, need.Name)
			}
			continue
		}
		if need.asker == nil {
			a.dependencies = append(a.dependencies, need.met.terms)
		}
		if need.precedence() < optional {
			a.required = append(a.required, need.met.ID())
		}
	}
	slices.SortFunc(a.dependencies, func(x, y *terms) int { return strings.Compare(x.id, y.id) })
	a.dependencies = slices.Compact(a.dependencies)
	return a
}

func unversioned(name string) string {
	base, _, _ := strings.Cut(name, "@")
	return base
}

// reserved reports whether an interface can pass only between the game and a mod.
// So no mod stands in for the game, nor calls another as if it were the game.
func (a *admission) reserved(name string) bool {
	return name == "" || a.games[unversioned(name)] || strings.HasPrefix(name, "pfx:mods/") || strings.HasPrefix(name, "wasi:")
}

func (*admission) Tables() []string { return []string{"dependencies", "features", "provides"} }

// Dependencies implements [script.Resolver].
func (a *admission) Dependencies() []*script.Dependency {
	return a.reach(a.forLocal, map[*terms]*script.Dependency{})
}

// reach lists the dependencies for a mod, which cannot call a shared one if it is local.
func (a *admission) reach(local bool, seen map[*terms]*script.Dependency) (list []*script.Dependency) {
	if a == nil { // no plan made the package
		return nil
	}
	for _, t := range a.dependencies {
		if seen[t] == nil {
			seen[t] = &script.Dependency{ID: t.id, Files: t.scripts, Dependencies: t.reach(local, seen)}
			if t.local || !local {
				seen[t].Offers = t.offers
			}
		}
		list = append(list, seen[t])
	}
	return list
}

func (a *admission) Admit(c *runtime.Candidate) error {
	m := c.Manifest()
	t := &terms{admission: a, id: m.ID, version: m.Version, local: m.Local, scripts: inner.Of(c.Source).Scripts}
	if err := t.offer(c); err != nil {
		return err
	}
	if err := t.link(c); err != nil {
		return err
	}
	inner.Of(c).Needs = append(inner.Of(c).Needs, a.required...)
	inner.Of(c).Offers = t.offers
	termsKey.Set(c, t)
	return nil
}

// offer makes the mod's own interfaces callable, and a mod with no others passive.
func (t *terms) offer(c *runtime.Candidate) error {
	var funcs int
	shares := false
	for _, i := range c.World.Exports {
		if t.reserved(i.Name) || schema.FindInterface(c.API.Exports, i.Name) != nil {
			continue
		}
		if funcs += len(i.Funcs); funcs > maxShared {
			return runtime.RefusedTooLarge.Because("exports too many functions for other mods: the limit is %d", maxShared)
		}
		if len(i.Funcs) > 0 {
			shares = true
			t.offers = append(t.offers, &schema.Interface{Name: i.Name, Funcs: slices.DeleteFunc(slices.Clone(i.Funcs), passesResources)})
		}
	}
	if err := annotate(t.offers, c.Entry()); err != nil {
		return runtime.RefusedInvalid.Because("cannot offer its interfaces to other mods, since %v", err)
	}
	c.Passive = c.Passive || shares && !plays(c)
	c.API.Exports = append(c.API.Exports, t.offers...)
	return nil
}

// annotate gives the functions that a mod offers the defaults and fallbacks that its entry has for them.
func annotate(offers []*schema.Interface, entry []byte) error {
	if len(offers) == 0 {
		return nil
	}
	embedded, err := apifile.Embedded(entry)
	annotated := map[string]*schema.Func{}
	for _, i := range embedded {
		for _, f := range i.Funcs {
			annotated[i.Qualify(f.Name)] = f
		}
	}
	var types functype.Comparer
	for _, i := range offers {
		for n, f := range i.Funcs {
			if own := annotated[i.Qualify(f.Name)]; own != nil && types.Funcs(f, own) {
				i.Funcs[n] = &schema.Func{Name: f.Name, Params: own.Params, Result: own.Result}
			}
		}
	}
	return err
}

// plays reports whether a mod is meant for the game to call, and not only for other mods.
// Its handlers do not count, if it lacks something that the game requires.
func plays(c *runtime.Candidate) bool {
	some, lacks := false, false
	for _, asked := range c.API.Exports {
		i := slices.IndexFunc(c.World.Exports, func(own *schema.Interface) bool { return unversioned(own.Name) == unversioned(asked.Name) })
		some = some || i >= 0 && asked.Name != ""
		for _, f := range asked.Funcs {
			// An interface counts in any version, so that its refusal says what is wrong.
			has := i >= 0 && (asked.Name != "" || c.World.Exports[i].Func(f.Name) != nil)
			if has && !isHandler(f) {
				return true
			}
			required := !asked.MayBeAbsent(c.Manifest().API) && !f.MayBeAbsent(c.Manifest().API)
			some, lacks = some || has, lacks || required && !has
		}
	}
	return some && !lacks
}

// isHandler reports whether it is pfx that calls an export, and not the game.
func isHandler(f *schema.Func) bool {
	return slices.ContainsFunc(builtin.All, func(own *schema.Func) bool { return own.Name == f.Name }) ||
		slices.ContainsFunc(f.Annotations, func(a schema.Annotation) bool { return slices.Contains(annotation.ExportNames, a.Name) })
}

func passesResources(f *schema.Func) bool { return functype.Mentions(f, layout.Handles) }

// An unoffered is an interface that a mod imports and nothing offers it.
type unoffered string

func (u unoffered) Error() string { return "nothing offers " + text.Quote(string(u)) }

// withHint returns the refusal of an outcome, naming any mod that has the interface that it lacks.
// Which mods those are is known only once all have loaded.
func withHint(n *outcome, loaded []*node) *runtime.Refusal {
	name, ok := errors.AsType[unoffered](n.refusal.Err)
	if !ok {
		return n.refusal
	}
	hinted := *n.refusal
	for _, other := range loaded {
		if schema.FindInterface(other.terms.offers, string(name)) != nil && !slices.Contains(n.admission.absent, other.ID()) {
			hinted.Reason += fmt.Sprintf("; mod `%s` exports it, so put `%[1]s = \"^%s\"` in `[dependencies]`", other.ID(), other.Needs.Version)
			break
		}
	}
	return &hinted
}
