package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/checks"
	"github.com/pfx-mod/pfx/runtime/packages"
)

type runCommand struct {
	steps          steps
	imports        []string
	oneTick        bool
	witPath, cache string

	wit     witFlags
	limits  limitFlags
	sandbox sandboxFlags
	report  reporter
	profile profileFlag
}

func newRunCommand() *cobra.Command {
	var c runCommand
	cmd := &cobra.Command{
		Use:   "run MOD --invoke CALL...",
		Short: "Call a mod with no game",
		Long: `Run starts MOD, which is a mod's folder, a .pfxmod or a .wasm, and makes each call in turn on that
one instance. Arguments and results are in WAVE, which has no way to write a resource. The mod's
imports return zero values, and its log goes to standard error.

Each call has a tick of its own, at the start of which timers fire. --invoke, --ticks, --set and
--phase take effect in the order given. A --set or --phase that nothing follows counts as first.

With --wit the mod must fit the game's API, has the game's limits, and is called for @start. Its
dependencies are started from the folder around it. Without, it runs alone, and may import anything
but WASI. Limits are found as for "pfxgen check".

Every call and setting is checked before the first call is made. A mod is not restarted after a fault
of its own. Its save and restore can be invoked, whether or not the world declares them. With no
--invoke, the error lists the exports.`,
		Example: `  pfxgen run mods/counter --invoke 'bump(1)' --invoke 'bump(2)'
  pfxgen run counter.wasm --import 'seed=7' --invoke 'roll()' --fuel 5000
  pfxgen run mods/rammer --wit wit --invoke 'events.hit({x: 1, y: 2.5}, north)' --json
  pfxgen run mods/bank --wit wit --set rate=3 --phase setup --phase play --ticks 600 --invoke 'gold()'`,
		Args: exactArgs("MOD"),
		RunE: func(cmd *cobra.Command, args []string) error {
			c.report.begin(cmd)
			if err := c.run(cmd.Context(), args[0]); err != nil {
				return err
			}
			return cmp.Or(c.profile.write(), c.report.end())
		},
	}
	flags := cmd.Flags()
	c.steps.register(flags)
	flags.StringArrayVar(&c.imports, "import", nil, "give an import's result, as `name=value`; repeat it for one result after another")
	flags.BoolVar(&c.oneTick, "one-tick", false, "make all the calls in one tick, not each in its own")
	c.report.register(cmd)
	c.profile.register(cmd)
	flags.StringVar(&c.witPath, "wit", "", "the game's API: a WIT file or folder at this `path`")
	registerCache(cmd, &c.cache)
	c.wit.register(cmd)
	c.sandbox.register(cmd)
	c.limits.register(cmd, "serve pfx:mods/log; --log=false refuses a mod that imports it (default true)")
	return cmd
}

func (c *runCommand) run(ctx context.Context, path string) error {
	game, err := c.newGame(path)
	if err != nil {
		return err
	}
	defer game.Close()
	if ctx, err = c.sandbox.apply(ctx, game, c.witPath); err != nil {
		return err
	}
	cast, err := game.Find(path, c.witPath != "")
	if err != nil {
		c.report.failure(outcome{}, err)
		return nil
	}
	var importErr error // which matters only if the mod loads
	for _, assignment := range c.imports {
		if err := game.Answer(assignment); err != nil && importErr == nil {
			importErr = usagef("--import %s: %w", text.Quote(assignment), err)
		}
	}

	r := &rehearsal{reporter: &c.report, lead: cast.Lead, loaded: map[string]*runtime.Mod{}, oneTick: c.oneTick}
	steps := c.steps.arranged()
	var phase string
	var profileErr error
	phase, cast.Settings = steps.atStart()
	r.mods, err = game.Open(checks.WithPhase(ctx, phase), cast, func(m *runtime.Mod) {
		if r.loaded[m.ID()] = m; m.ID() == cast.Lead {
			profileErr = c.profile.start(m)
		}
	})
	if err := cmp.Or(err, profileErr); err != nil {
		return err
	}
	// Nothing has been printed yet, so a slip in the last flag is found before the first is acted on.
	if mod := r.loaded[cast.Lead]; mod != nil {
		exports := slices.Concat(game.API().Exports, inner.Of(mod.Package()).Offers)
		r.undeclared = undeclaredState(mod, exports)
		exports = append(exports, r.undeclared)
		if err := cmp.Or(importErr, steps.parse(exports), r.checkSettings(ctx, steps)); err != nil {
			return err
		}
	}
	if _, ok := r.mods.Get(cast.Lead); ok {
		err = r.play(ctx, steps)
	}
	r.hear(standin.TakeNotices(r.mods))
	return err
}

func (c *runCommand) newGame(path string) (*standin.Game, error) {
	limits, err := c.limits.load(c.witPath, func(bool) bool { return true })
	switch {
	case err != nil:
		return nil, err
	case c.witPath == "" && c.wit.world != "":
		return nil, usagef("--world needs --wit")
	case c.witPath == "" && isScript(path, limits):
		return nil, usagef("a script has no types of its own, so %s needs --wit, the game's API", path)
	case c.witPath == "":
		return newGame(standin.OwnAPI(path, limits), limits, c.cache, c.profile.options()...)
	}
	api, err := c.wit.loadAPI(c.witPath)
	if err != nil {
		return nil, err
	}
	return newGame(api, limits, c.cache, c.profile.options()...)
}

func isScript(path string, limits runtime.Limits) bool {
	e, err := packages.Open(path, limits)
	return err == nil && script.IsEntry(e.Manifest.Entry)
}
