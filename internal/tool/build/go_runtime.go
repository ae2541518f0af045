package build

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/tool/gopatch"
)

// goBuild returns how to run `go build` with a runtime that fits the sandbox. For a version
// of Go that cannot be made to fit, it warns, and that runtime is left as it is.
func (p *project) goBuild(ctx context.Context, in invocation, scratch string) (invocation, []string, error) {
	args := []string{"build", "-trimpath", "-buildvcs=false"}
	patched, flags, err := patchGo(ctx, in, scratch)
	if err == nil {
		quiet := patched
		quiet.stderr = nil
		if _, err = goTool.run(ctx, quiet, slices.Concat(args, flags, []string{"runtime"})...); err == nil {
			return patched, append(args, flags...), nil
		}
		err = cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", gopatch.ErrUnknown, err))
	}
	if !errors.Is(err, gopatch.ErrUnknown) {
		return in, nil, err
	}
	p.notef("warning: the mod may run out of fuel once its heap passes 1 MiB. Build it with GOTOOLCHAIN=%s, since pfxgen cannot adapt this Go: %v", gopatch.Newest, err)
	return in, args, nil
}

func patchGo(ctx context.Context, in invocation, scratch string) (_ invocation, flags []string, _ error) {
	var env struct{ GOROOT, GOMODCACHE, GOVERSION, GOEXPERIMENT string }
	out, err := goTool.run(ctx, in, "env", "-json", "GOROOT", "GOMODCACHE", "GOVERSION", "GOEXPERIMENT")
	if err == nil {
		err = json.Unmarshal(out, &env)
	}
	if err != nil {
		return in, nil, err
	}
	release, err := gopatch.Find(env.GOVERSION)
	if err != nil {
		return in, nil, err
	}
	if release.Experiment != "" {
		in.env = slices.Concat(in.env, []string{"GOEXPERIMENT=" + strings.TrimPrefix(env.GOEXPERIMENT+","+release.Experiment, ",")})
	}
	cache, _ := os.UserCacheDir()
	root, err := gopatch.Root(env.GOROOT, env.GOMODCACHE, filepath.Join(cmp.Or(cache, scratch), "pfxgen"))
	if err != nil {
		return in, nil, fmt.Errorf("copying Go from the module cache: %w", err)
	}
	if root != env.GOROOT {
		in.program, in.env = filepath.Join(root, "bin", "go"), slices.Concat(in.env, []string{"GOROOT=" + root, "GOTOOLCHAIN=local"})
	}
	overlay, err := release.Overlay(root, scratch)
	return in, []string{"-overlay", overlay, "-tags", gopatch.Tag}, err
}
