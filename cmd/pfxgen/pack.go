package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/internal/atomicfile"
	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tool/build"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
)

func newPackCommand() *cobra.Command {
	var out, witPath string
	cmd := &cobra.Command{
		Use:   "pack DIR [--out FILE]",
		Short: "Make a mod's folder into one file",
		Long: `Pack writes the mod.toml, the component and the assets of the mod in DIR as a .pfxmod, which
players drop into their mods folder. It has the folder's fingerprint, and the same files give
the same bytes on every machine. The mod's data folder is left out.

A game sees packages only if it loads its mods with packages.LoadDir.`,
		Example: `  pfxgen pack mods/counter                        writes counter-1.0.0.pfxmod
  pfxgen pack mods/counter --out dist/counter.pfxmod`,
		Args: exactArgs("DIR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return pack(args[0], out, witPath, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write this `file`, or into this folder (default: ID-VERSION.pfxmod)")
	cmd.Flags().StringVar(&witPath, "wit", "", "hold its files to the limits.toml beside the WIT at this `path` (default: the default limits)")
	return cmd
}

func pack(dir, out, witPath string, stdout, stderr io.Writer) error {
	limits, err := build.ReadLimits(witPath)
	if err != nil {
		return err
	}
	mod, err := readToPack(dir, limits)
	if err != nil {
		return err
	}
	m := mod.Manifest()
	if info, err := os.Stat(out); out == "" || os.IsPathSeparator(out[len(out)-1]) || err == nil && info.IsDir() {
		out = filepath.Join(out, m.ID+"-"+m.Version+archive.Ext)
	}
	if !archive.Named(out) {
		return usagef("--out must end in %s, or games will pass over it", archive.Ext)
	}
	if err := writePackage(out, mod); err != nil {
		return fmt.Errorf("cannot write %s: %w", out, err)
	}
	if left := leftOut(dir, m); len(left) > 0 {
		fmt.Fprintf(stderr, "left out %s; only files under assets/ go with a mod\n", text.List(left))
	}
	_, err = fmt.Fprintln(stdout, out, m.ID, m.Version, mod.Fingerprint())
	return err
}

// readToPack reads a folder of any name, since a package's id is in its manifest alone.
func readToPack(dir string, limits runtime.Limits) (_ *runtime.Source, err error) {
	defer func() {
		if refusal, ok := errors.AsType[*runtime.Refusal](err); ok {
			refusal.Folder = dir
		}
	}()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("DIR must be a mod's folder: %w", err)
	}
	defer root.Close()
	e, err := packages.FromFS(root.FS(), limits)
	if err != nil {
		return nil, err
	}
	return e.Read(limits)
}

func writePackage(path string, mod *runtime.Source) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close()
	file, err := atomicfile.Create(root, filepath.Base(path))
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := archive.Write(file, mod); err != nil {
		return err
	}
	return file.Commit()
}

// leftOut names what an author might have expected in the package.
func leftOut(dir string, m runtime.Manifest) (names []string) {
	entries, _ := os.ReadDir(dir) // only a note rests on this
	for _, e := range entries {
		name := e.Name()
		if !modfolder.IsClutter(name) && !archive.Named(name) && !slices.Contains([]string{"mod.toml", m.Entry, "assets", "data"}, name) {
			names = append(names, name)
		}
	}
	return names
}
