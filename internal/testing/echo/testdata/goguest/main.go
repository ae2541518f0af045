// The mod's side of the echo world, in Go, under a collector that never rests.
package main

import (
	"runtime"
	"runtime/debug"
	"strings"

	"echo/api"
	"echo/api/abi"
	"echo/api/counters"
	"echo/api/freight"
	"echo/api/tokens"
	"echo/api/values"
	"echo/api/wallet"
)

func init() {
	debug.SetGCPercent(1)
	api.Export(&mod{})
	go interfere()
}

func main() {}

// interfere calls the game whenever the scheduler lets it, which includes the
// moments when another goroutine allocates in the middle of a crossing.
func interfere() {
	for n := 0; ; n++ {
		if text := strings.Repeat("x", n%100); values.EchoString(text) != text {
			panic("a goroutine got another's answer")
		}
		runtime.Gosched()
	}
}

// collect frees whatever only the game refers to, and moves the stack.
func collect[T any](v T) T {
	deepen(50)
	runtime.GC()
	return v
}

func deepen(frames int) byte {
	var room [256]byte
	if frames > 0 {
		room[frames] = deepen(frames - 1)
	}
	return room[frames/2]
}

type mod struct {
	kept abi.Option[api.Cargo]
	held []tokens.Token
}

func (*mod) Values() values.Exports     { return mirror{} }
func (m *mod) Wallet() wallet.Exports   { return m }
func (*mod) Counters() counters.Exports { return rack{} }

func (m *mod) Keep(v api.Cargo) { m.kept = collect(abi.Some(v)) }

func (m *mod) Send() {
	if v, ok := m.kept.Get(); ok {
		freight.Receive(v)
	}
}

func (*mod) EchoToken(v tokens.Token) tokens.Token { return tokens.EchoToken(v) }
func (*mod) EchoPurse(v tokens.Purse) tokens.Purse { return collect(tokens.EchoPurse(v)) }
func (*mod) Total(all []tokens.Token) uint32       { return tokens.Total(all) }
func (*mod) Mint(worth uint32) tokens.Token        { return tokens.NewToken(worth) }
func (*mod) Worth(v tokens.Token) uint32           { return v.Worth() }
func (*mod) Merge(a, b tokens.Token) tokens.Token  { return tokens.TokenMerge(a, b) }
func (m *mod) Hold(all []tokens.Token)             { m.held = append(m.held, all...) }
func (*mod) Crash()                                { panic("crash") }

func (m *mod) Release() {
	for _, token := range m.held {
		token.Drop()
	}
	m.held = nil
}

type counter struct{ count uint32 }

var alive uint32

func (c *counter) Add(n uint32) uint32 {
	c.count += n
	return c.count
}

func (*counter) Drop() {
	values.EchoNothing() // a destructor may call the game
	alive--
}

type rack struct{}

func (rack) NewCounter(start uint32) counters.Counter {
	alive++
	return collect(&counter{start})
}

func (rack) CounterMerge(a, b counters.Counter) counters.Counter {
	return &counter{a.Add(b.Add(0))}
}

func (rack) EchoRack(v counters.Rack) counters.Rack { return collect(v) }
func (rack) Alive() uint32                          { return alive }

func (rack) Total(all []counters.Counter) (sum uint32) {
	for _, c := range all {
		sum += c.Add(0)
	}
	return sum
}
