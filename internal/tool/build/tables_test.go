package build

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages"
)

func TestOwnTablesAreThoseThatAManagerClaims(t *testing.T) {
	game := must.Get(standin.New(runtime.API{}, runtime.DefaultLimits()))
	defer game.Close()
	fsys := must.Get(txtar.FS(txtar.Parse([]byte("-- mod.toml --\nid = 'a'\nversion = '1.0.0'\napi = '0.0.0'\nsandbox.tier = 'data-only'"))))
	var claimed []string
	must.Get(game.Open(t.Context(), game.Alone(must.Get(packages.FromFS(fsys, game.Limits()))), func(m *runtime.Mod) {
		host := inner.Of(game.Host)
		for _, e := range slices.Concat(host.Extensions(), host.ExtensionsOf(m.Package())) {
			claimed = append(claimed, e.Tables()...)
		}
	}))
	if slices.Sort(claimed); !slices.Equal(claimed, modfolder.Tables) {
		t.Errorf("it claims %s", strings.Join(claimed, ", "))
	}
}
