package packages

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
)

// maxShared bounds the functions that a mod offers to others, and the interfaces
// that it takes from them.
const maxShared = 4096

// An admission is the [runtime.Extension] for one mod, whose needs are met. It
// serves for later builds of that mod too.
type admission struct {
	entry Entry
	// games holds the names of the game's own interfaces, less their versions.
	games map[string]bool
	// dependencies are those that it declares and that have loaded, by id.
	dependencies []*terms
	required     []string // the ids that must be running for it to start
	absent       []string // its optional dependencies that it goes without
	features     []string // set when the load ends
	// providers gives the id of the mod that it uses for each capability.
	providers map[string]string
}

// terms are what is kept with a package.
type terms struct {
	*admission
	// offers are the interfaces that it exports for other mods.
	offers []*schema.Interface
	// height is the longest chain of calls from it to its dependencies and theirs.
	height int
}

var termsKey = new(inner.Key[*terms])

// termsOf returns the terms of a package, which are empty unless [Load] made it.
func termsOf(pkg *runtime.Package) *terms {
	if t, ok := termsKey.Get(pkg); ok {
		return t
	}
	return &terms{admission: &admission{}}
}

// Features returns a mod's features that are on, sorted: those of its [Entry], and
// those that other mods asked of it. What they mean is up to the game.
func Features(pkg *runtime.Package) []string { return slices.Clone(termsOf(pkg).features) }

// Dependencies returns the sorted ids of the mods that meet a mod's dependencies,
// with the providers that were chosen, and the optional ones that are there.
func Dependencies(pkg *runtime.Package) (ids []string) {
	for _, d := range termsOf(pkg).dependencies {
		ids = append(ids, d.entry.id())
	}
	return ids
}

// Offers returns the interfaces that a mod exports for other mods. The game can
// call them too, with [runtime.Mod.Call].
func Offers(pkg *runtime.Package) []*schema.Interface { return slices.Clone(termsOf(pkg).offers) }

func newAdmission(n *node, api runtime.API) *admission {
	a := &admission{entry: n.Entry, games: map[string]bool{}, providers: map[string]string{}}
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
			a.dependencies = append(a.dependencies, termsOf(need.met.pkg))
			if deps.IsCapability(need.Name) {
				a.providers[need.Name] = need.met.id()
			}
		}
		if need.firmness() <= 1 {
			a.required = append(a.required, need.met.id())
		}
	}
	slices.SortFunc(a.dependencies, func(x, y *terms) int { return strings.Compare(x.entry.id(), y.entry.id()) })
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

func (a *admission) Admit(c *runtime.Candidate) error {
	if err := a.checkSameNeeds(c.Manifest()); err != nil {
		return err
	}
	t := &terms{admission: a}
	if err := t.offer(c); err != nil {
		return err
	}
	if err := t.link(c); err != nil {
		return err
	}
	inner.Of(c).Needs = append(inner.Of(c).Needs, a.required...)
	termsKey.Set(c, t)
	return nil
}

// checkSameNeeds holds a later build to the needs that were met.
func (a *admission) checkSameNeeds(m runtime.Manifest) error {
	if bytes.Equal(m.Bytes(), a.entry.Manifest.Bytes()) {
		return nil
	}
	needs, err := deps.Parse(m)
	if needs.Version = a.entry.Needs.Version; err == nil && !reflect.DeepEqual(needs, a.entry.Needs) {
		return RefusedChanged.Because("has changed what it needs or provides, which takes loading all the mods again")
	}
	return err
}

// offer makes the mod's own interfaces callable, and a mod with no others passive.
func (t *terms) offer(c *runtime.Candidate) error {
	var funcs int
	plays, shares := false, false
	for _, i := range c.World.Exports {
		if t.reserved(i.Name) || schema.FindInterface(c.API.Exports, i.Name) != nil {
			plays = plays || isAsked(c.API, i)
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
	c.API.Exports = append(c.API.Exports, t.offers...)
	c.Passive = c.Passive || shares && !plays
	return nil
}

// isAsked reports whether an export of a mod's is meant for the game, in whatever version.
func isAsked(api runtime.API, export *schema.Interface) bool {
	return slices.ContainsFunc(api.Exports, func(asked *schema.Interface) bool {
		if export.Name == "" && asked.Name == "" {
			return slices.ContainsFunc(asked.Funcs, func(f *schema.Func) bool { return export.Func(f.Name) != nil })
		}
		return unversioned(asked.Name) == unversioned(export.Name)
	})
}

func passesResources(f *schema.Func) bool { return functype.Mentions(f, layout.Handles) }

// An unoffered is an interface that a mod imports and nothing offers it.
type unoffered string

func (u unoffered) Error() string { return "nothing offers " + text.Quote(string(u)) }

// withHint returns n's refusal, naming any mod that has the interface that it lacks.
// Which mods those are is known only once all have loaded.
func withHint(n *node, loaded []*node) *runtime.Refusal {
	name, ok := errors.AsType[unoffered](n.refusal.Err)
	if !ok {
		return n.refusal
	}
	hinted := *n.refusal
	for _, other := range loaded {
		if schema.FindInterface(termsOf(other.pkg).offers, string(name)) != nil && !slices.Contains(n.admission.absent, other.id()) {
			hinted.Reason += fmt.Sprintf("; mod `%s` exports it, so put `%[1]s = \"^%s\"` in `[dependencies]`", other.id(), other.Needs.Version)
			break
		}
	}
	return &hinted
}
