package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pfx-mod/pfx/wit"
)

// BindingsFolder is where a mod's source keeps its generated code.
const BindingsFolder = "bindings"

const (
	wasiSDK        = "WASI_SDK_PATH"
	installWASISDK = "unpack a release of https://github.com/WebAssembly/wasi-sdk, and set " + wasiSDK + " to its folder"
)

var (
	witBindgen = tool{"wit-bindgen", map[string]string{"": "cargo install --locked wit-bindgen-cli@0.63.0"}}
	installC   = map[string]string{
		"linux": "sudo apt install clang lld wasi-libc libclang-rt-dev-wasm32\nor else " + installWASISDK,
		"":      installWASISDK,
	}
)

// CBindings runs wit-bindgen for a world of the WIT at path, and writes C into out.
func CBindings(ctx context.Context, path string, world *wit.World, features wit.Options, out string) error {
	args := []string{"c", path, "--world", WorldPath(world), "--out-dir", out}
	for _, feature := range features.Features {
		args = append(args, "--features", feature)
	}
	if features.AllFeatures {
		args = append(args, "--all-features")
	}
	_, err := witBindgen.run(ctx, invocation{}, args...)
	return err
}

// WorldPath returns a world's full name as WIT text writes it.
func WorldPath(w *wit.World) string {
	escaped := wit.PackageName{Namespace: wit.Escape(w.Package.Namespace), Name: wit.Escape(w.Package.Name), Version: w.Package.Version}
	return escaped.Qualify(wit.Escape(w.Name))
}

func compileC(ctx context.Context, p *project, scratch string) (string, error) {
	clang, target, err := findClang(ctx, scratch)
	if err != nil {
		return "", err
	}
	bindings := filepath.Join(scratch, BindingsFolder)
	if err := CBindings(ctx, p.ownPath, p.own, p.Features, bindings); err != nil {
		return "", err
	}
	if err := refreshC(bindings, filepath.Join(p.dir, BindingsFolder)); err != nil {
		return "", err
	}
	sources, objects, err := cInputs(p.dir, bindings)
	if err != nil {
		return "", err
	}
	// Editors read this file too.
	own, err := os.ReadFile(filepath.Join(p.dir, "compile_flags.txt"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	flags := slices.Concat([]string{"-O2", "-gdwarf-4", "-I" + bindings}, strings.FieldsFunc(string(own), isLineBreak),
		[]string{target, "-ffile-prefix-map=" + p.dir + "=.", "-ffile-prefix-map=" + scratch + "=."})
	if sdk := os.Getenv(wasiSDK); sdk != "" {
		flags = append(flags, "-ffile-prefix-map="+sdk+"=wasi-sdk")
	}

	in := invocation{dir: p.dir, stderr: p.Output, env: []string{"SOURCE_DATE_EPOCH=0"}}
	for n, source := range sources {
		object := filepath.Join(scratch, strconv.Itoa(n)+".o")
		if _, err := clang.run(ctx, in, slices.Concat(flags, []string{"-c", source, "-o", object})...); err != nil {
			return "", err
		}
		objects = append(objects, object)
	}
	// With -O here, clang would also run wasm-opt wherever that is installed. With
	// the stack first, overflowing it traps and overwrites nothing.
	module := filepath.Join(scratch, "mod.wasm")
	_, err = clang.run(ctx, in, append([]string{target, "-mexec-model=reactor", "-Wl,--stack-first", "-o", module}, objects...)...)
	return module, err
}

func isLineBreak(r rune) bool { return r == '\n' || r == '\r' }

// findClang returns a clang that can make a WebAssembly module, and its flag for that.
func findClang(ctx context.Context, scratch string) (clang tool, target string, err error) {
	clang, target = tool{"clang", installC}, "--target=wasm32-wasi"
	if sdk := os.Getenv(wasiSDK); sdk != "" {
		clang.program, target = filepath.Join(sdk, "bin", "clang"), "--target=wasm32-wasip1"
	}
	if _, err := clang.ask(ctx, scratch, "--version"); err != nil {
		return clang, "", err
	}
	if err := os.WriteFile(filepath.Join(scratch, "probe.c"), []byte("#include <stdlib.h>\n"), 0o666); err != nil {
		return clang, "", err
	}
	if _, err := clang.ask(ctx, scratch, target, "-mexec-model=reactor", "probe.c", "-o", "probe.wasm"); err != nil {
		return clang, "", fmt.Errorf("%w\nclang lacks its linker or libraries for WebAssembly. To install them:\n\t%s", err, clang.howToInstall())
	}
	return clang, target, nil
}

// refreshC brings the source's copy of its bindings up to date, if it has one.
// Only editors read that.
func refreshC(generated, copied string) error {
	if _, err := os.Stat(copied); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	files := os.DirFS(generated)
	names, _ := fs.Glob(files, "*.[ch]") // the pattern is well formed
	for _, name := range names {
		data, err := fs.ReadFile(files, name)
		if err == nil {
			err = update(filepath.Join(copied, name), data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cInputs lists the C files at the top of dir and under its src folder, and what
// wit-bindgen has written.
func cInputs(dir, bindings string) (sources, objects []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, e fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
			return err
		case e.IsDir() && !strings.HasPrefix(path+"/", "src/"):
			return fs.SkipDir
		case strings.HasSuffix(path, ".c") && !strings.HasPrefix(e.Name(), "."):
			sources = append(sources, path)
		}
		return nil
	})
	generated, readErr := os.ReadDir(bindings)
	for _, e := range generated {
		switch path := filepath.Join(bindings, e.Name()); filepath.Ext(path) {
		case ".c":
			sources = append(sources, path)
		case ".o":
			objects = append(objects, path)
		}
	}
	return sources, objects, errors.Join(err, readErr)
}
