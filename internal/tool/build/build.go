// Package build turns a mod's source, in Go, Rust, C or C++, or its ready .wasm, into a mod folder.
//
// It runs the language's own compiler, makes the component itself, and loads the
// result as the game would before it writes anything.
package build

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/pfx-mod/pfx/internal/apifile"
	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/publish"
	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/internal/wasi"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/checks"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/wit"
)

// The parts of a mod's folder.
const (
	manifestName = "mod.toml"
	assetsName   = "assets"
	dataName     = "data"
)

// Options say what to build, and for which game.
type Options struct {
	// Source is the folder that holds the mod's code and its mod.toml.
	Source string
	// Out is the mods folder, in which the result is named for its id.
	Out string
	// Module is a core module or a component to take as it is, and compile nothing.
	Module string

	// WIT and World name the game's API. By default that is the world which the
	// mod's own, in its wit folder, includes.
	WIT, World string
	Features   wit.Options
	// Tables are those of a manifest that the game's own extensions claim.
	Tables []string

	// Output gets what the compiler prints, and warnings.
	Output io.Writer
}

// A Result describes a mod that has been built.
type Result struct {
	Folder      string
	Manifest    runtime.Manifest
	Size        int // of the component
	Fingerprint runtime.Fingerprint
}

// Mod builds a mod. After an error, what was in the mods folder is still there.
func Mod(ctx context.Context, opts Options) (Result, error) {
	if filepath.Ext(opts.Source) == ".wasm" && !isFolder(opts.Source) {
		return Result{}, fmt.Errorf("%s is not a folder; name the one that has the mod's %s, and give this with --module", opts.Source, manifestName)
	}
	manifestText, err := os.ReadFile(filepath.Join(opts.Source, manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		return Result{}, fmt.Errorf("%s has no %s, so it is not a mod's source; `pfxgen new` makes one", opts.Source, manifestName)
	}
	if err != nil {
		return Result{}, err
	}
	manifest, err := runtime.ParseManifest(manifestText)
	if err != nil {
		return Result{}, inFolder(err, opts.Source)
	}
	if err := CheckTables(manifest, opts.Source); err != nil {
		return Result{}, err
	}
	if filepath.Ext(manifest.Entry) != ".wasm" && opts.Module == "" && !hasSource(opts.Source) {
		return Result{}, fmt.Errorf("%s needs no build: put the folder itself in the game's mods folder", opts.Source)
	}
	p, err := openProject(opts)
	if err != nil {
		return Result{}, err
	}
	component, err := p.component(ctx, manifest)
	if err != nil {
		return Result{}, err
	}

	files := []txtar.File{{Name: manifestName, Data: manifestText}, {Name: manifest.Entry, Data: component}}
	shipped, err := withAssets(files, opts.Source)
	if err != nil {
		return Result{}, err
	}
	pkg, err := p.check(ctx, shipped)
	if err == nil {
		err = checkNames(pkg.Assets(), manifest.Entry)
	}
	if err != nil {
		return Result{}, inFolder(err, opts.Source)
	}
	folder := filepath.Join(opts.Out, manifest.ID)
	if err := opts.publish(ctx, folder, contents{publish.File(files[0]), publish.File(files[1]), pkg.Assets()}); err != nil {
		return Result{}, err
	}
	// The folder may have assets of its own, which count in what the game sees.
	published, err := runtime.ReadFS(os.DirFS(folder), p.limits)
	if err != nil {
		return Result{}, fmt.Errorf("it was built, but with the other files in its folder, %w", inFolder(err, folder))
	}
	return Result{folder, manifest, len(component), published.Fingerprint()}, nil
}

// inFolder makes a refusal name the folder that it is about.
func inFolder(err error, folder string) error {
	if refusal, ok := errors.AsType[*runtime.Refusal](err); ok {
		refusal.Folder = folder
	}
	return err
}

// component returns the mod's entry, made of its source or else of a ready .wasm.
func (p *project) component(ctx context.Context, manifest runtime.Manifest) ([]byte, error) {
	stubs := wasi.Stubs{MemoryBytes: uint64(p.limits.MemoryBytes), Log: p.limits.Log != runtime.LogLimits{}}
	opts := wrap.Options{API: manifest.API, Adapter: stubs}
	if p.Module != "" {
		return p.fromReady(ctx, p.Module, opts)
	}
	switch l, ready := languageOf(p.dir, p.sources), p.findReady(manifest.Entry); {
	case l != nil:
		if ready != "" {
			p.notef("note: %s is not used; to take it and compile nothing, give it with --module", ready)
		}
		p.warnOfSkipped(l)
		return p.fromSource(ctx, l.compile, opts)
	case ready != "":
		if p.sources != nil {
			p.notef("note: %s is taken as it is, and pfxgen does not compile %s", ready, someOf(p.sources))
		}
		return p.fromReady(ctx, ready, opts)
	case p.sources != nil:
		return nil, fmt.Errorf("%s has nothing that pfxgen compiles, which is a Cargo.toml, Go at the top, or C or C++ there or under src. "+
			"Compile %s yourself, for wasip1, and give the result with --module", p.Source, someOf(p.sources))
	}
	return nil, fmt.Errorf("%s has nothing to build: no Cargo.toml, no Go, C or C++, and no %s; give a ready .wasm with --module", p.Source, manifest.Entry)
}

// fromSource compiles the mod and wraps it.
func (p *project) fromSource(ctx context.Context, compile compiler, opts wrap.Options) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "pfxgen-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	path, err := compile(ctx, p, scratch, &opts)
	if err != nil {
		return nil, err
	}
	module, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}

	own, err := p.handlers.World.Schema()
	if err != nil {
		return nil, err
	}
	// A world that the module carries is the one that its bindings were made for.
	out, err := wrap.Component(module, nil, opts)
	if errors.Is(err, wrap.ErrNoWorld) {
		out, err = wrap.Component(module, own, opts)
	}
	if err != nil {
		return nil, fmt.Errorf("%s compiles, but %w", p.Source, err)
	}
	return p.withAnnotations(out, own)
}

// withAnnotations adds what the mod's WIT says of the interfaces that it has for other mods.
func (p *project) withAnnotations(component []byte, own *schema.World) ([]byte, error) {
	game, err := p.game.Schema()
	if err != nil {
		return nil, err
	}
	return apifile.Embed(component, slices.DeleteFunc(slices.Clone(own.Exports), func(i *schema.Interface) bool {
		return i.Name == "" || schema.FindInterface(game.Exports, i.Name) != nil
	}))
}

// check loads the mod as the game would. The package that it returns cannot start.
func (p *project) check(ctx context.Context, shipped fs.FS) (*runtime.Package, error) {
	api, err := p.game.Schema()
	if err != nil {
		return nil, err
	}
	game, err := standin.New(*api, p.limits, runtime.WithCache("")) // the game then finds it compiled
	if err != nil {
		return nil, err
	}
	defer game.Close()
	game.UseSandbox(standin.Generous()) // what the game allows is for `pfxgen check` to say
	game.Use(standin.Tables(p.Tables))
	entry, err := packages.FromFS(shipped, p.limits)
	if err != nil {
		return nil, err
	}
	var pkg *runtime.Package
	mods, err := game.Open(ctx, game.Alone(entry), func(m *runtime.Mod) { pkg = m.Package() })
	if err != nil {
		return nil, err
	}
	// These only warn, since the real game's answers may be what the mod needs.
	for _, n := range standin.TakeNotices(mods) {
		switch {
		case pkg == nil && n.Err != nil:
			return nil, n.Err
		case offStage(n.Err):
		case n.Kind == manager.NoticeStopped:
			p.notef("warning: with imports that return zero, it does not start: %v", n.Err)
		case n.Kind == manager.NoticeWarning:
			p.notef("warning: with imports that return zero, %v", n)
		}
	}
	return pkg, nil
}

// A shippedFS is a mod as it will be shipped: built files beside the source's assets.
type shippedFS struct{ built, source fs.FS }

func withAssets(files []txtar.File, source string) (fs.FS, error) {
	if _, err := os.Stat(filepath.Join(source, assetsName)); err == nil {
		files = append(files, txtar.File{Name: assetsName + "/placeholder"}) // so that the folder is listed
	}
	built, err := txtar.FS(&txtar.Archive{Files: files})
	return shippedFS{built, os.DirFS(source)}, err
}

func (s shippedFS) Open(name string) (fs.File, error) {
	if strings.HasPrefix(name+"/", assetsName+"/") {
		return s.source.Open(name)
	}
	return s.built.Open(name)
}

// offStage reports whether a mod failed a @phase or a @side check. Only the game knows which it starts mods in.
func offStage(err error) bool {
	broken, ok := errors.AsType[*checks.Error](err)
	return ok && (strings.HasPrefix(broken.Rule, "@phase ") || strings.HasPrefix(broken.Rule, "@side "))
}
