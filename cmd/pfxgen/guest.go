package main

import (
	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/gen"
	"github.com/pfx-mod/pfx/wit"
)

func newGuestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "guest WIT --out DIR",
		Short: "Generate a Go mod's bindings",
		Long: `Guest writes the Go that a mod needs to call a game's imports and to answer its calls. WIT is a
file, or a folder with its dependencies in deps/. DIR becomes the world's package, with a package
beneath it for each interface, and must be inside a Go module. The bindings need only the
standard library, and also compile natively, so that go test can run the mod's logic.

Run it again when the WIT changes. It deletes the files that it no longer makes, and no others.`,
		Example: `  pfxgen guest wit --out play
  pfxgen guest ../game/wit --world play --out play`,
	}
	return bindingsCommand(cmd, func(_ *wit.Model, world func() (*wit.World, error), target gen.Target) (gen.Files, error) {
		w, err := world()
		if err != nil {
			return nil, err
		}
		return gen.Guest(w, target)
	})
}
