package sandbox_test

import (
	"errors"
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/gated"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

func reviewHost(host string) ([]sandbox.Permission, error) {
	manifest := gated.Manifest("m", fmt.Sprintf("permissions = ['net.http:%s']", host))
	source := must.Get(runtime.ReadFS(fstest.MapFS{"mod.toml": {Data: manifest}, "mod.wasm": {}}, runtime.DefaultLimits()))
	return sandbox.New(sandbox.Config{}).Review(runtime.API{}, source)
}

func TestAHostThatNoRequestCouldMatchIsRefused(t *testing.T) {
	for _, host := range []string{"example.com:8443", "localhost:8080", "[::1]:80", "example.com.", ".example.com", "127.1", "[0:0::1]", "[]", "["} {
		_, err := reviewHost(host)
		if wantError(t, err, "does not name a host"); !errors.Is(err, runtime.RefusedManifest) {
			t.Errorf("%s: got %v", host, err)
		}
	}
}

func TestThePlayersOwnMachineIsRisky(t *testing.T) {
	for host, risky := range map[string]bool{
		"*": true, "localhost": true, "127.0.0.1": true, "127.8.8.8": true, "[::1]": true,
		"example.com": false, "localhost.example.com": false, "1.2.3.4": false, "[2600::1]": false,
	} {
		if got := must.Get(reviewHost(host)); got[0].Risky != risky {
			t.Errorf("got %+v", got)
		}
	}
}
