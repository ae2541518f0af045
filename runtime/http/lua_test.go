package http_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/filetree"
	"github.com/pfx-mod/pfx/internal/testing/must"
	modhttp "github.com/pfx-mod/pfx/runtime/http"
	"github.com/pfx-mod/pfx/runtime/lua"
)

func TestFromLua(t *testing.T) {
	w := newWorld(t, modhttp.Config{}, func(out http.ResponseWriter, r *http.Request) { _, _ = io.Copy(out, r.Body) }, "example.com")
	w.host.Use(lua.New())
	// This world has no exports, so the script polls when it is restored.
	filetree.Tree{"mod.toml": strings.Replace(string(w.Package().Manifest().Bytes()), w.Package().Manifest().Entry, "main.lua", 1), "main.lua": `
local function post(url) return http.send { method = "post", url = url, headers = {}, body = "ping" } end
local pending = assert(post("https://example.com/"))
assert(select(2, post("https://a.example.com/")) == "denied")
function on_restored()
  local answer = pending:poll()
  if answer then error(answer.tag .. " " .. answer.value.status .. " " .. answer.value.body, 0) end
end`}.Write(w.folder)
	m := must.Get(w.host.Start(t.Context(), must.Get(w.host.LoadFolder(w.folder)), nil))
	state := must.Get(m.Save(t.Context()))
	for deadline := time.Now().Add(time.Minute); m.Restore(t.Context(), state) == nil && time.Now().Before(deadline); m.Tick() {
		time.Sleep(time.Millisecond)
	}
	if err := m.Err(); err == nil || !strings.Contains(err.Error(), "(ok 200 ping)") {
		t.Errorf("got %v", err)
	}
}
