package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pfx-mod/pfx/internal/tool/build"
	"github.com/pfx-mod/pfx/runtime"
)

// limitFlags are the flags of every command that loads mods: one for each limit.
type limitFlags struct {
	flags *pflag.FlagSet
	file  string

	log                    bool
	perCall, perTick, most uint64
}

func (f *limitFlags) register(cmd *cobra.Command, logUsage string) {
	f.flags = cmd.Flags()
	f.flags.SortFlags = false
	f.flags.StringVar(&f.file, "limits", "", "read the limits from this `file` (default: limits.toml beside the WIT)")
	f.flags.Uint64Var(&f.perCall, "fuel", 0, "give each call `N` fuel (default "+runtime.DefaultLimits().Fuel.String()+")")
	f.flags.Uint64Var(&f.perTick, "fuel-per-tick", 0, "give `N` fuel at each tick, for all its calls")
	f.flags.Uint64Var(&f.most, "fuel-most", 0, "with --fuel-per-tick, let a mod bank up to `N`")
	cmd.MarkFlagsMutuallyExclusive("fuel", "fuel-per-tick")

	defaults := runtime.DefaultLimits()
	defaults.Log = runtime.DefaultLogLimits()
	f.flags.AddFlagSet(flagsFor(&defaults))
	f.flags.BoolVar(&f.log, "log", false, logUsage)
}

// flagsFor returns flags that set the plain numbers in l.
func flagsFor(l *runtime.Limits) *pflag.FlagSet {
	flags := pflag.NewFlagSet("limits", pflag.ContinueOnError)
	flags.SortFlags = false
	count := func(p *int, name, usage string) { flags.IntVar(p, name, *p, usage) }
	bytes := func(p *int64, name, usage string) { flags.Int64Var(p, name, *p, usage) }

	flags.Int64Var(&l.StartFuel, "start-fuel", l.StartFuel, "give the start, a save and a restore `N` fuel of their own")
	flags.DurationVar(&l.Deadline, "deadline", l.Deadline, "stop a call after this `time`, such as 50ms")
	bytes(&l.MemoryBytes, "memory-bytes", "allow `N` bytes of memory")
	count(&l.TableElements, "table-elements", "allow `N` table elements")
	count(&l.Handles, "handles", "allow `N` handles to resources")
	count(&l.Depth, "depth", "allow calls `N` frames deep")
	bytes(&l.StackBytes, "stack-bytes", "allow `N` bytes of stack")
	count(&l.Instances, "instances", "allow `N` core instances")
	count(&l.Tables, "tables", "allow `N` tables")
	count(&l.Memories, "memories", "allow `N` memories")
	count(&l.CompileFactor, "compile-factor", "allow `N` times the usual work to compile")
	bytes(&l.ComponentBytes, "component-bytes", "allow a .wasm of `N` bytes")
	bytes(&l.ManifestBytes, "manifest-bytes", "allow a mod.toml of `N` bytes")
	bytes(&l.AssetBytes, "asset-bytes", "allow `N` bytes of assets")
	count(&l.AssetFiles, "asset-files", "allow `N` files and folders of assets")
	count(&l.Log.LinesPerTick, "log-lines-per-tick", "keep `N` lines of log in each tick")
	count(&l.Log.LineBytes, "log-line-bytes", "cut each line of log at `N` bytes")
	return flags
}

// load returns the limits of the game whose WIT is at witPath, which may be
// empty, with the flags laid over them. logOn says whether to turn on a log that
// neither does, given whether there is a limits file.
func (f *limitFlags) load(witPath string, logOn func(hasFile bool) bool) (runtime.Limits, error) {
	limits := runtime.DefaultLimits()
	path := cmp.Or(f.file, build.FindLimits(witPath))
	if path != "" {
		data, err := os.ReadFile(path)
		if err != nil {
			return limits, err
		}
		if limits, err = runtime.ParseLimits(data); err != nil {
			return limits, fmt.Errorf("%s: %w", path, err)
		}
	}

	changed := f.flags.Changed
	switch {
	case changed("fuel-most") && !changed("fuel-per-tick"):
		return limits, usagef("--fuel-most needs --fuel-per-tick")
	case changed("fuel-most"):
		limits.Fuel = runtime.Banked(f.perTick, f.most)
	case changed("fuel-per-tick"):
		limits.Fuel = runtime.PerTick(f.perTick)
	case changed("fuel"):
		limits.Fuel = runtime.PerCall(f.perCall)
	}
	log := limits.Log != runtime.LogLimits{} || logOn(path != "") || changed("log-lines-per-tick") || changed("log-line-bytes")
	if changed("log") {
		log = f.log
	}
	limits.Log = cmp.Or(limits.Log, runtime.DefaultLogLimits())
	flagsFor(&limits).VisitAll(func(flag *pflag.Flag) {
		if changed(flag.Name) {
			_ = flag.Value.Set(f.flags.Lookup(flag.Name).Value.String()) // it was parsed once already
		}
	})
	if !log {
		limits.Log = runtime.LogLimits{}
	}
	return limits, nil
}
