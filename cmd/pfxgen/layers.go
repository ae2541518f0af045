package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tool/build"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/layers"
	"github.com/pfx-mod/pfx/runtime/packages"
)

type layersCommand struct {
	bases            []string
	variant, witPath string
	report           reporter
}

func newLayersCommand() *cobra.Command {
	var c layersCommand
	cmd := &cobra.Command{
		Use:   "layers MODS",
		Short: "Show the data that mods' layers come to",
		Long: `Layers composes the [layer] of each mod in the folder MODS, and prints every field with the
layer that supplied it. It compiles nothing, so it includes a mod that the game would refuse
for its code or its dependencies: pfxgen check finds those. Several --base files apply in the order
of their paths.`,
		Example: `  pfxgen layers mods --base arena.toml
  pfxgen layers mods --base arena.toml --variant ice-rink   the paths that one mod changes`,
		Args: exactArgs("MODS"),
		RunE: func(cmd *cobra.Command, args []string) error {
			c.report.begin(cmd)
			if err := c.run(args[0]); err != nil {
				return err
			}
			return c.report.end()
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&c.bases, "base", nil, "put the game's own data, from this TOML or JSON `file`, in the band base-game (may be repeated)")
	flags.StringVar(&c.variant, "variant", "", "print only the paths that the mod with this `id` changes")
	flags.StringVar(&c.witPath, "wit", "", "hold files to the limits.toml beside the WIT at this `path` (default: the default limits)")
	c.report.register(cmd)
	return cmd
}

func (c *layersCommand) run(dir string) error {
	all, err := c.readMods(dir)
	if err != nil {
		return err
	}
	variant := slices.IndexFunc(all, func(l *layers.Layer) bool { return l.ID() == c.variant })
	for _, path := range slices.Sorted(slices.Values(c.bases)) {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		l, err := layers.Parse(filepath.ToSlash(path), layers.BaseGame, path, data)
		if err != nil {
			return err
		}
		all = append(all, l)
	}

	switch {
	case c.variant == "":
		for f := range layers.Compose(all...).Fields() {
			c.print(f, fmt.Sprintf("%s = %s  # %s, %s", f.Path, f.Value, f.Layer, f.Band))
		}
	case variant < 0:
		return fmt.Errorf("%s has no mod %s with a layer", dir, text.Quote(c.variant))
	default:
		view := layers.Compose(all...)
		for _, path := range layers.Changed(layers.Compose(slices.Concat(all[:variant], all[variant+1:])...), view) {
			f, _ := view.Field(path...) // a field that it removes is null
			c.print(layers.Field{Path: path, Value: f.Value, Layer: c.variant, Band: all[variant].Band()}, path.String())
		}
	}
	return nil
}

func (c *layersCommand) print(f layers.Field, line string) {
	if c.report.json {
		line = jsonLine(f)
	}
	c.report.result(text.Safe(line))
}

// readMods returns the layers in dir, and reports the mods that it cannot read.
func (c *layersCommand) readMods(dir string) (all []*layers.Layer, err error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("there is no mods folder at %s", dir)
	}
	limits, err := build.ReadLimits(c.witPath)
	if err != nil {
		return nil, err
	}
	found, err := packages.Scan(limits, dir)
	if err != nil {
		return nil, err
	}
	entries, refused := found.Distinct(limits)
	for _, r := range append(found.Refused, refused...) {
		c.report.failure(outcome{}, r)
	}
	for _, e := range entries {
		source, err := e.Read(limits)
		if err = cmp.Or(err, build.CheckTables(e.Manifest, e.Path)); err != nil {
			c.report.failure(outcome{}, err)
		} else if l, err := layers.Read(source); err != nil {
			c.report.failure(outcome{}, &runtime.Refusal{ID: e.Manifest.ID, Folder: e.Path, Reason: "has a bad layer: " + text.Safe(err.Error())})
		} else if l != nil {
			all = append(all, l)
		}
	}
	return all, nil
}
