package snapfile

import (
	"bytes"
	"slices"

	"github.com/pfx-mod/pfx/internal/wire"
)

// appendScripts appends the last part, which is there only if a mod has a script. Each
// interpreter is in it once.
func (f *File) appendScripts(parts [][]byte) [][]byte {
	var interpreters [][]byte
	var entries []byte
	count := 0
	for i := range f.Mods {
		s := &f.Mods[i].Script
		if s.World == [len(s.World)]byte{} {
			continue
		}
		n := slices.IndexFunc(interpreters, func(b []byte) bool { return bytes.Equal(b, s.Interpreter) })
		if n < 0 {
			n, interpreters = len(interpreters), append(interpreters, s.Interpreter)
		}
		entries = append(wire.AppendU32(wire.AppendU32(entries, uint32(i)), uint32(n)), s.World[:]...)
		entries, count = wire.AppendU64(wire.AppendCount(entries, len(s.ErrorAges)), s.ErrorAges...), count+1
	}
	if count == 0 {
		return parts
	}
	parts = append(parts, wire.AppendCount(nil, len(interpreters)))
	for _, b := range interpreters {
		parts = append(parts, wire.AppendCount(nil, len(b)), b)
	}
	return append(parts, wire.AppendCount(nil, count), entries)
}

func (d decoder) scripts(mods []Mod) {
	const leastEntry = 44
	interpreters := wire.List(d.Decoder, 4, d.Bytes)
	wire.List(d.Decoder, leastEntry, func() (ok bool) {
		mod, n := uint64(d.U32()), uint64(d.U32())
		ok = mod < uint64(len(mods)) && n < uint64(len(interpreters))
		if d.Require(ok); ok {
			s := &mods[mod].Script
			copy(s.World[:], d.Take(uint64(len(s.World))))
			s.Interpreter, s.ErrorAges = interpreters[n], wire.List(d.Decoder, 8, d.U64)
		}
		return ok
	})
}
