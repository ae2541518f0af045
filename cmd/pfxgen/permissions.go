package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tool/build"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// grantsName is what games usually call their file of grants.
const grantsName = "permissions.json"

type permissionsCommand struct {
	file, witPath string
	wit           witFlags
	json          bool
}

func newPermissionsCommand() *cobra.Command {
	var c permissionsCommand
	cmd := &cobra.Command{
		Use:   "permissions",
		Short: "List, grant and revoke what mods may do",
		Long: `Permissions works on the player's grants, which a game keeps in permissions.json.
A game that is running sees a change when it next reads the file.`,
	}
	cmd.PersistentFlags().StringVar(&c.file, "file", grantsName, "the `file` of grants")

	list := &cobra.Command{
		Use:   "list [MOD...]",
		Short: "Show the grants, or what mods ask for",
		Long: `List prints every grant in the file. Given mods, or the folder that holds them, it
prints what each mod asks for and whether it holds it.`,
		Example: `  pfxgen permissions list
  pfxgen permissions list mods --wit wit`,
		RunE: func(cmd *cobra.Command, mods []string) error { return c.list(cmd.OutOrStdout(), mods) },
	}
	list.Flags().BoolVar(&c.json, "json", false, "print one JSON object on each line")
	grant := &cobra.Command{
		Use:   "grant MOD [PERMISSION...]",
		Short: "Grant a mod permissions that it declares",
		Long: `Grant gives a mod the permissions named, or else all that it requires. MOD is its folder or
its .pfxmod, or MODS/ID if it is installed. An update in the same place keeps them, unless they are risky.`,
		Example: `  pfxgen permissions grant mods/weather
  pfxgen permissions grant mods/weather net.http:api.example.com --wit wit`,
		Args: leadingArg("MOD"),
		RunE: func(cmd *cobra.Command, args []string) error { return c.grant(cmd.OutOrStdout(), args[0], args[1:]) },
	}
	revoke := &cobra.Command{
		Use:   "revoke ID [PERMISSION...]",
		Short: "Take permissions from a mod",
		Long:  `Revoke takes the permissions named, or else all, from the mod with that id, installed or not.`,
		Example: `  pfxgen permissions revoke weather
  pfxgen permissions revoke weather net.http:api.example.com`,
		Args: leadingArg("ID"),
		RunE: func(cmd *cobra.Command, args []string) error { return c.revoke(cmd.OutOrStdout(), args[0], args[1:]) },
	}
	for _, sub := range []*cobra.Command{list, grant} {
		sub.Flags().StringVar(&c.witPath, "wit", "", "the game's API, which says what is risky: a WIT file or folder at this `path`")
		c.wit.register(sub)
	}
	cmd.AddCommand(list, grant, revoke)
	return cmd
}

// leadingArg is like exactArgs for one argument that others may follow.
func leadingArg(name string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error { return exactArgs(name)(cmd, args[:min(len(args), 1)]) }
}

func (c *permissionsCommand) open() (*sandbox.Grants, error) {
	grants, err := sandbox.OpenGrants(c.file)
	if errors.Is(err, sandbox.ErrDamaged) {
		err = fmt.Errorf("%w\nMend it, or move it away to start afresh", err)
	}
	return grants, err
}

// review returns what the mods at some paths ask for: see modsAt.
func (c *permissionsCommand) review(grants *sandbox.Grants, many bool, paths ...string) (all []sandbox.Permission, err error) {
	var api runtime.API
	if c.witPath != "" {
		if api, err = c.wit.loadAPI(c.witPath); err != nil {
			return nil, err
		}
	}
	limits, err := build.ReadLimits(c.witPath)
	if err != nil {
		return nil, err
	}
	policy := sandbox.New(sandbox.Config{Grants: grants})
	var errs []error
	for _, path := range paths {
		entries, err := modsAt(path, limits, many)
		errs = append(errs, err)
		for _, e := range entries {
			var asked []sandbox.Permission
			mod, err := e.Read(limits)
			if err == nil {
				asked, err = policy.Review(api, mod)
			}
			all, errs = append(all, asked...), append(errs, err)
		}
	}
	return all, errors.Join(errs...)
}

// modsAt returns the mod in a folder or a zip, or the one that is installed as path.
// If many is set, path may be a whole mods folder instead.
func modsAt(path string, limits runtime.Limits, many bool) ([]packages.Entry, error) {
	e, openErr := packages.Open(path, limits)
	if openErr == nil {
		return []packages.Entry{e}, nil
	}
	around, _ := packages.Scan(limits, filepath.Dir(filepath.Clean(path))) // openErr says what is wrong
	for _, e := range around.Entries {
		if e.Form == packages.Installed && e.Path == filepath.Clean(path) {
			return []packages.Entry{e}, nil
		}
	}
	within, err := packages.Scan(limits, path)
	if !many || err != nil || errors.Is(openErr, fs.ErrNotExist) || len(within.Entries) == 0 && hasManifest(path) {
		return nil, openErr
	}
	var errs []error
	for _, refusal := range within.Refused {
		errs = append(errs, refusal)
	}
	return within.Entries, errors.Join(errs...)
}

// hasManifest reports whether a folder has a mod.toml, or a file that was meant for one.
func hasManifest(dir string) bool {
	_, files, _ := modfolder.List(dir) // it has just been listed
	return slices.ContainsFunc(files, func(path string) bool { return strings.HasPrefix(strings.ToLower(filepath.Base(path)), "mod.") })
}

func (c *permissionsCommand) list(out io.Writer, folders []string) error {
	grants, err := c.open()
	switch {
	case err != nil:
		return err
	case len(folders) == 0:
		return printRows(out, c.json, grants.List(), grantRow)
	}
	asked, err := c.review(grants, true, folders...)
	return errors.Join(printRows(out, c.json, asked, permissionRow), err)
}

func (c *permissionsCommand) grant(out io.Writer, folder string, names []string) error {
	grants, err := c.open()
	if err != nil {
		return err
	}
	asked, err := c.review(grants, false, folder)
	if err != nil {
		return err
	}
	var declared []string
	var chosen []sandbox.Permission
	for _, p := range asked {
		if declared = append(declared, p.Name); slices.Contains(names, p.Name) || len(names) == 0 && !p.Optional {
			p.Granted = true
			chosen = append(chosen, p)
		}
	}
	for _, name := range names {
		if !slices.Contains(declared, name) {
			return fmt.Errorf("the mod in %s does not declare %s, so a grant would count for nothing%s",
				text.Safe(folder), text.Quote(name), spell.Hint(name, declared))
		}
	}
	if len(chosen) == 0 {
		return fmt.Errorf("the mod in %s requires no permission; to grant an optional one, name it", text.Safe(folder))
	}
	if err := grants.Grant(chosen...); err != nil {
		return err
	}
	return printRows(out, false, chosen, permissionRow)
}

func (c *permissionsCommand) revoke(out io.Writer, id string, names []string) error {
	grants, err := c.open()
	if err != nil {
		return err
	}
	var ids, held []string
	for _, g := range grants.List() {
		if ids = append(ids, g.Mod); g.Mod == id {
			held = append(held, g.Permission)
		}
	}
	if held = slices.Compact(held); len(held) == 0 {
		return fmt.Errorf("%s has no grant for a mod with the id %s%s", c.file, text.Quote(id), spell.Hint(id, slices.Compact(ids)))
	}
	for _, name := range names {
		if !slices.Contains(held, name) {
			return fmt.Errorf("mod %s has not been granted %s%s", text.Quote(id), text.Quote(name), spell.Hint(name, held))
		}
	}
	if len(names) == 0 {
		names = held
	}
	if err := grants.Revoke(id, names...); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "revoked %s from mod %s\n", text.List(names), text.Quote(id))
	return err
}

func printRows[T any](out io.Writer, asJSON bool, rows []T, cells func(T) []string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		if asJSON {
			fmt.Fprintln(table, jsonLine(row))
		} else {
			fmt.Fprintln(table, strings.Join(cells(row), "\t"))
		}
	}
	return table.Flush()
}

func grantRow(g sandbox.Grant) []string {
	var whose []string
	if g.Folder != "" {
		whose = append(whose, "folder "+text.Safe(g.Folder))
	}
	if g.Fingerprint != (runtime.Fingerprint{}) {
		whose = append(whose, fmt.Sprintf("fingerprint %.12s", g.Fingerprint))
	}
	return []string{text.Safe(g.Mod), g.Permission, strings.Join(whose, ", ")}
}

func permissionRow(p sandbox.Permission) []string {
	state := "not granted"
	if p.Granted {
		state = "granted"
	}
	return []string{p.Mod, p.Name, state, traits(p)}
}

func traits(p sandbox.Permission) string {
	s := "required"
	if p.Optional {
		s = "optional"
	}
	if p.Risky {
		s += ", RISKY"
	}
	if p.Nondeterministic {
		s += ", nondeterministic"
	}
	return s
}
