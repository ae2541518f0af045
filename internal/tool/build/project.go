package build

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pfx-mod/pfx/internal/handler"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/wit"
)

// The names that a game's API has on disk.
const (
	WITFolder  = "wit"
	LimitsName = "limits.toml"
)

// A project is a mod's source, with the worlds and limits that it is built for.
type project struct {
	Options
	// dir is Source as compilers see it: absolute, and with no links.
	dir string
	// sources are the files of code in it, by slash-separated path.
	sources []string

	// own is the world that the mod's bindings are for, in the WIT at ownPath. It
	// may have exports that the game's lacks.
	own, game *wit.World
	ownPath   string
	ownModel  *wit.Model
	handlers  *handler.Set // of own
	limits    runtime.Limits
}

func openProject(opts Options) (p *project, err error) {
	p = &project{Options: opts, ownPath: filepath.Join(opts.Source, WITFolder)}
	if p.dir, err = realPath(opts.Source); err != nil {
		return nil, err
	}
	if p.sources, err = listSources(p.dir); err != nil {
		return nil, err
	}
	_, err = os.Stat(p.ownPath)
	switch hasOwn := err == nil; {
	case opts.WIT != "":
		if p.game, err = p.load(opts.WIT, opts.World); err == nil && hasOwn {
			p.own, err = p.load(p.ownPath, "")
		} else {
			p.own, p.ownPath = p.game, opts.WIT
		}
	case hasOwn:
		p.WIT = p.ownPath
		if p.own, err = p.load(p.ownPath, opts.World); err == nil {
			p.game = gameOf(p.own)
		}
	default:
		err = fmt.Errorf("%s has no %s folder; give the game's API with --wit", opts.Source, WITFolder)
	}
	if err != nil {
		return nil, err
	}
	if p.handlers, err = handler.Of(p.own); err != nil {
		return nil, err
	}
	p.limits, err = ReadLimits(p.WIT)
	return p, err
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// load returns a world. The last that it is asked for must be the mod's own.
func (p *project) load(path, name string) (*wit.World, error) {
	model, err := wit.Load(path, p.Features)
	if err != nil {
		return nil, err
	}
	p.ownModel = model
	world, err := model.World(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return world, nil
}

// OwnPackage is the WIT package of a mod's own world.
const OwnPackage = "local:mod"

// gameOf returns the game's world, given what is in a mod's wit folder. That is
// either a world of the mod's own that includes the game's, or the game's itself.
func gameOf(own *wit.World) *wit.World {
	if own.Package.Unversioned() == OwnPackage && len(own.Includes) > 0 {
		return own.Includes[0]
	}
	return own
}

// FindLimits returns the path of the limits.toml that goes with a WIT file or
// folder, or "" if there is none. It is in the folder, or else next to either.
func FindLimits(witPath string) string { return FindBeside(witPath, LimitsName) }

// FindBeside is [FindLimits] for a file of any name.
func FindBeside(witPath, name string) string {
	if witPath == "" {
		return ""
	}
	for _, path := range []string{filepath.Join(witPath, name), filepath.Join(witPath, "..", name)} {
		if _, err := os.Stat(path); err == nil || errors.Is(err, fs.ErrPermission) {
			return path
		}
	}
	return ""
}

// ReadLimits returns the game's limits. One that has not published them is taken
// to have the defaults, and a log if its world imports one.
func ReadLimits(witPath string) (runtime.Limits, error) {
	path := FindLimits(witPath)
	if path == "" {
		limits := runtime.DefaultLimits()
		limits.Log = runtime.DefaultLogLimits()
		return limits, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return runtime.Limits{}, err
	}
	limits, err := runtime.ParseLimits(text)
	if err != nil {
		return limits, fmt.Errorf("%s: %w", path, err)
	}
	return limits, nil
}
