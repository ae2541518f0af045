// Command pfxgen turns a game's mod API, written in WIT, into Go, and builds,
// checks and runs mods. Run `pfxgen --help` for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// commands returns the top-level commands, in the order that --help lists them.
func commands() []*cobra.Command {
	return []*cobra.Command{
		newHostCommand(),
		newGuestCommand(),
		newWitCommand(),
		newDocsCommand(),
		newCheckCommand(),
		newRunCommand(),
		newReplayCommand(),
		newInitCommand(),
		newNewCommand(),
		newBuildCommand(),
		newComputeCommand(),
		newPackCommand(),
		newInstallCommand(),
		newListCommand(),
		newRemoveCommand(),
		newRollbackCommand(),
		newCollectCommand(),
		newVerifyCommand(),
		newLockCommand(),
		newLayersCommand(),
		newPermissionsCommand(),
	}
}

// The exit codes.
const (
	exitOK      = 0
	exitRefused = 1 // something was refused, or a mod stopped
	exitUsage   = 2
)

// errReported makes a command exit 1 when its output has already said why.
var errReported = errors.New("reported")

// A usageError is a mistake on the command line that only the command itself can
// see. Those that cobra sees need no marking.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	os.Exit(execute(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.InitDefaultCompletionCmd()
	started := false
	prepare(root, &started)

	cmd, err := root.ExecuteContextC(ctx)
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitOK
	case misused || !started:
		fmt.Fprintf(stderr, "%s: %v\nRun '%[1]s --help' for usage.\n", cmd.CommandPath(), err)
		return exitUsage
	case !errors.Is(err, errReported):
		fmt.Fprintln(stderr, err)
	}
	return exitRefused
}

func newRootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "pfxgen",
		Short: "Generate Go bindings for a game's mod API, and build, check and run mods",
		Long: `pfxgen turns a game's mod API, written in WIT, into Go, and builds, checks and runs mods.

It exits 0 on success, 1 when something is refused or a mod stops, and 2 on wrong usage.`,
		Example: `  pfxgen wit check wit                      check the API in the folder wit
  pfxgen host wit --world play --out play   generate the game's bindings
  pfxgen wit diff old/wit wit               see whether old mods still load`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(commands()...)
	root.SetHelpCommand(&cobra.Command{
		Use:   "help [COMMAND]",
		Short: "Show help for a command",
		RunE: func(_ *cobra.Command, args []string) error {
			topic, rest, _ := root.Find(args) // what it cannot find is left in rest
			if len(rest) > 0 {
				return chooseCommand(topic, rest)
			}
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
	})
	return root
}

// prepare makes every command note that it has started, since any error before
// that is wrong usage. It also makes a group of commands refuse to run by itself,
// where cobra would print its help and succeed.
func prepare(cmd *cobra.Command, started *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	} else if cmd.HasSubCommands() {
		cmd.Args, cmd.RunE = cobra.ArbitraryArgs, chooseCommand
	}
	for _, sub := range cmd.Commands() {
		prepare(sub, started)
	}
}

func chooseCommand(group *cobra.Command, args []string) error {
	if len(args) == 0 {
		return usagef("missing a command\n\n%s", group.UsageString())
	}
	group.SuggestionsMinimumDistance = 2
	if near := group.SuggestionsFor(args[0]); len(near) > 0 {
		return usagef("unknown command %q; did you mean %q?", args[0], near[0])
	}
	return usagef("unknown command %q", args[0])
}

// exactArgs is like cobra.ExactArgs, but says which argument is missing.
func exactArgs(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return usagef("missing the argument %s", names[len(args)])
		case len(args) > len(names):
			return usagef("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
