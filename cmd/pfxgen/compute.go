package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/internal/diskcache"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tool/build"
	"github.com/pfx-mod/pfx/internal/tool/scaffold"
	"github.com/pfx-mod/pfx/runtime/compute"
)

// stagingFolder is where build puts a module, beneath its source.
const stagingFolder = "dist"

func newComputeCommand() *cobra.Command {
	var config compute.Config
	cmd := &cobra.Command{
		Use:   "compute",
		Short: "Start, build, check, install and run JSON compute modules",
		Long: `A compute module is a pure function from one JSON envelope to another, in a core WebAssembly
module with Nexus's ABI. Its folder is named for its id, and holds manifest.json and <id>.wasm.
Given the folder of a module's source, these commands use what "compute build" last made there.

"build" and "install" add wasm_sha256 to the manifest. A running host never finds half a pair, and
takes the new files at its next call.`,
		Example: `  pfxgen compute new rest
  pfxgen compute build rest
  pfxgen compute run rest --input rest/input.json
  pfxgen compute install rest`,
	}
	cmd.PersistentFlags().StringVar(&config.Home, "home", "", "modules are installed in .pfx/modules beneath this `folder` (default $PFX_HOME, or else the user's home)")
	cmd.AddCommand(&cobra.Command{
		Use: "new DIR", Short: "Start a new compute module, in Rust", Example: "  pfxgen compute new rest",
		Args: exactArgs("DIR"), RunE: newModule,
	})
	loaders := []*cobra.Command{
		{
			Use: "build DIR", Short: "Build a module from Rust, into DIR/dist/<id>", Example: "  pfxgen compute build rest",
			Args: exactArgs("DIR"), RunE: withComputeHost(&config, buildModule),
		},
		{
			Use: "validate DIR", Short: "Load a module as a host would", Example: "  pfxgen compute validate rest",
			Args: exactArgs("DIR"), RunE: withComputeHost(&config, validateModule),
		},
		{
			Use: "install DIR", Short: "Check a module, and copy it into the home", Example: "  pfxgen compute install rest --home /srv/game",
			Args: exactArgs("DIR"), RunE: withComputeHost(&config, installModule),
		},
		newComputeRunCommand(&config),
	}
	for _, loader := range loaders {
		registerCache(loader, &config.Cache)
	}
	cmd.AddCommand(loaders...)
	return cmd
}

func withComputeHost(config *compute.Config, run func(cmd *cobra.Command, host *compute.Host, dir string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		config.Cache = cmp.Or(config.Cache, diskcache.UserFolder())
		host, err := compute.NewHost(*config)
		if err != nil {
			return err
		}
		defer host.Close()
		return run(cmd, host, args[0])
	}
}

func newModule(cmd *cobra.Command, args []string) error {
	if err := scaffold.Compute(args[0]); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Made a compute module in %s. Build it with: pfxgen compute build %[1]s\n", args[0])
	return nil
}

func buildModule(cmd *cobra.Command, host *compute.Host, dir string) error {
	manifest, err := compute.ReadManifest(dir)
	if err != nil {
		return err
	}
	wasm, err := build.RustModule(cmd.Context(), dir, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	warnOfCeilings(cmd, manifest)
	manifest.WasmSHA256 = "" // it was for an earlier build
	staged, err := host.Publish(cmd.Context(), compute.Pair{Manifest: manifest, Wasm: wasm}, filepath.Join(dir, stagingFolder))
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "%s: %s %s, %d bytes\n", staged, manifest.ModuleID, manifest.Version, len(wasm))
	}
	return err
}

func validateModule(cmd *cobra.Command, host *compute.Host, dir string) error {
	module, err := loadModule(cmd, host, dir)
	if err != nil {
		return err
	}
	m := module.Manifest()
	if err := module.CacheError(); err != nil && cmd.Flags().Changed("cache") {
		return fmt.Errorf("cannot keep module `%s` in the cache: %w", m.ModuleID, err)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s %s (%s): each call may use %v\n", m.ModuleID, m.Version, text.Safe(m.Name), module.Budget())
	return nil
}

func installModule(cmd *cobra.Command, host *compute.Host, dir string) error {
	pair, err := readModule(cmd, host, dir)
	if err != nil {
		return err
	}
	installed, err := host.Install(cmd.Context(), pair)
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "installed %s %s in %s\n", pair.Manifest.ModuleID, pair.Manifest.Version, installed)
	}
	return err
}

func loadModule(cmd *cobra.Command, host *compute.Host, dir string) (*compute.Module, error) {
	pair, err := readModule(cmd, host, dir)
	if err != nil {
		return nil, err
	}
	return host.Load(cmd.Context(), pair)
}

// readModule says where it looked, which the host does not, since a stranger may see its errors.
func readModule(cmd *cobra.Command, host *compute.Host, dir string) (compute.Pair, error) {
	folder := moduleFolder(cmd, host, dir)
	pair, err := host.ReadFolder(folder)
	switch {
	case err == nil:
		warnOfCeilings(cmd, pair.Manifest)
	case errors.Is(err, compute.ModuleNotFound):
		err = fmt.Errorf("%w in %s", err, folder)
	}
	return pair, err
}

func warnOfCeilings(cmd *cobra.Command, m compute.Manifest) {
	if shortfall := compute.DefaultLimits().Shortfall(m); shortfall != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s by default\n", shortfall)
	}
}

// moduleFolder finds the pair that an argument means: the one built beneath it, the one in
// it, or, if there is no such folder, the one installed with that id.
func moduleFolder(cmd *cobra.Command, host *compute.Host, dir string) string {
	if _, err := os.Stat(dir); err != nil {
		if installed, err := host.Folder(dir); err == nil {
			return installed
		}
		return dir
	}
	absolute, _ := filepath.Abs(dir) // loading fails in the same way, and says why
	staged := filepath.Join(dir, stagingFolder, filepath.Base(absolute))
	built, err := os.Stat(filepath.Join(staged, "manifest.json"))
	if err != nil {
		return dir
	}
	if source, err := os.Stat(filepath.Join(dir, "manifest.json")); err == nil && source.ModTime().After(built.ModTime()) {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: manifest.json has changed since %s was built\n", staged)
	}
	return staged
}
