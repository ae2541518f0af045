package main

import (
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/internal/tool/build"
)

func newBuildCommand() *cobra.Command {
	var flags witFlags
	var opts build.Options
	var watch bool
	cmd := &cobra.Command{
		Use:   "build DIR [--out MODS]",
		Short: "Build a mod from Go, Rust, C, C++ or a ready .wasm",
		Long: `Build compiles the source in DIR with its language's own compiler, makes the result a component,
and loads it as the game would. Only then does it write MODS/<id>/, with the manifest and assets/.
It replaces and removes only files that it wrote and that nobody has edited since, and stops if
another is in the way. The same source and compiler give the same bytes. For that, RUSTFLAGS is
ignored: put flags under [target.wasm32-unknown-unknown] in .cargo/config.toml.

For any other language, compile a wasip1 module or a component yourself, and give it with --module.
A .wasm at the top of DIR is taken without that, if DIR has no source that pfxgen compiles.
A module from a plain "go build" lacks pfx's changes to Go's runtime, and may run out of fuel once
its heap passes 1 MiB.

The mod's calls to WASI are answered inside its sandbox, by code that costs fuel and takes 64 KiB of its
memory limit. What it prints goes to its log. Its environment has only GOMEMLIMIT, at three quarters
of the memory limit that it starts under. A host other than pfx leaves that as it was at the build.

The game's API and limits.toml are those in DIR/wit, unless --wit gives others. A mod that was
made with --feature is built with it too.

With --watch it builds again whenever the source, the API or the limits change, until it is
interrupted. A build that fails is reported, and leaves the last good one in place. It does not watch
hidden files, what builds write, or dependencies outside DIR.`,
		Example: `  pfxgen build hello --out mods
  pfxgen build . --out ../game/mods --wit ../game/wit
  pfxgen build hello --module hello/zig-out/bin/hello.wasm
  pfxgen build hello --watch`,
		Args: exactArgs("DIR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.Source, opts.World, opts.Features, opts.Output = args[0], flags.world, flags.options, cmd.ErrOrStderr()
			if isWithin(filepath.Join(opts.Source, "assets"), opts.Out) {
				return usagef("--out must not be among the mod's assets, or the mod would hold itself")
			}
			if watch {
				return watchBuilds(cmd, opts)
			}
			mod, err := build.Mod(cmd.Context(), opts)
			if err == nil {
				printBuilt(cmd, mod)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&opts.Out, "out", "mods", "the mods `folder`")
	cmd.Flags().StringVar(&opts.WIT, "wit", "", "check the mod against the API at this `path`")
	cmd.Flags().StringVar(&opts.Module, "module", "", "take this ready .wasm `file`, and compile nothing")
	cmd.Flags().BoolVar(&watch, "watch", false, "build again at each change, until interrupted")
	_ = cmd.MarkFlagDirname("out") // fails only if there is no such flag
	flags.register(cmd)
	registerTables(cmd, &opts.Tables)
	return cmd
}

func printBuilt(cmd *cobra.Command, mod build.Result) {
	fmt.Fprintf(cmd.OutOrStdout(), "%s: %s %s, %d bytes, fingerprint %s\n", mod.Folder, mod.Manifest.ID, mod.Manifest.Version, mod.Size, mod.Fingerprint)
}

func watchBuilds(cmd *cobra.Command, opts build.Options) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return build.Watch(ctx, opts, func(mod build.Result, err error) {
		if err != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), err)
		} else {
			printBuilt(cmd, mod)
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "watching %s for changes\n", opts.Source)
	})
}
