package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/pfx-mod/pfx/internal/filename"
	"github.com/pfx-mod/pfx/internal/handler"
	"github.com/pfx-mod/pfx/internal/modid"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tool/build"
	"github.com/pfx-mod/pfx/wit"
)

// Languages are those that [Mod] can write.
var Languages = []string{"lua", "go", "rust", "c", "cpp", "wasm", "data"}

// ModOptions say what kind of mod to write.
type ModOptions struct {
	Language string
	// World is the game's, from the Model that was loaded from the path WIT.
	World    *wit.World
	Model    *wit.Model
	WIT      string
	Features wit.Options
}

// modData is what a mod's templates can mention.
type modData struct {
	ID, API, Entry string
	Module, Crate  string
	Stubs          string
}

// Mod writes the source of a mod into dir, whose name becomes the mod's id.
func Mod(ctx context.Context, dir string, opts ModOptions) error {
	id, err := newFolder(dir)
	if err != nil {
		return err
	}
	if err := checkID(id); err != nil {
		return err
	}
	if _, err := opts.World.Lower(); err != nil {
		return err
	}
	data := modData{ID: id, API: cmp.Or(opts.World.Package.Version, "0.1.0"), Module: modulePath(id), Crate: crateName(id)}
	files := tree{}
	switch opts.Language {
	case "data":
	case "lua":
		data.Entry = "main.lua"
		data.Stubs, err = files.addLua(opts.World)
	default:
		data.Entry = id + ".wasm"
		files, data.Stubs, err = opts.source(ctx, data.Module)
	}
	if err != nil {
		return err
	}
	if err = files.render("mod", data); err == nil && opts.Language != "wasm" {
		err = files.render(opts.Language, data)
	}
	if err != nil {
		return err
	}
	return files.write(dir)
}

// source returns the WIT and the bindings of a mod that is compiled, and its stubs.
func (opts ModOptions) source(ctx context.Context, module string) (files tree, stubs string, err error) {
	if files, err = opts.ownWIT(); err != nil {
		return nil, "", err
	}
	// wit-bindgen reads the mod's own WIT, so it has to be somewhere. Until all has
	// gone well, that is not the mod's folder.
	scratch, err := os.MkdirTemp("", "pfxgen-")
	if err != nil {
		return nil, "", err
	}
	defer os.RemoveAll(scratch)
	if err := files.write(scratch); err != nil {
		return nil, "", err
	}
	ownPath := filepath.Join(scratch, build.WITFolder)
	model, err := wit.Load(ownPath, opts.Features)
	if err != nil {
		return nil, "", err
	}
	switch own := model.Root.Worlds[0]; opts.Language {
	case "go":
		err = files.addGo(own, module)
	case "rust":
		stubs, err = files.addRust(model, own, opts.Features)
	case "c", "cpp":
		if stubs, err = files.addC(ctx, ownPath, own, opts.Features); opts.Language == "cpp" {
			stubs = asCPP(stubs)
		}
	case "wasm": // its author brings the code
	default:
		err = fmt.Errorf("unknown language %q", opts.Language)
	}
	return files, stubs, err
}

// ownWIT returns a mod's wit folder.
func (opts ModOptions) ownWIT() (tree, error) {
	if slices.ContainsFunc(opts.Model.Packages, func(p *wit.Package) bool { return p.String() == build.OwnPackage }) {
		return nil, fmt.Errorf("%s has the package `%s`, which is the name of a mod's own. If that is another mod's WIT, "+
			"give the game's; if it is the game's, the package needs another name", opts.WIT, build.OwnPackage)
	}
	files, names := tree{}, struct{ OwnPackage, GameWorld string }{build.OwnPackage, handler.WorldPath(opts.World)}
	return files, errors.Join(files.render("world", names), files.copyAPI(opts))
}

// OwnModel returns the WIT that a new mod would have, whose one world includes the game's.
// The names in a mod's bindings come from that world.
func OwnModel(opts ModOptions) (*wit.Model, error) {
	if _, err := opts.World.Lower(); err != nil { // so that a mistake is shown in the game's files
		return nil, err
	}
	files, err := opts.ownWIT()
	if err != nil {
		return nil, err
	}
	var archive txtar.Archive
	for name, data := range files {
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: data})
	}
	folder, err := txtar.FS(&archive)
	if err != nil {
		return nil, err
	}
	return wit.LoadFS(folder, build.WITFolder, opts.Features)
}

// checkID refuses a folder's name that no mod could have for its id.
func checkID(id string) error {
	if !modid.Valid(id) {
		return fmt.Errorf("the folder's name is the mod's id, so it must be %s, which %s is not", modid.Rule, text.Quote(id))
	}
	if err := filename.Check(id); err != nil {
		return fmt.Errorf("the folder's name is the mod's id, and %s would not work on every system, since %w", text.Quote(id), err)
	}
	return nil
}

const (
	depsFolder    = build.WITFolder + "/deps"
	builtinFolder = depsFolder + "/pfx-mods"
)

// copyAPI copies the game's WIT and limits, so that the mod builds without the game.
func (t tree) copyAPI(opts ModOptions) error {
	root := opts.Model.Root
	folder := path.Join(depsFolder, strings.NewReplacer(":", "-", "@", "-").Replace(root.String()))
	info, err := os.Stat(opts.WIT)
	if err != nil {
		return err
	}
	if info.IsDir() {
		err = t.copyPackages(opts.WIT, folder)
	} else {
		err = t.copyText(os.DirFS(filepath.Dir(opts.WIT)), filepath.Base(opts.WIT), path.Join(folder, root.Name+".wit"))
	}
	if err != nil {
		return err
	}
	for _, pkg := range opts.Model.Packages {
		file, _, _ := pkg.Pos.Locate()
		if _, err := os.Stat(file); pkg.Builtin() && err != nil { // the game has no copy
			if err := t.copyWIT(wit.Builtins(), builtinFolder); err != nil {
				return err
			}
		}
	}
	if limits := build.FindLimits(opts.WIT); limits != "" {
		t[path.Join(build.WITFolder, build.LimitsName)], err = os.ReadFile(limits)
	}
	return err
}

// copyPackages copies a WIT folder's own package to folder, and those in its deps beside that.
func (t tree) copyPackages(from, folder string) error {
	if err := t.copyWIT(os.DirFS(from), folder); err != nil {
		return err
	}
	from = filepath.Join(from, "deps")
	entries, err := os.ReadDir(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, e := range entries {
		dep := filepath.Join(from, e.Name())
		if info, statErr := os.Stat(dep); statErr == nil && info.IsDir() && !strings.HasPrefix(e.Name(), ".") {
			err = errors.Join(err, t.copyWIT(os.DirFS(dep), path.Join(depsFolder, e.Name())))
		}
	}
	return errors.Join(err, t.copyWIT(os.DirFS(from), depsFolder))
}

// copyWIT copies the .wit files at the top of from.
func (t tree) copyWIT(from fs.FS, folder string) error {
	names, err := fs.Glob(from, "[^.]*.wit")
	for _, name := range names {
		err = errors.Join(err, t.copyText(from, name, path.Join(folder, name)))
	}
	return err
}

// copyText copies a file as UTF-8 with no byte order mark, which is all that
// wit-bindgen reads.
func (t tree) copyText(from fs.FS, name, to string) error {
	data, err := fs.ReadFile(from, name)
	if err == nil {
		t[to], err = io.ReadAll(text.NewReader(bytes.NewReader(data)))
	}
	return err
}
