package main

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/gen"
	"github.com/pfx-mod/pfx/internal/tool/luagen"
	"github.com/pfx-mod/pfx/wit"
)

func newGuestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "guest WIT --out DIR",
		Short: "Generate a Go mod's bindings, or a Lua mod's annotations",
		Long: `Guest writes the Go that a mod needs to call a game's imports and to answer its calls. WIT is a
file, or a folder with its dependencies in deps/. DIR becomes the world's package, with a package
beneath it for each interface, and must be inside a Go module. The bindings need only the
standard library, and also compile natively, so that go test can run the mod's logic.

With --lang lua it writes DIR/api.lua, from which an editor completes and checks the game's API.

Run it again when the WIT changes. It deletes the files that it no longer makes, and no others.`,
		Example: `  pfxgen guest wit --out play
  pfxgen guest ../game/wit --world play --out play
  pfxgen guest wit --lang lua --out mods/brittle/bindings`,
	}
	language := cmd.Flags().String("lang", "go", "the mod's `language`: go|lua")
	return bindingsCommand(cmd, func(_ *wit.Model, world func() (*wit.World, error), out string) error {
		w, err := world()
		switch {
		case *language != "go" && *language != "lua":
			return usagef("--lang is go or lua; `pfxgen build` writes the bindings for Rust and C")
		case err != nil:
			return err
		case *language == "lua":
			return writeAnnotations(w, out)
		}
		return writeGo(out, func(target gen.Target) (gen.Files, error) { return gen.Guest(w, target) })
	})
}

func writeAnnotations(world *wit.World, dir string) error {
	text, err := luagen.Annotations(world)
	if err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	if err != nil {
		return err
	}
	return output{filepath.Join(dir, luagen.AnnotationsFile), "a file of annotations", func(path string) bool {
		old, err := os.ReadFile(path)
		return err == nil && bytes.HasPrefix(old, []byte(luagen.Header))
	}}.write(text)
}
