package lua_test

import (
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/lua"
)

// Each script makes 500 objects a tick until it has `most`, and then replaces old ones, for
// long enough to fill its memory twice.
func TestAGrowingHeapIsNotStopped(t *testing.T) {
	testenv.Slow(t)
	api := guest.World("export grow: func() -> u32;")
	api.Version = "0.1.0"
	host := must.Get(runtime.NewHost[any](*api, runtime.GameLimits()))
	t.Cleanup(func() { must.Do(host.Close()) })
	host.Use(lua.New())
	for name, script := range map[string]string{
		"array":       `most = 260000 function put(i) kept[i] = {x = i, y = i, hp = 1} end`,
		"list":        `most = 420000 local last = kept function put(i) last.next = {id = i} last = last.next if made > most then kept = kept.next end end`,
		"grid":        `most = 400000 function put(i) local x = math.random(500) local row = kept[x] or {} kept[x], row[made > most and #row or #row + 1] = row, {i, i} end`,
		"strings":     `most = 500000 function put(i) kept[i] = "the name of unit number " .. made end`,
		"closures":    `most = 500000 function put(i) kept[i] = function() return i end end`,
		"by name":     `most = 200000 function put(i) kept["unit-" .. i] = {x = i, y = i} end`,
		"sparse keys": `most = 260000 function put(i) kept[i * 7919] = {x = i, y = i} end`,
	} {
		pkg := must.Get(load(host, `made, kept = 0, {} `+script+`
function grow()
  for _ = 1, 500 do made = made + 1 put((made - 1) % most + 1) end
  return made == most and collectgarbage("count") // 1024 or 0
end`))
		t.Run(name, func(t *testing.T) {
			m := must.Get(host.Start(t.Context(), pkg, nil))
			defer m.Close()
			t.Parallel()
			least, size := m.FuelLeft(), uint64(0)
			for tick := range 3000 {
				m.Tick()
				mib, err := m.Call(t.Context(), "grow")
				if err != nil {
					t.Fatalf("with %d objects made: %v", tick*500, err)
				}
				least, size = min(least, m.FuelLeft()), max(size, mib.Uint())
			}
			if t.Logf("%d MiB, and at least %dM in the bank", size, least/1e6); size < 24 {
				t.Error("too little is alive")
			}
		})
	}
}
