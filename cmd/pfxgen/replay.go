package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/replay"
)

func newReplayCommand() *cobra.Command {
	var (
		report  reporter
		profile profileFlag
		cache   string
	)
	cmd := &cobra.Command{
		Use:   "replay FILE MOD",
		Short: "Repeat a game's recording of a mod, with no game",
		Long: `Replay makes the calls that a game recorded in FILE on MOD, which is a mod's folder or a .wasm,
and gives its imports the recorded answers. The recording has the API and the limits, so no WIT is
needed. The mod's log and its faults go to standard error.

MOD may be another build than was recorded, if the recording began at the mod's start. Replay then
names the first call in which it does something else. Where a manager reloaded the mod, it repeats
what was recorded of MOD's build, or else of the last.

It exits 1 if the mod ends in a fault that stops it, or differs from the recording.`,
		Example: `  pfxgen replay crash.jsonl mods/rammer
  pfxgen replay match.jsonl mods/rammer --profile fuel.pprof && go tool pprof -top fuel.pprof`,
		Args: exactArgs("FILE", "MOD"),
		RunE: func(cmd *cobra.Command, args []string) error {
			report.begin(cmd)
			result, err := replay.File(cmd.Context(), args[0], args[1], replay.Options{
				Host: append(profile.options(), runtime.WithCache(cache)), Before: profile.start, After: report.log,
			})
			if err != nil {
				return err
			}
			report.result(result.String())
			for _, fault := range result.Restarts {
				report.outlived(fault, "it was restarted")
			}
			for _, fault := range result.Errors {
				report.outlived(fault, "that ended only one call")
			}
			if result.Fault != nil {
				report.failure(outcome{}, result.Fault)
			} else if result.Difference != nil {
				report.failures++
			}
			return cmp.Or(profile.write(), report.end())
		},
	}
	profile.register(cmd)
	registerCache(cmd, &cache)
	return cmd
}
