package main

import (
	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/gen"
	"github.com/pfx-mod/pfx/wit"
)

func newHostCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "host WIT --out DIR",
		Short: "Generate a game's Go bindings",
		Long: `Host writes the Go that a game needs to run mods of one world. WIT is a file, or a folder
with its dependencies in deps/. DIR becomes the world's package, with a package beneath it for
each interface, and must be inside a Go module.

Run it again when the WIT changes. It deletes the files that it no longer makes, and no others.`,
		Example: `  pfxgen host wit --out play
  //go:generate go tool pfxgen host --world play --out play wit`,
	}
	return bindingsCommand(cmd, func(model *wit.Model, world func() (*wit.World, error), out string) error {
		return writeGo(out, func(target gen.Target) (gen.Files, error) {
			if model.Root.Builtin() {
				return gen.Builtins(model.Root, target)
			}
			w, err := world()
			if err != nil {
				return nil, err
			}
			if lowered, err := w.Lower(); err == nil { // else gen.Host fails
				warn(cmd.ErrOrStderr(), lowered.Warnings)
			}
			return gen.Host(w, target)
		})
	})
}

// writeGo makes the folder out the package of a world's bindings.
func writeGo(out string, generate func(gen.Target) (gen.Files, error)) error {
	target, err := gen.Locate(out)
	if err != nil {
		return err
	}
	files, err := generate(target)
	if err != nil {
		return err
	}
	return gen.Write(out, files)
}

// A generator writes a model's bindings to the folder out. world returns the one that the flags choose.
type generator func(model *wit.Model, world func() (*wit.World, error), out string) error

// bindingsCommand gives cmd the arguments, flags and steps that host and guest share.
func bindingsCommand(cmd *cobra.Command, generate generator) *cobra.Command {
	var flags witFlags
	var out string
	cmd.Args = exactArgs("WIT")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if out == "" {
			return usagef("missing --out, the folder for the bindings")
		}
		model, err := wit.Load(args[0], flags.options)
		if err != nil {
			return err
		}
		return generate(model, func() (*wit.World, error) { return flags.choose(model, args[0]) }, out)
	}
	cmd.Flags().StringVar(&out, "out", "", "the `folder` for the world's package")
	_ = cmd.MarkFlagDirname("out") // fails only if there is no such flag
	flags.register(cmd)
	return cmd
}
