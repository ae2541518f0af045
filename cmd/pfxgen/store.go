package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tool/build"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
	"github.com/pfx-mod/pfx/runtime/packages/store"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// storeFlags are the flags of every command that works on a store.
type storeFlags struct {
	mods, witPath string
	wit           witFlags
	creates       bool // whether the mods folder may be missing
}

// A storeRun is one of those commands at work. What it writes to out and notes
// is printed when it ends, clear of the line of progress.
type storeRun struct {
	*store.Store
	*cobra.Command
	mods       string
	limits     runtime.Limits
	api        *runtime.API // nil without --wit
	out, notes strings.Builder
}

// command gives cmd the flags, and has it call run.
func (f *storeFlags) command(cmd *cobra.Command, run func(r *storeRun, args []string) error) *cobra.Command {
	cmd.Flags().StringVar(&f.mods, "mods", "mods", "the game's mods `folder`")
	cmd.Flags().StringVar(&f.witPath, "wit", "", "the game's API, at this `path`, whose limits.toml bounds a package (default: the default limits)")
	f.wit.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := f.open(cmd)
		if err != nil {
			return err
		}
		line := newProgressLine(cmd.ErrOrStderr())
		r.Progress = line.show
		err = run(r, args)
		line.clear()
		_, writeErr := io.WriteString(cmd.OutOrStdout(), r.out.String())
		fmt.Fprint(cmd.ErrOrStderr(), r.notes.String())
		return errors.Join(err, writeErr)
	}
	return cmd
}

func (f *storeFlags) open(cmd *cobra.Command) (_ *storeRun, err error) {
	switch info, err := os.Stat(f.mods); {
	case f.mods == "":
		return nil, usagef("--mods is empty")
	case errors.Is(err, fs.ErrNotExist) && !f.creates:
		return nil, fmt.Errorf("there is no mods folder at %s; name it with --mods", f.mods)
	case err == nil && !info.IsDir():
		return nil, fmt.Errorf("the mods folder %s is a file", f.mods)
	}
	r := &storeRun{Command: cmd, mods: f.mods}
	if f.witPath != "" {
		api, err := f.wit.loadAPI(f.witPath)
		if err != nil {
			return nil, err
		}
		r.api = &api
	}
	if r.limits, err = build.ReadLimits(f.witPath); err != nil {
		return nil, err
	}
	r.Store = store.New(f.mods, r.limits)
	return r, nil
}

func (r *storeRun) printf(format string, args ...any) { fmt.Fprintf(&r.out, format+"\n", args...) }

// changed prints what a change did, unless it failed.
func (r *storeRun) changed(c store.Change, err error) error {
	if err != nil {
		return err
	}
	for _, d := range c.Differences() {
		switch d.Kind {
		case lock.Missing:
			r.printf("added %s %s", d.ID, d.Want.Version)
		case lock.Extra:
			r.printf("removed %s %s", d.ID, d.Have.Version)
			fmt.Fprintf(&r.notes, "any grants and data of mod `%s` are set aside, in case it comes back\n", d.ID)
		case lock.OtherVersion:
			r.printf("changed %s %s to %s", d.ID, d.Have.Version, d.Want.Version)
		default:
			r.printf("changed the %s of %s %s", d.Kind, d.ID, d.Want.Version)
		}
	}
	for _, id := range c.Repaired {
		r.printf("repaired %s", id)
	}
	for _, id := range append(c.SetAside, r.withOthersGrants(c)...) {
		m, _ := c.After.Lock.Get(id)
		fmt.Fprintf(&r.notes, "mod `%s` %s does not count as an update of the `%[1]s` before it, whose grants and data are set aside; "+
			"a rollback, or installing that one again, brings them back\n", id, m.Version)
	}
	state := "now"
	if c.After.Number == c.Before.Number {
		state = "still"
	}
	r.printf("%s at generation %d, with %s", state, c.After.Number, countOf(len(c.After.Lock.Mods), "mod"))
	return nil
}

// withOthersGrants returns the mods that a change has added, beyond those in c.SetAside,
// whose ids have grants that they do not hold. Where a game keeps data outside its mods
// folder, those are the only sign of an earlier mod that was put there by hand.
func (r *storeRun) withOthersGrants(c store.Change) (ids []string) {
	grants, err := sandbox.OpenGrants(filepath.Join(r.mods, "..", grantsName))
	if err != nil {
		return nil // the game reports a damaged file
	}
	granted := map[string]bool{}
	for _, g := range grants.List() {
		granted[g.Mod] = true
	}
	for _, d := range c.Differences() {
		if granted[d.ID] && d.Kind == lock.Missing && !slices.Contains(c.SetAside, d.ID) {
			ids = append(ids, d.ID)
		}
	}
	if ids == nil {
		return nil
	}
	policy := sandbox.New(sandbox.Config{Grants: grants})
	found, _ := packages.Scan(r.limits, r.mods) // the change has just read it
	for _, e := range found.Entries {
		if i := slices.Index(ids, e.Manifest.ID); i >= 0 && holdsAny(policy, e, r.limits) {
			ids = slices.Delete(ids, i, i+1)
		}
	}
	return ids
}

func holdsAny(policy *sandbox.Policy, e packages.Entry, limits runtime.Limits) bool {
	mod, err := e.Read(limits)
	if err != nil {
		return false
	}
	asked, _ := policy.Review(runtime.API{}, mod) // a mod that is refused holds nothing
	return slices.ContainsFunc(asked, func(p sandbox.Permission) bool { return p.Granted })
}

// A progressLine is a terminal's last line, rewritten as work goes on. It writes
// nothing to a pipe or a file.
type progressLine struct {
	w       io.Writer
	columns int // or 0, if w is no terminal
	shown   int
}

func newProgressLine(w io.Writer) *progressLine {
	line := &progressLine{w: w}
	if file, ok := w.(*os.File); ok {
		line.columns, _, _ = term.GetSize(int(file.Fd()))
	}
	return line
}

func (l *progressLine) show(p store.Progress) {
	if l.columns <= 1 {
		return
	}
	line := p.Doing
	if p.Total > 0 {
		line = fmt.Sprintf("[%d/%d] %s", p.Done+1, p.Total, p.Doing)
	}
	line = text.Cut(line, l.columns-1)
	fmt.Fprintf(l.w, "\r%-*s", l.shown, line) // spaces, since not every console knows the escape that erases
	l.shown = len(line)
}

func (l *progressLine) clear() {
	if l.shown > 0 {
		fmt.Fprintf(l.w, "\r%*s\r", l.shown, "")
		l.shown = 0
	}
}
