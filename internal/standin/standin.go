// Package standin takes a game's place, so that a mod can be loaded and called
// with nothing but an API.
package standin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/checks"
	"github.com/pfx-mod/pfx/runtime/layers"
	"github.com/pfx-mod/pfx/runtime/lua"
	"github.com/pfx-mod/pfx/runtime/sandbox"
	"github.com/pfx-mod/pfx/runtime/wave"
)

// A Game is a host whose imports do nothing but answer.
type Game struct {
	*runtime.Host[script]
	// Mods are those that it has started, among which a mod finds its dependencies.
	Mods runtime.Set[*runtime.Mod]
	// Policy is set by [Game.UseSandbox].
	Policy *sandbox.Policy
	// offered holds the imports that the Game answers: all but those that the
	// host serves itself.
	offered []*schema.Interface
	answers map[*schema.Func][]abi.Value

	// These are set by [Game.Open].
	manager *Manager
	scratch string
}

// A script counts how often one mod has called each import.
type script map[*schema.Func]int

// New returns a game for api. Its imports return zero values until [Game.Answer]
// says otherwise.
func New(api runtime.API, limits runtime.Limits, options ...runtime.Option) (*Game, error) {
	host, err := runtime.NewHost[script](api, limits, options...)
	if err != nil {
		return nil, err
	}
	g := &Game{Host: host, answers: map[*schema.Func][]abi.Value{}}
	host.Use(layers.Extension{})
	host.Use(lua.New())
	for _, i := range api.Imports {
		if isLog(i) {
			continue
		}
		if err := g.offer(i); err != nil {
			return nil, errors.Join(err, host.Close())
		}
	}
	return g, nil
}

// Close closes the host, and what [Game.Open] made.
func (g *Game) Close() (err error) {
	if g.manager != nil {
		err = g.manager.Close()
	}
	err = errors.Join(err, g.Host.Close())
	if _, absent := os.Lstat(g.scratch); absent != nil {
		return err
	}
	return errors.Join(err, os.RemoveAll(g.scratch))
}

func isLog(i *schema.Interface) bool { return strings.HasPrefix(i.Name+"@", "pfx:mods/log@") }

// ImportsLog reports whether api imports pfx:mods/log.
func ImportsLog(api runtime.API) bool { return slices.ContainsFunc(api.Imports, isLog) }

func (g *Game) offer(i *schema.Interface) error {
	g.offered = append(g.offered, i)
	for _, f := range i.Funcs {
		rules, err := checks.For(i, f)
		if err != nil {
			return err
		}
		g.Linker().Dynamic(f, func(ctx context.Context, s script, _ []abi.Value) (abi.Value, error) {
			return g.answer(runtime.Caller(ctx), s, f), nil
		}, rules...)
	}
	for _, def := range i.Types {
		if def.Resource != nil {
			g.Linker().Drop(def.Resource, func(context.Context, script, uint64) error { return nil })
		}
	}
	return nil
}

func (g *Game) answer(m *runtime.Mod, s script, f *schema.Func) abi.Value {
	answers := g.answers[f]
	switch {
	case f.Result == nil:
		return abi.Value{}
	case len(answers) == 0:
		return abi.ZeroValue(f.Result)
	}
	turn := min(s[f], len(answers)-1)
	if !inner.Of(m).Traceless() { // a manager's call to `save` uses up no answer
		s[f] = turn + 1
	}
	return answers[turn]
}

// Answer takes an import's name and a result for it in WAVE, as in "seed=7".
// An import gives its answers in turn, and then repeats the last. All of them
// must be given before a mod starts.
func (g *Game) Answer(assignment string) error {
	name, value, ok := strings.Cut(assignment, "=")
	if !ok {
		return errors.New("expected an import's name and its result, as in `seed=7`")
	}
	_, f, err := wave.Find(g.offered, strings.TrimSpace(name))
	switch {
	case err != nil:
		return fmt.Errorf("among the imports, %w", err)
	case f.Result == nil:
		return fmt.Errorf("`%s` has no result", f)
	}
	// With the name blanked out, an error's column is a place in assignment.
	v, err := wave.Parse(f.Result, strings.Repeat(" ", len(name+"="))+value)
	if err == nil {
		g.answers[f] = append(g.answers[f], v)
	}
	return err
}

// Start starts a mod with no manager. One that stops at its start is returned along with the
// [*runtime.ModError], since what it logged may say why.
func (g *Game) Start(ctx context.Context, pkg *runtime.Package) (mod *runtime.Mod, err error) {
	err = g.StartWith(ctx, pkg, func(m *runtime.Mod) { mod = m })
	return mod, err
}

// StartWith starts a mod, and first shows it to prepare.
func (g *Game) StartWith(ctx context.Context, pkg *runtime.Package, prepare func(*runtime.Mod)) error {
	mod, err := g.Host.Start(ctx, g.Mods.Bind(pkg), func(m *runtime.Mod) script {
		prepare(m)
		return script{}
	})
	if err == nil {
		_ = g.Mods.Add(mod.Mod) // a second instance of a mod is nobody's dependency
	}
	return err
}

// Tables is an extension that claims those tables of a manifest, as the game's own would.
type Tables []string

// Tables implements [runtime.Extension].
func (t Tables) Tables() []string { return t }

// Admit implements [runtime.Extension].
func (Tables) Admit(*runtime.Candidate) error { return nil }
