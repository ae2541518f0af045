package lua_test

import (
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/lua"
)

// growerHost has the limits of a game, and mods that export `grow`.
func growerHost(t *testing.T, memory int64) *runtime.Host[any] {
	testenv.Slow(t)
	api, limits := guest.World("export grow: func() -> u32;"), runtime.GameLimits()
	api.Version, limits.MemoryBytes = "0.1.0", memory
	host := must.Get(runtime.NewHost[any](*api, limits))
	t.Cleanup(func() { must.Do(host.Close()) })
	host.Use(lua.New())
	return host
}

// Each script makes 500 objects a tick until it has `most`, and then replaces old ones, for
// long enough to fill its memory twice. A roomy cap lets more garbage gather, and a
// tight one hurries the collector.
func TestAGrowingHeapIsNotStopped(t *testing.T) {
	roomy, tight := growerHost(t, runtime.GameLimits().MemoryBytes), growerHost(t, 64<<20)
	for name, c := range map[string]struct {
		host   *runtime.Host[any]
		script string
	}{
		"array":       {roomy, `most = 260000 function put(i) kept[i] = {x = i, y = i, hp = 1} end`},
		"list":        {tight, `most = 420000 local last = kept function put(i) last.next = {id = i} last = last.next if made > most then kept = kept.next end end`},
		"grid":        {tight, `most = 400000 function put(i) local x = math.random(500) local row = kept[x] or {} kept[x], row[made > most and #row or #row + 1] = row, {i, i} end`},
		"strings":     {roomy, `most = 500000 function put(i) kept[i] = "the name of unit number " .. made end`},
		"closures":    {tight, `most = 500000 function put(i) kept[i] = function() return i end end`},
		"by name":     {tight, `most = 200000 function put(i) kept["unit-" .. i] = {x = i, y = i} end`},
		"sparse keys": {roomy, `most = 260000 function put(i) kept[i * 7919] = {x = i, y = i} end`},
		"large values of weak keys": {roomy, `most = 300000 local extra = setmetatable({}, {__mode = "k"}) local last
function put(i) if i % 12 == 1 then last = {} kept[i // 12] = {} extra[kept[i // 12]] = last end last[i % 12 + 1] = {x = i, y = i} end`},
		"weak values": {roomy, `most = 260000 local cache = setmetatable({}, {__mode = "v"})
function put(i) kept[i] = {x = i, y = i, hp = 1} if i % 10 == 0 then cache[made] = kept[i] end end`},
		"finalizers": {roomy, `most = 260000 local class = {__gc = function() end}
function put(i) kept[i] = setmetatable({x = i, y = i, hp = 1}, class) end`},
		"finalized garbage": {roomy, `most = 260000 local class = {__gc = function() end}
function put(i) kept[i] = {x = i, y = i, hp = 1} setmetatable({}, class) end`},
		"weak keys": {roomy, `most = 260000 local extra = setmetatable({}, {__mode = "k"})
function put(i) kept[i] = {x = i, y = i, hp = 1} if i % 10 == 0 then extra[kept[i]] = {i} end end`},
	} {
		pkg := must.Get(load(c.host, `made, kept = 0, {} `+c.script+`
function grow()
  for _ = 1, 500 do made = made + 1 put((made - 1) % most + 1) end
  return made == most and collectgarbage("count") // 1024 or 0
end`))
		t.Run(name, func(t *testing.T) {
			m := must.Get(c.host.Start(t.Context(), pkg, nil))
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

// The manual gives this size.
func TestALargeStateIsSavedAndRestored(t *testing.T) {
	host := growerHost(t, runtime.GameLimits().MemoryBytes)
	pkg := must.Get(load(host, `state = {}
function grow()
  for _ = 1, 5000 do state[#state + 1] = {x = #state, y = 0.5, hp = 100} end
  return #state
end`))
	first, second := must.Get(host.Start(t.Context(), pkg, nil)), must.Get(host.Start(t.Context(), pkg, nil))
	defer first.Close()
	defer second.Close()
	for range 10 {
		first.Tick()
		must.Get(first.Call(t.Context(), "grow"))
	}
	must.Do(second.Restore(t.Context(), must.Get(first.Save(t.Context()))))
	if n := must.Get(second.Call(t.Context(), "grow")).Uint(); n != 55_000 {
		t.Errorf("it has %d tables", n)
	}
}
