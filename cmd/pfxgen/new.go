package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/internal/tool/scaffold"
	"github.com/pfx-mod/pfx/wit"
)

func newNewCommand() *cobra.Command {
	var flags witFlags
	var language, witPath string
	languages := strings.Join(scaffold.Languages, "|")
	cmd := &cobra.Command{
		Use:   "new DIR --lang " + languages + " --wit WIT",
		Short: "Start a new mod",
		Long: `New writes the source of a mod into the new folder DIR, whose name is the mod's id: a manifest,
a copy of the game's API and limits, a world of the mod's own that includes the game's, bindings,
and a stub for each export. It builds at once with "pfxgen build".

A mod in C or C++ needs wit-bindgen on the PATH. With --lang wasm there are no bindings or stubs:
that is for a language which you compile yourself, such as Zig, AssemblyScript or JavaScript.

Two kinds need no build, so DIR can be in the game's mods folder. One in Lua gets a script, and
annotations with which an editor completes and checks the game's API; "pfxgen guest --lang lua"
writes those again. With --lang data the mod has no code, only a layer over the game's data.`,
		Example: `  pfxgen new mods/brittle --lang lua --wit wit
  pfxgen new hello --lang go --wit wit
  pfxgen new rammer --lang rust --wit ../game/wit --world driver`,
		Args: exactArgs("DIR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case language == "":
				return usagef("missing --lang, which is one of %s", languages)
			case !slices.Contains(scaffold.Languages, language):
				return usagef("unknown language %q; --lang is one of %s", language, languages)
			case witPath == "":
				return usagef("missing --wit, the game's API")
			case language == "rust" && flags.options.AllFeatures:
				return usagef("Rust's bindings need each feature by name, so use --feature")
			}
			opts, err := flags.loadGame(witPath)
			if err != nil {
				return err
			}
			opts.Language = language
			if err := scaffold.Mod(cmd.Context(), args[0], opts); err != nil {
				return err
			}
			if file := map[string]string{"lua": "main.lua", "data": "assets/layer.toml"}[language]; file != "" {
				fmt.Fprintf(cmd.OutOrStdout(), "Made a mod in %s. Edit %s; it needs no build.\n", args[0], filepath.Join(args[0], file))
				return nil
			}
			next := []string{"pfxgen build", args[0]}
			if language == "wasm" {
				next = append(next, "--module FILE.wasm")
			}
			for _, feature := range opts.Features.Features {
				next = append(next, "--feature", feature)
			}
			if opts.Features.AllFeatures {
				next = append(next, "--all-features")
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Made a mod in %s. Build it with: %s\n", args[0], strings.Join(next, " "))
			return nil
		},
	}
	cmd.Flags().StringVar(&language, "lang", "", "the mod's `language`: "+languages)
	cmd.Flags().StringVar(&witPath, "wit", "", "the game's API: a WIT file, or a folder with deps/ (`path`)")
	// This fails only if there is no such flag.
	_ = cmd.RegisterFlagCompletionFunc("lang", cobra.FixedCompletions(scaffold.Languages, cobra.ShellCompDirectiveNoFileComp))
	flags.register(cmd)
	return cmd
}

// loadGame reads the API that a mod is to be made for.
func (f *witFlags) loadGame(path string) (game scaffold.ModOptions, err error) {
	game = scaffold.ModOptions{WIT: path, Features: f.options}
	if game.Model, err = wit.Load(path, f.options); err == nil {
		game.World, err = f.choose(game.Model, path)
	}
	return game, err
}
