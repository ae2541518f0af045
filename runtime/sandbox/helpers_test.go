package sandbox_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/gated"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantError(tb testing.TB, err error, saying string) {
	tb.Helper()
	if err == nil || !strings.Contains(err.Error(), saying) {
		tb.Fatalf("got the error %v, want one saying %q", err, saying)
	}
}

// A server is a game that uses a policy.
type server struct {
	*runtime.Host[*gated.Game]
	tb     testing.TB
	policy *sandbox.Policy
	grants *sandbox.Grants
}

type mod = gated.Mod[*gated.Game]

func newServer(tb testing.TB, config sandbox.Config) *server {
	return newServerWith(tb, config, runtime.DefaultLimits())
}

func newServerWith(tb testing.TB, config sandbox.Config, limits runtime.Limits) *server {
	if config.Grants == nil {
		config.Grants = new(sandbox.Grants)
	}
	s := &server{tb: tb, policy: sandbox.New(config), grants: config.Grants}
	s.Host = must.Get(gated.NewHost(limits, s.policy))
	tb.Cleanup(func() { check(tb, s.Close()) })
	return s
}

func approveAll(sandbox.Permission) bool { return true }

// load loads the mod "m", which has no folder.
func (s *server) load(table string, imports ...string) (*runtime.Package, error) {
	return s.Load(gated.Manifest("m", table), gated.Component(imports...))
}

// loadIn loads it as from a folder.
func (s *server) loadIn(folder, table string, imports ...string) (*runtime.Package, error) {
	dir := s.tb.TempDir()
	check(s.tb, os.WriteFile(filepath.Join(dir, "mod.toml"), gated.Manifest("m", table), 0o666))
	check(s.tb, os.WriteFile(filepath.Join(dir, "mod.wasm"), gated.Component(imports...), 0o666))
	source := must.Get(runtime.ReadFS(os.DirFS(dir), s.Limits()))
	source.Folder = folder
	return s.LoadSource(s.tb.Context(), source)
}

func (s *server) start(table string, imports ...string) *mod {
	s.tb.Helper()
	return must.Get(gated.Start(s.tb.Context(), s.Host, must.Get(s.load(table, imports...)), gated.NewGame))
}

// missing returns what a mod was refused for want of.
func missing(tb testing.TB, err error) []sandbox.Permission {
	tb.Helper()
	denial, ok := errors.AsType[*sandbox.Denial](err)
	if !ok || !errors.Is(err, sandbox.RefusedUngranted) {
		tb.Fatalf("got %v, want a refusal for want of a grant", err)
	}
	return denial.Missing
}

func names(list []sandbox.Permission) string {
	var all []string
	for _, p := range list {
		all = append(all, p.Name)
	}
	return strings.Join(all, " ")
}

func setOf(tb testing.TB, m *mod) *runtime.Set[*mod] {
	set := new(runtime.Set[*mod])
	check(tb, set.Add(m))
	return set
}
