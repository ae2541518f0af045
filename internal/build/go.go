package build

import (
	"context"
	"path/filepath"
)

var goTool = tool{"go", map[string]string{
	"darwin":  "brew install go",
	"windows": "winget install GoLang.Go",
	"":        "follow https://go.dev/doc/install",
}}

func compileGo(ctx context.Context, p *project, scratch string) (string, error) {
	module := filepath.Join(scratch, "mod.wasm")
	// A workspace around the mod, such as its game's, is no part of its source.
	in := invocation{dir: p.dir, stderr: p.Output, env: []string{"GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0", "GOWORK=off"}}
	_, err := goTool.run(ctx, in, "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-buildid=", "-o", module, ".")
	return module, err
}
