package scaffold_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/tool/scaffold"
	"github.com/pfx-mod/pfx/runtime"
)

// TestCorpusLua starts a new Lua mod for every world, and has it look for each function
// that its annotations promise in an interface's table.
func TestCorpusLua(t *testing.T) {
	testenv.UseTools(t)
	promised := regexp.MustCompile(`(?m)^function (\w+\.[\w.:]+)\(`)
	for _, suite := range []string{"codegen", "real"} {
		dir, cases := testenv.WITCases(t, suite)
		for _, name := range cases {
			t.Run(suite+"/"+name, func(t *testing.T) {
				for _, opts := range buildable(t, filepath.Join(dir, name)) {
					mod := filepath.Join(t.TempDir(), "m")
					opts.Language = "lua"
					must.Do(scaffold.Mod(t.Context(), mod, opts))
					script := must.Get(os.ReadFile(filepath.Join(mod, "main.lua")))
					for _, m := range promised.FindAllStringSubmatch(string(must.Get(os.ReadFile(filepath.Join(mod, "bindings", "api.lua")))), -1) {
						script = append(script, "assert("+strings.ReplaceAll(m[1], ":", ".")+")\n"...)
					}
					must.Do(os.WriteFile(filepath.Join(mod, "main.lua"), script, 0o666))

					game := must.Get(standin.New(*must.Get(opts.World.Schema()), runtime.GameLimits()))
					pkg, err := game.LoadPath(mod)
					if err == nil {
						_, err = game.Start(t.Context(), pkg)
					}
					if must.Do(game.Close()); err != nil {
						t.Errorf("%s: %v", opts.World.ID(), err)
					}
				}
			})
		}
	}
}
