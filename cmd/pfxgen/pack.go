package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/script"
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
		Long: `Pack writes the mod.toml, the entry, the assets and any Lua scripts of the mod in DIR as a .pfxmod, which
players drop into their mods folder. It has the folder's fingerprint, and the same files give
the same bytes on every machine. The mod's data folder is left out.

A game sees packages only if it loads its mods with a manager, or packages.LoadDir.`,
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
	if err := build.CheckNames(mod, dir); err != nil {
		return err
	}
	m := mod.Manifest()
	if info, err := os.Stat(out); out == "" || os.IsPathSeparator(out[len(out)-1]) || err == nil && info.IsDir() {
		out = filepath.Join(out, m.ID+"-"+m.Version+archive.Ext)
	}
	if !modfolder.IsArchive(out) {
		return usagef("--out must end in %s, since games pass over other files, or in / to make a folder", archive.Ext)
	}
	if isWithin(filepath.Join(dir, "assets"), out) {
		return usagef("--out must not be among the mod's assets, or the package would hold itself")
	}
	if script.IsEntry(m.Entry) && isWithin(filepath.Join(dir, script.Folder), out) {
		return usagef("--out must not be among the mod's scripts, or the package would hold itself")
	}
	if err := writePackage(out, mod, limits); err != nil {
		return err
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
	if err := build.CheckTables(e.Manifest, dir); err != nil {
		return nil, err
	}
	return e.Read(limits)
}

func writePackage(path string, mod *runtime.Source, limits runtime.Limits) error {
	var data bytes.Buffer
	if err := errors.Join(archive.Write(&data, mod), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	// Packing the same files gives the same bytes, so any other zip, or an edit, shows.
	return output{path, "a package", func(path string) bool {
		old, err := archive.ReadFile(path, limits)
		if err != nil {
			return false
		}
		var again bytes.Buffer
		file, err := os.ReadFile(path)
		return err == nil && archive.Write(&again, old) == nil && bytes.Equal(again.Bytes(), file)
	}}.write(data.Bytes())
}

// isWithin reports whether path, which need not exist, lies in the folder dir.
func isWithin(dir, path string) bool {
	want, err := os.Stat(dir)
	path, _ = filepath.Abs(path) // writing fails in the same way, and says why
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, want) {
			return true
		}
	}
	return false
}

// leftOut names what an author might have expected in the package.
func leftOut(dir string, m runtime.Manifest) (names []string) {
	entries, _ := os.ReadDir(dir) // only a note rests on this
	packed := []string{"mod.toml", m.Entry, "assets", "data"}
	if script.IsEntry(m.Entry) {
		packed = append(packed, script.Folder, build.BindingsFolder) // the second is only for an editor
	}
	for _, e := range entries {
		name := e.Name()
		if !modfolder.IsClutter(name) && !modfolder.IsArchive(name) && !slices.Contains(packed, name) {
			names = append(names, name)
		}
	}
	return names
}
