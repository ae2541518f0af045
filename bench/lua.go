package main

import (
	_ "embed"

	lua "github.com/yuin/gopher-lua"

	"github.com/pfx-mod/pfx/bench/api/calls"
)

//go:embed guests/bench.lua
var luaSource string

// A script runs on gopher-lua. It starts with no context, which is gopher-lua's
// only way to stop a loop and would slow it.
type script struct{ *lua.LState }

func (l *lab) startLua() script { return l.runLua(luaSource) }

func (l *lab) runLua(source string) script {
	s := script{lua.NewState(lua.Options{RegistrySize: 1 << 14})}
	l.later(s.Close)
	s.SetGlobal("game", s.SetFuncs(s.NewTable(), map[string]lua.LGFunction{"next": func(s *lua.LState) int {
		s.Push(s.CheckNumber(1) + 1)
		return 1
	}}))
	check(s.DoString(source))
	return s
}

// call is protected, as any call to a stranger's script must be.
func (s script) call(f lua.LValue, args ...lua.LValue) lua.LValue {
	check(s.CallByParam(lua.P{Fn: f, NRet: 1, Protect: true}, args...))
	result := s.Get(-1)
	s.Pop(1)
	return result
}

func (s script) calling(name string, arg uint32) side {
	f := s.GetGlobal(name)
	return local("gopher-lua", func(n int) (answer uint64) {
		for range n {
			answer = uint64(s.call(f, lua.LNumber(arg)).(lua.LNumber))
		}
		return answer
	})
}

// steering fills the same tables for every call, which is quicker than making them.
func (s script) steering(me calls.Unit, others []calls.Unit) side {
	f, own, list := s.GetGlobal("steer"), s.CreateTable(0, 4), s.CreateTable(len(others), 0)
	for range others {
		list.Append(s.CreateTable(0, 4))
	}
	fill := func(t *lua.LTable, u calls.Unit) {
		t.RawSetString("id", lua.LNumber(u.ID))
		t.RawSetString("health", lua.LNumber(u.Health))
		t.RawSetString("x", lua.LNumber(u.X))
		t.RawSetString("y", lua.LNumber(u.Y))
	}
	return local("gopher-lua", func(n int) uint64 {
		var order calls.Order
		for range n {
			fill(own, me)
			for i, u := range others {
				fill(list.RawGetInt(i+1).(*lua.LTable), u)
			}
			t := s.call(f, own, list).(*lua.LTable)
			field := func(name string) lua.LNumber { return t.RawGetString(name).(lua.LNumber) }
			order = calls.Order{Target: uint32(field("target")), Dx: float32(field("dx")), Dy: float32(field("dy"))}
		}
		return orderAnswer(order)
	})
}
