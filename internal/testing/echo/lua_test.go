package echo_test

import (
	_ "embed"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime/lua"
)

//go:embed testdata/echo.lua
var echoScript []byte

func TestResourcesInLua(t *testing.T) {
	l := shared(t)
	manifest := strings.Replace(string(l.pkg.Manifest().Bytes()), l.pkg.Manifest().Entry, "main.lua", 1)
	l.host.Use(lua.New())
	l.pkg = must.Get(l.host.Load([]byte(manifest), echoScript))
	defer l.pkg.Close()

	withAndWithoutHook(t, l, theGamesResource)
	withAndWithoutHook(t, l, theModsResource)
	withAndWithoutHook(t, l, func(t *trial) {
		all := t.mint(3)
		t.done(t.Wallet().CallHold(t.Context(), all))
		t.wantDropped()
		t.done(t.Wallet().CallRelease(t.Context()))
		t.wantDropped(all...)

		const want = "tokens.token.merge: b: the token is passed twice, and given away; " +
			"tokens.echo_purse: v.rest[2]: expected a token, got 3; 3; tokens.token.worth: self: the token has been dropped"
		if err := t.Wallet().CallCrash(t.Context()); err == nil || !strings.Contains(err.Error(), want) || t.Stopped() {
			t.Errorf("got %v, want %s", err, want)
		}
		equal(t, "a token's worth, after an error", call(t, t.Wallet().CallWorth, t.Game.mint(7)), 7)
	})
}
