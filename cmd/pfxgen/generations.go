package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/runtime/packages/deps"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
	"github.com/pfx-mod/pfx/runtime/packages/store"
)

func newListCommand() *cobra.Command {
	var generations, asJSON bool
	cmd := new(storeFlags).command(&cobra.Command{
		Use:   "list [--mods MODS]",
		Short: "List the installed mods",
		Long: `List prints each installed mod's id and version, the start of its artifact id, which covers its
content and all that is beneath it, and why it is there.`,
		Example: `  pfxgen list --mods mods
  pfxgen list --generations`,
		Args: exactArgs(),
	}, func(r *storeRun, _ []string) error {
		if generations {
			return r.listGenerations(asJSON)
		}
		return r.listMods(asJSON)
	})
	cmd.Flags().BoolVar(&generations, "generations", false, "list the generations that are kept instead, with the current one last")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object on each line")
	return cmd
}

func (r *storeRun) listMods(asJSON bool) error {
	g, err := r.Current()
	if err != nil {
		return err
	}
	if len(g.Lock.Mods) == 0 {
		fmt.Fprintln(&r.notes, "no mods are installed")
	}
	requested, users := map[string]string{}, map[string][]string{}
	for _, request := range g.Requests {
		requested[request.ID] = request.Range
	}
	for _, m := range g.Lock.Mods {
		for _, id := range m.Dependencies {
			users[id] = append(users[id], m.ID)
		}
	}
	table := tabwriter.NewWriter(&r.out, 0, 0, 2, ' ', 0)
	for _, m := range g.Lock.Mods {
		if !asJSON {
			fmt.Fprintf(table, "%s\t%s\t%.12s\t%s\n", m.ID, m.Version, m.Artifact, whyInstalled(m, requested[m.ID], users[m.ID]))
		} else if err := json.NewEncoder(&r.out).Encode(listedMod{m, requested[m.ID]}); err != nil {
			return err
		}
	}
	return table.Flush()
}

// A listedMod is a line of list --json.
type listedMod struct {
	lock.Mod
	Requested string `json:"requested,omitempty"`
}

func whyInstalled(m lock.Mod, requested string, users []string) string {
	var parts []string
	if requested != "" {
		parts = append(parts, strings.TrimSuffix("asked for as "+requested, " as *"))
	}
	if len(users) > 0 {
		parts = append(parts, "used by "+strings.Join(users, ", "))
	}
	if len(parts) == 0 {
		parts = append(parts, "used by a mod that was put there by hand")
	}
	if features := slices.DeleteFunc(slices.Clone(m.Features), func(name string) bool { return name == deps.Default }); len(features) > 0 {
		parts = append(parts, "with "+strings.Join(features, ", "))
	}
	return strings.Join(parts, "; ")
}

func (r *storeRun) listGenerations(asJSON bool) error {
	all, err := r.Generations()
	table := tabwriter.NewWriter(&r.out, 0, 0, 2, ' ', 0)
	for _, g := range all {
		if !asJSON {
			fmt.Fprintf(table, "%d\t%s\t%s\n", g.Number, countOf(len(g.Lock.Mods), "mod"), g.Action)
		} else if err := json.NewEncoder(&r.out).Encode(g); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	return table.Flush()
}

func newRollbackCommand() *cobra.Command {
	return new(storeFlags).command(&cobra.Command{
		Use:   "rollback [GENERATION] [--mods MODS]",
		Short: "Undo an install or a removal",
		Long: `Rollback goes back to the mods as they were before the last change, and a second one goes further
back. Given a number from "pfxgen list --generations", it goes there. Each mod has its own grants and data again.`,
		Example: `  pfxgen rollback --mods mods
  pfxgen rollback 3`,
	}, func(r *storeRun, args []string) error {
		if len(args) == 0 {
			return r.changed(r.Rollback(r.Context()))
		}
		number, err := strconv.Atoi(args[0])
		if err != nil || number < 0 || len(args) > 1 {
			return usagef("GENERATION is one number from `pfxgen list --generations`, which %q is not", strings.Join(args, " "))
		}
		return r.changed(r.RollbackTo(r.Context(), number))
	})
}

func newCollectCommand() *cobra.Command {
	var keep uint16
	cmd := new(storeFlags).command(&cobra.Command{
		Use:     "collect [--keep N] [--mods MODS]",
		Aliases: []string{"gc"},
		Short:   "Delete old generations of installed mods",
		Long: `Collect deletes the generations that more than --keep rollbacks would be needed to reach, and the
packages that only they have. It is safe while the game runs.`,
		Example: `  pfxgen collect --mods mods
  pfxgen collect --keep 0`,
		Args: exactArgs(),
	}, func(r *storeRun, _ []string) error {
		c, err := r.Collect(r.Context(), int(keep))
		if err == nil || c != (store.Collected{}) {
			r.printf("deleted %s and %s, %d bytes in all", countOf(c.Generations, "generation"), countOf(c.Packages, "package"), c.Bytes)
		}
		return err
	})
	cmd.Flags().Uint16Var(&keep, "keep", 1, "keep `N` earlier generations")
	return cmd
}
