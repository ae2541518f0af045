package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/internal/tool/build"
	"github.com/pfx-mod/pfx/runtime/checks"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// sandboxFlags stand in for what a game gives its host, and tells package checks.
type sandboxFlags struct {
	tier, grantsFile string
	grant, tables    []string
	side             string
}

func (f *sandboxFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.tier, "highest-tier", "", "host mods up to this `tier` (default: as sandbox.toml beside the WIT says, or extended)")
	flags.StringVar(&f.grantsFile, "permissions", "", "take the player's grants from this `file` (default: whatever a mod requires is granted)")
	flags.StringArrayVar(&f.grant, "grant", nil, "also grant this `permission` to any mod that declares it (may be repeated)")
	registerTables(cmd, &f.tables)
	flags.StringVar(&f.side, "side", "", "run mods on this `side`, client or server, for imports that have a @side")
}

func registerTables(cmd *cobra.Command, tables *[]string) {
	cmd.Flags().StringArrayVar(tables, "table", nil, "accept the table of this `name` in mod.toml, which the game's own extension claims (may be repeated)")
}

// apply gives the game the terms of the one whose WIT is at witPath, which may be
// empty, and returns the context to run its mods in.
func (f *sandboxFlags) apply(ctx context.Context, game *standin.Game, witPath string) (context.Context, error) {
	config, err := readSandbox(witPath)
	if err != nil {
		return nil, err
	}
	if f.tier != "" {
		if config.HighestTier, err = sandbox.ParseTier(f.tier); err != nil {
			return nil, usagef("--highest-tier: %w", err)
		}
	}
	if f.side != "" && !slices.Contains(annotation.Sides, f.side) {
		return nil, usagef("--side: there is no side %q%s", f.side, spell.Hint(f.side, annotation.Sides))
	}
	grants := new(sandbox.Grants) // only consulted: given to the policy, the player's file could change
	if f.grantsFile != "" {
		_, statErr := os.Stat(f.grantsFile) // a game takes a missing file for no grants, but here it is surely a slip
		grants, err = sandbox.OpenGrants(f.grantsFile)
		if err := cmp.Or(statErr, err); err != nil {
			return nil, err
		}
	}
	stored := inner.Of(sandbox.New(sandbox.Config{Grants: grants}))
	config.Approve = func(p sandbox.Permission) bool {
		return f.grantsFile == "" && !p.Optional || slices.Contains(f.grant, p.Name) || stored.Holds(p)
	}
	game.UseSandbox(config)
	game.Use(standin.Tables(f.tables))
	return checks.WithSide(ctx, checks.Side(f.side)), nil
}

func readSandbox(witPath string) (sandbox.Config, error) {
	if witPath == "" {
		return sandbox.Config{HighestTier: sandbox.Trusted}, nil // with no WIT, a tier opens nothing
	}
	path := build.FindBeside(witPath, "sandbox.toml")
	if path == "" {
		return sandbox.Config{}, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return sandbox.Config{}, err
	}
	config, err := sandbox.ParseConfig(data)
	if err != nil {
		return config, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// requests prints what mods have asked the player for.
func (r *reporter) requests(permissions []sandbox.Permission) {
	for _, p := range permissions {
		fmt.Fprintf(r.stderr, "mod `%s` asked for the permission `%s` (%s); --grant gives it\n", p.Mod, p.Name, traits(p))
	}
}
