package build

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pfx-mod/pfx/gen"
	"github.com/pfx-mod/pfx/internal/component/wrap"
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
	patched, build, err := p.goBuild(ctx, in, scratch)
	if err == nil {
		_, err = goTool.run(ctx, patched, append(build, "-buildmode=c-shared", "-ldflags=-buildid=", "-o", module, ".")...)
	}
	if err == nil {
		opts.Rename, err = p.goHandlers(ctx, in)
	}
	return module, err
}

func (p *project) goInvocation() invocation {
	// A workspace around the mod, such as its game's, is no part of its source.
	return invocation{dir: p.dir, stderr: p.Output, env: []string{"GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0", "GOWORK=off", "GOWASM=", "GOFLAGS="}}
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
