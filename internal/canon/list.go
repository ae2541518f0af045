package canon

// LiftList returns a copy of the list at s, whose elements have the given size
// and alignment and are each read by load.
func LiftList[T any](c *Call, s Span, size, align uint32, load func(c *Call, addr uint32) T) []T {
	list := make([]T, c.liftElements(s, size, align))
	for i := range list {
		list[i] = load(c, s.Addr+uint32(i)*size)
	}
	return list
}

// LowerList copies list into the mod, writing each element with store.
func LowerList[T any](c *Call, list []T, size, align uint32, store func(c *Call, addr uint32, v T)) Span {
	s := c.lowerElements(len(list), size, align)
	for i := range list {
		store(c, s.Addr+uint32(i)*size, list[i])
	}
	return s
}

// liftElements checks and pays for a list, and returns how many elements to lift.
func (c *Call) liftElements(s Span, size, align uint32) int {
	if !c.take("a list", s.Addr, uint64(s.Len)*uint64(size), align) {
		return 0
	}
	return int(s.Len)
}

// lowerElements makes room for a list.
func (c *Call) lowerElements(n int, size, align uint32) Span {
	if !c.give(uint64(n) * uint64(size)) {
		return Span{}
	}
	return Span{c.Alloc(uint32(n)*size, align), uint32(n)}
}
