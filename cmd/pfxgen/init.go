package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/internal/tool/scaffold"
)

func newInitCommand() *cobra.Command {
	var clone string
	cmd := &cobra.Command{
		Use:   "init DIR",
		Short: "Start a new game",
		Long: `Init writes a small game into the new folder DIR: its mod API in wit/, the bindings, a mods/
folder, and a program that runs the mods there for a few ticks. It works at once with "go run .".

The game's go.mod points at the copy of pfx that this pfxgen was built from.`,
		Example: `  pfxgen init mygame
  pfxgen init mygame --pfx ~/src/pfx`,
		Args: exactArgs("DIR"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var pfx scaffold.Source
			if clone != "" {
				pfx, err = scaffold.SourceAt(clone)
			} else {
				pfx, err = scaffold.FindSource(cmd.Context())
			}
			if err == nil {
				err = scaffold.Game(args[0], pfx)
			}
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Made a game in %s. In there, start it with: go run .\n", args[0])
			}
			return err
		},
	}
	cmd.Flags().StringVar(&clone, "pfx", "", "build the game against the clone of pfx in this `folder`")
	_ = cmd.MarkFlagDirname("pfx") // fails only if there is no such flag
	return cmd
}
