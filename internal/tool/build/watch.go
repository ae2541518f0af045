package build

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/tool/rustgen"
	"github.com/pfx-mod/pfx/internal/watch"
)

// Watch builds a mod, and builds it again whenever its source, the game's API or
// its limits change, until ctx ends. report gets what comes of each build. An
// error means that the files cannot be watched.
func Watch(ctx context.Context, opts Options, report func(Result, error)) error {
	return rebuild(ctx, opts, func() {
		if result, err := Mod(ctx, opts); ctx.Err() == nil {
			report(result, err)
		}
	})
}

func rebuild(ctx context.Context, opts Options, build func()) (err error) {
	// A mistyped folder would otherwise be waited for in silence.
	if _, err := os.Stat(opts.Source); err != nil {
		return err
	}
	trees := []watch.Tree{{Path: opts.Source, Skip: opts.notSource}}
	if opts.Module != "" {
		trees = append(trees, watch.Tree{Path: opts.Module})
	}
	if opts.WIT != "" {
		trees = append(trees,
			watch.Tree{Path: opts.WIT, Skip: isLitter},
			watch.Tree{Path: filepath.Join(opts.WIT, "..", LimitsName)})
	}
	w, err := watch.New(trees...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	for err == nil {
		build()
		_, err = w.Wait(ctx)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// notSource reports whether a path in a mod's folder is no input to its build.
// What a build itself writes must be among those, or it would never rest.
func (o Options) notSource(path []string) bool {
	switch name := path[len(path)-1]; {
	case isLitter(path):
		return true
	case path[0] == assetsName:
		return false
	case path[0] == BindingsFolder || path[0] == "target" || name == "Cargo.lock" || o.isRustBindings(path):
		return true
	case filepath.Ext(name) == ".wasm":
		return len(path) > 1 || o.Module != "" || hasSource(o.Source) // else it is the one to take
	case filepath.Ext(name) == ".log":
		return true
	}
	full := filepath.Join(o.Source, filepath.Join(path...))
	return slices.ContainsFunc([]string{o.Out, os.Getenv("CARGO_TARGET_DIR")}, func(out string) bool {
		inner, ok := watch.Beneath(out, full)
		return out != "" && ok && len(inner) < len(path) // else the source is in there too
	})
}

// isRustBindings reports whether a path is that of the file which a build writes for a crate.
func (o Options) isRustBindings(path []string) bool {
	if strings.Join(path, "/") != rustgen.BindingsFile {
		return false
	}
	text, _ := os.ReadFile(filepath.Join(o.Source, rustgen.BindingsFile)) // one that has gone is a change
	return strings.HasPrefix(string(text), rustgen.Header)
}

// isLitter reports whether a path is hidden, or is an editor's spare copy.
func isLitter(path []string) bool {
	return slices.ContainsFunc(path, func(name string) bool {
		return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~")
	})
}
