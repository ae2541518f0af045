package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/gen"
	"github.com/pfx-mod/pfx/internal/tool/rustgen"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
	"github.com/pfx-mod/pfx/wit/diff"
)

// witFlags are the flags of every command that takes WIT.
type witFlags struct {
	world   string
	options wit.Options
}

func (f *witFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.world, "world", "", "the world's `name`, or its full name; a package with one world needs none")
	flags.StringSliceVar(&f.options.Features, "feature", nil, "turn on the @unstable items of this `feature` (may be repeated)")
	flags.BoolVar(&f.options.AllFeatures, "all-features", false, "turn on every @unstable item")
}

// loadWorld reads the WIT file or folder at path, and returns the chosen world.
func (f *witFlags) loadWorld(path string) (*wit.World, error) {
	model, err := wit.Load(path, f.options)
	if err != nil {
		return nil, err
	}
	return f.choose(model, path)
}

func (f *witFlags) choose(model *wit.Model, path string) (*wit.World, error) {
	world, err := model.World(f.world)
	switch {
	case err == nil:
		return world, nil
	case f.world == "" && len(model.Root.Worlds) > 1:
		return nil, fmt.Errorf("%s: %w with --world", path, err)
	}
	return nil, fmt.Errorf("%s: %w", path, err)
}

func newWitCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "wit", Short: "Check a mod API, or compare two versions of one"}
	cmd.AddCommand(newWitCheckCommand(), newWitDiffCommand())
	return cmd
}

func newWitCheckCommand() *cobra.Command {
	var flags witFlags
	cmd := &cobra.Command{
		Use:   "check WIT",
		Short: "Parse and resolve a WIT file or folder",
		Long: `Check parses and resolves WIT, which is a file, or a folder with its dependencies in deps/.
It lists the package's worlds, and warns of any that uses a feature which pfx turns off, or has
names for which no mod can be built in Rust.
With --world it lists only that world, and refuses it for a feature that is off.`,
		Example: `  pfxgen wit check wit
  pfxgen wit check api.wit --world play --feature weather`,
		Args: exactArgs("WIT"),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := wit.Load(args[0], flags.options)
			if err != nil {
				return err
			}
			worlds := model.Root.Worlds
			if flags.world != "" {
				world, err := flags.choose(model, args[0])
				if err != nil {
					return err
				}
				worlds = []*wit.World{world}
			}
			for _, world := range worlds {
				if err := checkWorld(cmd.ErrOrStderr(), model, world, flags.world != ""); err != nil {
					return err
				}
			}
			out := cmd.OutOrStdout()
			fmt.Fprintf(out, "package %s: %s, %s\n", model.Root.PackageName,
				countOf(len(model.Root.Interfaces), "interface"), countOf(len(model.Root.Worlds), "world"))
			for _, world := range worlds {
				fmt.Fprintf(out, "world %s: %s, %s\n", world.Name, countOf(len(world.Imports), "import"), countOf(len(world.Exports), "export"))
			}
			return nil
		},
	}
	flags.register(cmd)
	return cmd
}

// checkWorld prints a world's warnings. A feature that is off is only one of them
// unless the world was chosen, since the game may use another in the package.
func checkWorld(stderr io.Writer, model *wit.Model, world *wit.World, chosen bool) error {
	var warnings []*wit.Error
	lowered, err := world.Lower()
	switch refusal, _ := errors.AsType[*wit.Error](err); {
	case err == nil:
		clashes, err := rustgen.Clashes(model, world)
		if err != nil {
			return err
		}
		warnings = slices.Concat(lowered.Warnings, clashes)
	case !chosen && refusal != nil && refusal.Feature != "":
		warnings = []*wit.Error{refusal}
	default:
		return err
	}
	warn(stderr, warnings)
	return nil
}

func warn(stderr io.Writer, warnings []*wit.Error) {
	const most = 10
	for _, warning := range warnings[:min(len(warnings), most)] {
		fmt.Fprintln(stderr, "warning:", warning)
	}
	if len(warnings) > most {
		fmt.Fprintf(stderr, "warning: and %d more\n", len(warnings)-most)
	}
}

func newWitDiffCommand() *cobra.Command {
	var flags witFlags
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Say whether mods made for one version of an API load on another",
		Long: `Diff lists what in NEW would break mods made for OLD, what NEW adds, and the version that
NEW therefore needs. It exits 1 when NEW's version claims a compatibility that it lacks,
or when a compatible version changes a name in generated Go.`,
		Example: `  pfxgen wit diff released/wit wit
  pfxgen wit diff v1.wit v2.wit --world play`,
		Args: exactArgs("OLD", "NEW"),
		RunE: func(cmd *cobra.Command, args []string) error {
			var worlds [2]*wit.World
			var apis [2]*schema.World
			for i, path := range args {
				world, err := flags.loadWorld(path)
				if err != nil {
					return err
				}
				worlds[i] = world
				if apis[i], err = world.Schema(); err != nil {
					return err
				}
			}
			renamed, err := gen.Renamed(worlds[0], worlds[1])
			if err != nil {
				return err
			}
			for _, line := range renamed {
				fmt.Fprintln(cmd.OutOrStdout(), "renamed:", line)
			}
			report := diff.Compare(apis[0], apis[1])
			fmt.Fprint(cmd.OutOrStdout(), report)
			if len(renamed) > 0 && schema.Compatible(report.NewVersion, report.OldVersion) {
				return errors.Join(report.Err(), errRenamed)
			}
			return report.Err()
		},
	}
	flags.register(cmd)
	return cmd
}

var errRenamed = errors.New("Go code would lose a name that it uses, or get something else by it; " + //nolint:staticcheck // Go is a proper noun
	"give what is new another name, or a `@since` if it is a type or a function")

// countOf returns "1 mod" or "2 mods".
func countOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
