package build

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pfx-mod/pfx/internal/atomicfile"
	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/tool/rustgen"
)

const rustTarget = "wasm32-unknown-unknown"

var (
	installRust = map[string]string{
		"windows": "winget install Rustlang.Rustup, and then: rustup target add " + rustTarget,
		"":        "curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- --target " + rustTarget,
	}
	cargo = tool{"cargo", installRust}
	rustc = tool{"rustc", installRust}
)

func compileRust(ctx context.Context, p *project, scratch string, _ *wrap.Options) (string, error) {
	path, err := p.compileCrate(ctx, scratch)
	if err != nil {
		return "", err
	}
	module, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return path, p.checkRustSystem(module)
}

func (p *project) compileCrate(ctx context.Context, scratch string) (string, error) {
	root, _ := os.ReadFile(filepath.Join(p.dir, rustRoot)) // cargo reports on a crate that lacks it
	if bareMacro.Match(root) && p.hasOwnWIT() {
		return p.compileBareRust(ctx, root, scratch)
	}
	if err := p.refreshRust(root); err != nil {
		return "", err
	}
	return buildCrate(ctx, p, p.dir, p.Output)
}

const rustRoot = "src/lib.rs"

var usesBindings = regexp.MustCompile(`\bmod\s+bindings\s*;`)

// refreshRust brings the bindings up to date, or writes those that the crate's root
// asks for. It leaves alone any that someone else wrote.
func (p *project) refreshRust(root []byte) error {
	path := filepath.Join(p.dir, rustgen.BindingsFile)
	old, err := os.ReadFile(path)
	_, folderErr := os.Stat(strings.TrimSuffix(path, ".rs"))
	missing := errors.Is(err, fs.ErrNotExist) && folderErr != nil && usesBindings.Match(root)
	if !p.hasOwnWIT() || !missing && !bytes.HasPrefix(old, []byte(rustgen.Header)) {
		return nil
	}
	bindings, err := rustgen.Bindings(p.ownModel, p.own, p.Features)
	if err != nil || bytes.Equal(bindings, old) {
		return err
	}
	return atomicfile.WriteFile(path, bindings)
}

func (p *project) hasOwnWIT() bool { return p.ownPath == filepath.Join(p.Source, WITFolder) }

// buildCrate builds the project's crate, or a copy of it, with the settings that cargo
// finds in the project's folder.
func buildCrate(ctx context.Context, p *project, crate string, output io.Writer, more ...string) (string, error) {
	manifest := "--manifest-path=" + filepath.Join(crate, "Cargo.toml")
	workspace, err := cargo.ask(ctx, p.dir, "locate-project", manifest, "--workspace", "--message-format=plain")
	if err != nil {
		return "", err
	}
	sysroot, err := rustSysroot(ctx, p.dir)
	if err != nil {
		return "", err
	}
	// The sources must be there before their paths can be listed.
	if _, err := cargo.run(ctx, invocation{dir: p.dir, stderr: output}, "fetch", manifest, "--target", rustTarget); err != nil {
		return "", err
	}
	flags, err := remapRustPaths(ctx, p.dir, filepath.Dir(workspace), sysroot)
	if err != nil {
		return "", err
	}
	// Flags in the environment would replace these, and are no part of the source.
	in := invocation{dir: p.dir, stderr: output, unset: []string{"RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS"}}
	out, err := cargo.run(ctx, in, append([]string{
		"build", manifest, "--lib", "--release", "--target", rustTarget,
		"--message-format=json-render-diagnostics", "--config", "target." + rustTarget + ".rustflags=" + flags,
	}, more...)...)
	if err != nil {
		return "", err
	}
	for line := range bytes.Lines(out) {
		var artifact struct {
			Manifest  string `json:"manifest_path"`
			Filenames []string
		}
		if json.Unmarshal(line, &artifact) != nil || filepath.Dir(artifact.Manifest) != crate {
			continue
		}
		for _, name := range artifact.Filenames {
			if strings.HasSuffix(name, ".wasm") {
				return name, nil
			}
		}
	}
	return "", fmt.Errorf("cargo made no .wasm file; %s needs `crate-type = [\"cdylib\"]` under `[lib]`", filepath.Join(p.Source, "Cargo.toml"))
}

// rustSysroot returns where the standard library is, if it has the target.
func rustSysroot(ctx context.Context, dir string) (string, error) {
	sysroot, err := rustc.ask(ctx, dir, "--print=sysroot")
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(sysroot, "lib", "rustlib", rustTarget)); err != nil {
		return "", fmt.Errorf("rustc has no %s target. To install it:\n\trustup target add %[1]s", rustTarget)
	}
	return sysroot, nil
}

// remapRustPaths returns a TOML list of the flags that keep this machine's paths
// out of panic messages and debug information.
func remapRustPaths(ctx context.Context, dir, workspace, sysroot string) (string, error) {
	version, err := rustc.ask(ctx, dir, "-vV")
	if err != nil {
		return "", err
	}
	_, commit, _ := strings.Cut(version, "commit-hash: ")
	commit, _, _ = strings.Cut(commit, "\n")

	home, _ := os.UserHomeDir() // cargo has found its own, so there is one or the other
	cargoHome := cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo"))
	// Of those that match a path, the last wins.
	var flags []string
	remap := func(from, to string) { flags = append(flags, "--remap-path-prefix="+from+"="+to) }
	remap(workspace, ".")
	remap(cargoHome, "cargo")
	// Each registry's folder is named for its host, which may be a mirror.
	registries := filepath.Join(cargoHome, "registry", "src")
	entries, _ := os.ReadDir(registries) // a crate with no dependencies needs none
	for _, e := range entries {
		remap(filepath.Join(registries, e.Name()), "crates")
	}
	// Where the standard library's source is installed, rustc names that copy.
	remap(filepath.Join(sysroot, "lib", "rustlib", "src", "rust"), "/rustc/"+strings.TrimSpace(commit))

	list, err := json.Marshal(flags) // a list of JSON strings is TOML too
	return string(list), err
}
