//go:build wasip1

package guestabi

// LiftBorrow returns a handle that the game has lent until the export returns.
func LiftBorrow[H interface {
	~uint32
	Drop()
}](_ *Call, core uint64) H {
	borrowed = append(borrowed, H(core))
	return H(core)
}

// The Go values behind the mod's own resources. The game knows each by its index,
// which the ABI calls its representation.
var (
	values []any
	free   []uint32
)

// Give returns a new handle to value, made by the resource's built-in.
func Give(value any, newHandle func(rep uint32) uint32) uint64 {
	if len(free) == 0 {
		free, values = append(free, uint32(len(values))), append(values, nil)
	}
	rep := free[len(free)-1]
	free, values[rep] = free[:len(free)-1], value
	return uint64(newHandle(rep))
}

// Lent returns the value behind a resource that the game has lent back.
func Lent[T any](rep uint64) T {
	value, _ := values[uint32(rep)].(T) // the mod may have given nil
	return value
}

// Take returns the value behind a resource that the game has given back, and ends
// the handle. The value lives on, so it is not told to Drop.
func Take[T any](handle uint64, repOf func(handle uint32) uint32, drop func(handle uint32)) T {
	rep := repOf(uint32(handle))
	value := Lent[T](uint64(rep))
	values[rep] = nil
	drop(uint32(handle))
	return value
}

// Destroy is the destructor of every resource. It calls the value's Drop, if it
// has that method.
func Destroy(rep uint32) {
	value, ok := values[rep].(dropper)
	values[rep], free = nil, append(free, rep)
	if ok {
		c := Export()
		c.Begin()
		value.Drop()
		c.Settle()
		c.End()
	}
}
