package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/internal/disk"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tool/build"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
	"github.com/pfx-mod/pfx/runtime/packages/resolve"
	"github.com/pfx-mod/pfx/runtime/packages/store"
)

type installCommand struct {
	from, enable, disable []string
	lockPath              string
	upgrade               bool
}

func newInstallCommand() *cobra.Command {
	var c installCommand
	flags := storeFlags{creates: true}
	cmd := flags.command(&cobra.Command{
		Use:   "install FILE|ID[@RANGE]... [--mods MODS] [--from DIR]",
		Short: "Install mods, with what they need",
		Long: `Install puts mods into the store inside MODS, where the game's next load finds them. Each is a
package, a mod's folder, or an id to look up in --from, where dependencies come from too.
Installed versions stay wherever they can, and otherwise the newest is taken. With --wit, versions
that the game's API cannot run are passed over. Either all of it happens, or none.

A range, --enable and --disable are remembered for later installs. To choose the provider of a
capability, install it by name and remove any other. Nothing is compiled: "pfxgen check" says whether
the game will take a mod.

A mod's grants and data go on only to an update that you ask for: by name, --upgrade or --lock.
A file or a folder names the mod only if the id is in its path, as in Racer_v2.zip.

A game sees installed mods only if it loads them with a manager, or packages.LoadDir.`,
		Example: `  pfxgen install racer-2.0.0.pfxmod --mods mods
  pfxgen install racer base@^1.2 --from downloads --enable racer/storms
  pfxgen install --upgrade --from downloads
  pfxgen install --lock server.lock.json --from downloads`,
	}, c.run)
	cmd.Flags().StringArrayVar(&c.from, "from", nil, "choose among the packages in this `folder` (may be repeated)")
	cmd.Flags().BoolVar(&c.upgrade, "upgrade", false, "take the newest version of each id, or with none, of every mod")
	cmd.Flags().StringSliceVar(&c.enable, "enable", nil, "turn on a mod's feature, given as `ID/FEATURE` (may be repeated)")
	cmd.Flags().StringSliceVar(&c.disable, "disable", nil, "turn off `ID/FEATURE`, which may be ID/default (may be repeated)")
	cmd.Flags().StringVar(&c.lockPath, "lock", "", "install the mods of the lock in this `file`, and remove the rest")
	return cmd
}

func (c *installCommand) run(r *storeRun, args []string) error {
	order := store.Order{Ranges: map[string]deps.Range{}, Features: map[store.Feature]bool{}, Upgrade: c.upgrade}
	switch empty := len(args)+len(c.enable)+len(c.disable) == 0 && !c.upgrade; {
	case empty && c.lockPath == "":
		return usagef("missing the argument FILE or ID")
	case !empty && c.lockPath != "":
		return usagef("--lock says what to install, so it goes with no other mods, features or --upgrade")
	case c.upgrade && len(c.from) == 0:
		return usagef("--upgrade needs --from, the folder with the newer versions")
	}
	for i, arg := range slices.Concat(c.enable, c.disable) {
		id, name, _ := strings.Cut(arg, "/")
		if id == "" || name == "" {
			return usagef("%s is not a feature, which is written ID/FEATURE", text.Quote(arg))
		}
		order.Features[store.Feature{ID: id, Name: name}] = i < len(c.enable)
	}
	var problems []error
	for _, arg := range args {
		problems = append(problems, c.add(r, &order, arg))
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	var unsuited []error
	for _, dir := range c.from {
		r.Progress(store.Progress{Doing: "reading " + text.Safe(dir)})
		found, err := store.Shelf(dir, r.limits)
		if err != nil {
			return err
		}
		for _, refusal := range found.Refused {
			fmt.Fprintln(&r.notes, "passed over:", refusal)
		}
		for _, e := range found.Entries {
			if err := build.CheckTables(e.Manifest, e.Path); err != nil {
				fmt.Fprintln(&r.notes, "passed over:", err)
			} else if err := r.checkAPI(e); err != nil {
				unsuited = append(unsuited, err)
			} else {
				order.From = append(order.From, e)
			}
		}
	}
	err := c.install(r, order)
	if err != nil && len(unsuited) > 0 {
		fmt.Fprintf(&r.notes, "passed over %s for the API's version, such as: %v\n", countOf(len(unsuited), "package"), unsuited[0])
	}
	if _, ok := errors.AsType[*resolve.Conflict](err); ok && len(c.from) == 0 {
		err = fmt.Errorf("%w\ndependencies come from --from DIR; without it, only the mods named and those installed were tried", err)
	}
	return err
}

func (c *installCommand) install(r *storeRun, order store.Order) error {
	if c.lockPath == "" {
		change, err := r.Install(r.Context(), order)
		for _, e := range order.Packages {
			id := e.Manifest.ID
			if _, replaced := change.Before.Lock.Get(id); replaced && slices.Contains(change.SetAside, id) && slices.Contains(*inner.Of(&order), id) {
				fmt.Fprintf(&r.notes, "%s holds mod `%s`, though its name does not say so; if it is an update of that, roll back, rename it and install it again\n", text.Safe(e.Path), id)
			}
		}
		return r.changed(change, err)
	}
	want, err := lock.ReadFile(c.lockPath)
	if err != nil {
		return err
	}
	return r.changed(r.InstallLock(r.Context(), want, order.From))
}

// add puts one argument in the order. With --from a bare word is an id, even if a
// folder has that name.
func (c *installCommand) add(r *storeRun, order *store.Order, arg string) (err error) {
	id, versions, ranged := strings.Cut(arg, "@")
	isPath := strings.ContainsAny(id, `/\.:`) || modfolder.IsArchive(arg)
	if _, err := os.Stat(arg); (isPath || len(c.from) == 0) && errors.Is(err, fs.ErrNotExist) {
		current, _ := r.Current() // the install says why it cannot be read
		if _, installed := current.Lock.Get(id); isPath {
			return fmt.Errorf("there is no file or folder at %s", text.Safe(arg))
		} else if !installed {
			return fmt.Errorf("there is no file or folder at %s; to install a mod by its id, add --from DIR", text.Safe(arg))
		}
	} else if isPath || len(c.from) == 0 {
		e, err := store.Open(arg, r.limits)
		if err != nil {
			return err
		}
		order.Packages = append(order.Packages, e)
		if !namesMod(arg, e.Manifest.ID) {
			*inner.Of(order) = append(*inner.Of(order), e.Manifest.ID)
		}
		return cmp.Or(build.CheckTables(e.Manifest, e.Path), r.checkAPI(e))
	}
	if _, twice := order.Ranges[id]; twice || id == "" {
		return usagef("%s must name a mod, and one that no other argument does", text.Quote(arg))
	}
	if order.Ranges[id] = (deps.Range{}); ranged {
		if order.Ranges[id], err = deps.ParseRange(versions); err != nil {
			return usageError{err}
		}
	}
	return nil
}

// namesMod reports whether a path has a mod's id as a word, in any letter case and with any
// punctuation. Any file can claim an id, so only such a path asks for that mod by name.
func namesMod(path, id string) bool {
	if last := filepath.Base(path); last == "." || last == ".." {
		path = filepath.Base(disk.Abs(path))
	}
	words := strings.FieldsFunc(id, func(c rune) bool { return c == '-' || c == '_' })
	return regexp.MustCompile(`(?i)(^|[^a-z])` + strings.Join(words, `[-_ .]*`) + `([^a-z]|$)`).MatchString(path)
}

func (r *storeRun) checkAPI(e packages.Entry) error {
	if m := e.Manifest; r.api != nil && !schema.Compatible(r.api.Version, m.API) {
		return fmt.Errorf("mod `%s` %s (%s) was made for version %s of the `%s` API, but this game has %s",
			m.ID, m.Version, text.Safe(e.Path), m.API, r.api.Name, r.api.Version)
	}
	return nil
}

func newRemoveCommand() *cobra.Command {
	return new(storeFlags).command(&cobra.Command{
		Use:   "remove ID... [--mods MODS]",
		Short: "Remove installed mods",
		Long: `Remove takes mods out of the store's next generation, with those that were there only for them.
It refuses if another mod needs one of them. Its grants and data are set aside, not deleted.`,
		Example: `  pfxgen remove racer --mods mods`,
	}, func(r *storeRun, ids []string) error {
		if len(ids) == 0 {
			return usagef("missing the argument ID")
		}
		return r.changed(r.Remove(r.Context(), ids...))
	})
}
