package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/checks"
	"github.com/pfx-mod/pfx/runtime/manager"
)

type checkCommand struct {
	witPath, cache, phase string

	wit     witFlags
	limits  limitFlags
	sandbox sandboxFlags
	report  reporter
}

func newCheckCommand() *cobra.Command {
	var c checkCommand
	cmd := &cobra.Command{
		Use:   "check MODS --wit WIT",
		Short: "Load a folder of mods as the game would",
		Long: `Check loads each folder, package and installed mod in MODS, under the game's API and limits,
as a game's manager does. It starts each, @start too, with imports that return zero values. It prints
the id, version and fingerprint of each mod that starts, and exits 1 if any is refused or stops.

It starts from the default limits, then reads the limits.toml in or beside the WIT, and then applies
the flags. With --cache it fills that folder, and fails if it cannot.`,
		Example: `  pfxgen check mods --wit wit
  pfxgen check mods --wit api.wit --world play --memory-bytes 8388608 --json
  pfxgen check mods --wit wit --cache /var/cache/mygame`,
		Args: exactArgs("MODS"),
		RunE: func(cmd *cobra.Command, args []string) error {
			c.report.begin(cmd)
			if err := c.run(cmd.Context(), args[0]); err != nil {
				return err
			}
			return c.report.end()
		},
	}
	cmd.Flags().StringVar(&c.witPath, "wit", "", "the game's API: a WIT file or folder at this `path`")
	registerCache(cmd, &c.cache)
	c.wit.register(cmd)
	c.report.register(cmd)
	c.sandbox.register(cmd)
	cmd.Flags().StringVar(&c.phase, "phase", "", "start mods in this `phase`, for imports that have a @phase")
	c.limits.register(cmd, "serve pfx:mods/log (default: as limits.toml says, or without one, if the world imports it)")
	return cmd
}

func (c *checkCommand) run(ctx context.Context, dir string) error {
	_, dirErr := os.Stat(dir)
	_, manifestErr := os.Stat(filepath.Join(dir, "mod.toml"))
	switch {
	case c.witPath == "":
		return usagef("missing --wit, the game's API")
	case errors.Is(dirErr, fs.ErrNotExist): // a game takes that for no mods, but here it is surely a slip
		return fmt.Errorf("there is no mods folder at %s", dir)
	case manifestErr == nil:
		return usagef("%s is one mod, but MODS is the folder that holds the mods, such as %s", dir, filepath.Join(dir, ".."))
	}
	api, err := c.wit.loadAPI(c.witPath)
	if err != nil {
		return err
	}
	limits, err := c.limits.load(c.witPath, func(hasFile bool) bool { return !hasFile && standin.ImportsLog(api) })
	if err != nil {
		return err
	}
	game, err := newGame(api, limits, c.cache)
	if err != nil {
		return err
	}
	defer game.Close()
	if ctx, err = c.sandbox.apply(ctx, game, c.witPath); err != nil {
		return err
	}
	ctx = checks.WithPhase(ctx, c.phase)
	loaded := map[string]*runtime.Mod{}
	var cacheErr error
	mods, err := game.Open(ctx, standin.Cast{Config: manager.Config{Dirs: []string{dir}}}, func(m *runtime.Mod) {
		loaded[m.ID()] = m
		if err := m.Package().CacheError(); err != nil && c.cache != "" && cacheErr == nil {
			cacheErr = fmt.Errorf("cannot keep mod `%s` in the cache: %w", m.ID(), err)
		}
	})
	if err := cmp.Or(err, cacheErr); err != nil {
		return err
	}
	c.print(standin.TakeNotices(mods), loaded)
	return nil
}

// print reports on the mods that loaded, and then on those that were refused.
func (c *checkCommand) print(notices []manager.Notice, loaded map[string]*runtime.Mod) {
	failed := map[string]bool{} // one that fails in `save` has started first
	for _, n := range notices {
		failed[n.ID] = failed[n.ID] || n.Kind == manager.NoticeStopped
	}
	var refused []manager.Notice
	for _, n := range notices {
		switch {
		case isRefusal(n):
			refused = append(refused, n)
		case n.Kind == manager.NoticeStarted && !failed[n.ID]:
			o := outcomeOf(loaded[n.ID].Package())
			c.report.success(o, o.ID+" "+o.Version+" "+o.Fingerprint)
		default:
			c.report.notice(n, loaded)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(loaded)) {
		c.report.log(loaded[id])
	}
	for _, n := range refused {
		c.report.notice(n, loaded)
	}
	if all := len(loaded) + len(refused); !c.report.json {
		c.report.result(fmt.Sprintf("%d of %s started", all-c.report.failures, countOf(all, "mod")))
	}
}

// loadAPI is like loadWorld, and returns what the game's bindings would hold.
func (f *witFlags) loadAPI(path string) (runtime.API, error) {
	world, err := f.loadWorld(path)
	if err != nil {
		return runtime.API{}, err
	}
	api, err := world.Schema()
	if err != nil {
		return runtime.API{}, err
	}
	return *api, nil
}

func registerCache(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "cache", "", "keep compiled mods in this `folder` (default: pfx, in the user's cache folder)")
}

// newGame takes any error for wrong usage, since a limits.toml has been checked
// by now and only a flag can be at fault.
func newGame(api runtime.API, limits runtime.Limits, cache string, options ...runtime.Option) (*standin.Game, error) {
	game, err := standin.New(api, limits, append(options, runtime.WithCache(cache))...)
	if err != nil {
		return nil, usageError{err}
	}
	return game, nil
}
