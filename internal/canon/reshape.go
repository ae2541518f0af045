package canon

import (
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// This file takes values across a [growth], between a heap and a mod. It walks only as
// deep as the types differ, and leaves the rest to move. The mod is asked to allocate
// and to pay for just what its own types call for, in the same order as ever.

func (p place) at(o offset) place { return p.part(o.slots, o.bytes) }

// narrow moves one of the game's values to the mod, less what has been appended.
// The mod must be able to take it: see fits.
func (g *growth) narrow(to, from place) {
	switch kind := g.game.Kind(); {
	case g.same:
		move(g.game, to, from)
	case kind == schema.KindFlags:
		to.put(layout.Of(g.mod).Size(), from.get(layout.Of(g.game).Size())&g.knownFlags())
	case kind == schema.KindList:
		s, elem := from.span(), layout.Of(g.elem.mod)
		out := to.c.lowerElements(int(s.Len), elem.Size(), elem.Align())
		for i := range s.Len {
			g.elem.narrow(item(g.elem.mod, to.c, out, i), item(g.elem.game, from.c, s, i))
		}
		to.putSpan(out)
	case g.game.HasCases():
		n, payload := g.caseForMod(from)
		if to.putCase(g.mod, uint32(n)); g.parts[n].growth != nil {
			g.parts[n].narrow(to.at(g.parts[n].inMod), payload)
		}
	default:
		for i := range g.parts {
			p := &g.parts[i]
			p.narrow(to.at(p.inMod), from.at(p.inGame))
		}
	}
}

func (g *growth) knownFlags() uint64 { return 1<<len(g.mod.Fields()) - 1 }

// caseForMod returns the case that the mod gets for one of the game's values, or -1, and
// where its payload is.
func (g *growth) caseForMod(from place) (n int, payload place) {
	f := &g.fallbacks[from.getCase(g.game)]
	if f.payload.typ != nil {
		return f.n, f.payload.place()
	}
	return f.n, from.payload(g.game)
}

// fits reports whether the mod has a case, or a fallback, for all that it would get of a value.
func (g *growth) fits(from place) bool {
	switch {
	case g == nil || !g.partial:
	case g.elem != nil:
		for i, s := uint32(0), from.span(); i < s.Len; i++ {
			if !g.elem.fits(item(g.elem.game, from.c, s, i)) {
				return false
			}
		}
	case g.game.HasCases():
		n, payload := g.caseForMod(from)
		return n >= 0 && g.parts[n].fits(payload)
	default:
		for _, p := range g.parts {
			if !p.fits(from.at(p.inGame)) {
				return false
			}
		}
	}
	return true
}

// widen moves a value from the mod, and supplies what has been appended. In a filter
// that comes from was, the value that went in. Otherwise was is nil.
func (g *growth) widen(to, from place, was *place) {
	switch kind := g.game.Kind(); {
	case g.same:
		move(g.game, to, from)
	case from.c.err != nil:
	case kind == schema.KindFlags:
		flags := from.get(layout.Of(g.mod).Size()) & g.knownFlags()
		if was != nil {
			flags |= was.get(layout.Of(g.game).Size()) &^ g.knownFlags()
		}
		to.put(layout.Of(g.game).Size(), flags)
	case kind == schema.KindList:
		to.putSpan(g.elem.widenList(to.c, from.c, from.span()))
	case g.game.HasCases():
		g.widenCase(to, from, was)
	case was != nil:
		for i := range g.parts {
			p := &g.parts[i]
			before := was.at(p.inGame)
			p.widen(to.at(p.inGame), from.at(p.inMod), &before)
		}
		for _, f := range g.fillers {
			move(f.typ, to.at(f.at), was.at(f.at))
		}
	default:
		for i := range g.parts {
			p := &g.parts[i]
			p.widen(to.at(p.inGame), from.at(p.inMod), nil)
		}
		for i := range g.fillers {
			if f := &g.fillers[i]; f.extra == 0 || from.c.swell(f.extra) {
				move(f.typ, to.at(f.at), f.value.place())
			}
		}
	}
}

// widenList widens a list whose items cross g.
func (g *growth) widenList(to, from *Call, s Span) Span {
	game, mod := layout.Of(g.game), layout.Of(g.mod)
	n := from.liftElements(s, mod.Size(), mod.Align())
	if !from.swell(uint64(n) * uint64(game.Size()-mod.Size())) {
		return Span{}
	}
	out := to.lowerElements(n, game.Size(), game.Align())
	for i := uint32(0); i < s.Len && from.err == nil; i++ {
		g.widen(item(g.game, to, out, i), item(g.mod, from, s, i), nil)
	}
	return out
}

func (g *growth) widenCase(to, from place, was *place) {
	n := from.getCase(g.mod)
	to.putCase(g.game, n)
	p, sent, before := &g.parts[n], -1, place{}
	if was != nil {
		sent, before = g.caseForMod(*was)
	}
	switch {
	case p.growth == nil:
	case sent == int(n):
		p.widen(to.at(p.inGame), from.at(p.inMod), &before)
	default:
		p.widen(to.at(p.inGame), from.at(p.inMod), nil)
	}
	// A fallback that comes back as it was sent is the appended case again.
	if sent == int(n) && was.getCase(g.game) != n &&
		(p.growth == nil || to.c.liftValue(p.game, to.at(p.inGame)).Equal(to.c.liftValue(p.game, before))) {
		move(g.game, to, *was)
	}
}

// swell counts bytes that a value gains as it leaves the mod, and reports whether it may.
// A few of the mod's could otherwise stand for any number of the game's.
func (c *Call) swell(bytes uint64) bool {
	room := c.room
	if c.in != nil {
		room = c.in.Limits.MemoryBytes
	}
	if c.lifted += bytes; c.lifted > room {
		c.fail(&Excess{ValueBytes, c.lifted})
	}
	return c.err == nil
}
