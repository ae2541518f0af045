package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/gen"
	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/tool/gopatch"
)

var goTool = tool{"go", map[string]string{
	"darwin":  "brew install go",
	"windows": "winget install GoLang.Go",
	"":        "follow https://go.dev/doc/install",
}}

func compileGo(ctx context.Context, p *project, scratch string, opts *wrap.Options) (string, error) {
	if err := p.refreshGo(); err != nil {
		return "", err
	}
	module := filepath.Join(scratch, "mod.wasm")
	in := p.goInvocation()
	fitted, err := fitRuntime(ctx, in, scratch)
	if errors.Is(err, gopatch.ErrUnknown) {
		p.notef("warning: pfxgen cannot adapt this version of Go, so the mod may run out of fuel when it collects a heap of over 1 MiB; build it with Go %s: %v", gopatch.Version, err)
	} else if err != nil {
		return "", err
	}
	_, err = goTool.run(ctx, in, slices.Concat(goBuild, fitted, []string{"-buildmode=c-shared", "-ldflags=-buildid=", "-o", module, "."})...)
	if err == nil {
		opts.Rename, err = p.goHandlers(ctx, in)
	}
	return module, err
}

func (p *project) goInvocation() invocation {
	// A workspace around the mod, such as its game's, is no part of its source.
	return invocation{dir: p.dir, stderr: p.Output, env: []string{"GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0", "GOWORK=off", "GOWASM=", "GOFLAGS="}}
}

var goBuild = []string{"build", "-trimpath", "-buildvcs=false"}

// fitRuntime returns the flags that fit Go's runtime to a sandbox, having tried them.
func fitRuntime(ctx context.Context, in invocation, scratch string) ([]string, error) {
	goroot, err := goTool.run(ctx, in, "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	overlay, err := gopatch.Overlay(strings.TrimSpace(string(goroot)), scratch)
	if err != nil {
		return nil, err
	}
	flags := []string{"-overlay", overlay, "-tags", gopatch.Tag}
	in.stderr = nil
	if _, err := goTool.run(ctx, in, slices.Concat(goBuild, flags, []string{"runtime"})...); err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", gopatch.ErrUnknown, err))
	}
	return flags, nil
}

// refreshGo brings the bindings up to date, if they are where `pfxgen new` puts them.
func (p *project) refreshGo() error {
	dir := filepath.Join(p.dir, BindingsFolder)
	if generated, _ := fs.Glob(os.DirFS(dir), "*.gen.go"); generated == nil {
		return nil
	}
	target, err := gen.Locate(dir)
	if err != nil {
		return err
	}
	bindings, err := gen.Guest(p.own, target)
	if err != nil {
		return err
	}
	return gen.Write(dir, bindings)
}
