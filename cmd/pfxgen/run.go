package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/wave"
)

type runCommand struct {
	invokes, imports []string
	oneTick          bool
	witPath, cache   string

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

With --wit the mod must fit the game's API, and has the game's limits. Its dependencies are
started from the folder around it. Without, it runs alone, and may import anything but WASI.`,
		Example: `  pfxgen run mods/counter --invoke 'bump(1)' --invoke 'bump(2)'
  pfxgen run counter.wasm --import 'seed=7' --invoke 'roll()' --fuel 5000
  pfxgen run mods/rammer --wit wit --invoke 'events.hit({x: 1, y: 2.5}, north)' --json`,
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
	flags.StringArrayVar(&c.invokes, "invoke", nil, "make this `call`, such as 'bump(1)' (may be repeated)")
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
	defer c.report.requests(game)
	pkgs := c.load(ctx, game, path)
	if len(pkgs) == 0 {
		return nil
	}
	pkg, dependencies := pkgs[len(pkgs)-1], pkgs[:len(pkgs)-1]
	calls, err := c.parse(game, slices.Concat(game.API().Exports, inner.Of(pkg).Offers))
	if err != nil {
		return err
	}
	for _, dependency := range dependencies {
		mod, err := game.Start(ctx, dependency)
		if c.report.log(mod); err != nil {
			c.report.failure(outcomeOf(dependency), err)
		}
	}

	var mod *runtime.Mod
	var profileErr error
	err = game.StartWith(ctx, pkg, func(m *runtime.Mod) { mod, profileErr = m, c.profile.start(m) })
	if profileErr != nil {
		return profileErr
	}
	if c.report.log(mod); err != nil {
		c.report.failure(outcomeOf(pkg), err)
		return nil
	}
	for i, call := range calls {
		if i == 0 || !c.oneTick {
			game.Mods.Tick()
		}
		result, err := mod.Call(ctx, call.Name, call.Args...)
		for m := range game.Mods.All() {
			c.report.log(m)
		}
		if err != nil {
			c.report.failure(outcome{Invoke: c.invokes[i]}, err)
			continue
		}
		value := wave.Format(result)
		c.report.success(outcome{Invoke: c.invokes[i], Value: value, Fuel: new(mod.FuelUsed())}, value)
	}
	return nil
}

// load returns the mod after its dependencies, or reports why it cannot.
func (c *runCommand) load(ctx context.Context, game *standin.Game, path string) []*runtime.Package {
	if c.witPath != "" {
		pkgs, refused := game.LoadAmong(ctx, path)
		for _, err := range refused {
			c.report.failure(outcome{}, err)
		}
		return pkgs
	}
	pkg, err := game.LoadPath(path)
	if err != nil {
		c.report.failure(outcome{}, err)
		return nil
	}
	return []*runtime.Package{pkg}
}

func (c *runCommand) newGame(path string) (*standin.Game, error) {
	limits, err := c.limits.load(c.witPath, func(bool) bool { return true })
	switch {
	case err != nil:
		return nil, err
	case c.witPath == "" && c.wit.world != "":
		return nil, usagef("--world needs --wit")
	case c.witPath == "":
		return newGame(standin.OwnAPI(path, limits), limits, c.cache, c.profile.options()...)
	}
	api, err := c.wit.loadAPI(c.witPath)
	if err != nil {
		return nil, err
	}
	return newGame(api, limits, c.cache, c.profile.options()...)
}

// parse reads every --import and --invoke, so that a slip in the last is found
// before the first runs.
func (c *runCommand) parse(game *standin.Game, exports []*schema.Interface) ([]wave.Call, error) {
	if len(c.invokes) == 0 {
		return nil, usagef("missing --invoke%s", listExports(exports))
	}
	for _, assignment := range c.imports {
		if err := game.Answer(assignment); err != nil {
			return nil, usagef("--import %s: %w", text.Quote(assignment), err)
		}
	}
	calls := make([]wave.Call, len(c.invokes))
	for i, invoke := range c.invokes {
		var err error
		switch calls[i], err = wave.ParseCall(exports, invoke); {
		case errors.Is(err, wave.ErrResource):
			return nil, fmt.Errorf("cannot invoke %s: %w", text.Quote(invoke), err)
		case err != nil:
			return nil, usagef("--invoke %s: %w", text.Quote(invoke), err)
		}
	}
	return calls, nil
}

func listExports(exports []*schema.Interface) string {
	var s strings.Builder
	for _, i := range exports {
		for _, f := range i.Funcs {
			fmt.Fprintf(&s, "\n  %s", text.Safe(i.Qualify(f.String())))
		}
	}
	if s.Len() == 0 {
		return ""
	}
	return "; the exports are:" + s.String()
}
