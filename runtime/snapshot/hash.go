package snapshot

import (
	"iter"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/pfx-mod/pfx/internal/wire"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/snapfile"
)

// Hashes yields each mod's id and state hash, in order. Peers that compare them
// learn which mod has gone out of step.
//
// A hash covers all that decides what a mod will do, and is the same on every
// platform. It leaves out the log, and of a stop all but the cause and the fuel. It
// is XXH3, which finds accidents but not forgeries.
func (s *Snapshot) Hashes() iter.Seq2[string, uint64] {
	return func(yield func(string, uint64) bool) {
		for i := 0; s.taken && i < len(s.file.Mods); i++ {
			if m := &s.file.Mods[i]; !yield(m.ID, s.hash(m)) {
				return
			}
		}
	}
}

func (s *Snapshot) hash(m *snapfile.Mod) uint64 {
	s.scratch = append(m.AppendCore(s.scratch[:0]), m.Live...)
	s.scratch = wire.AppendU64(s.scratch, m.Script.ErrorAges...)
	sum := xxh3.Hash(s.scratch)
	for _, memory := range m.Memories() {
		sum = xxh3.HashSeed(memory.Data, sum)
	}
	return sum
}

var spares = sync.Pool{New: func() any { return new(Snapshot) }}

// Hash returns a mod's state hash, as [Snapshot.Hashes] would, for a game that
// takes no snapshots. Its errors are those of [Snapshot.Take].
func Hash(m *runtime.Mod) (uint64, error) {
	s := spares.Get().(*Snapshot)
	defer spares.Put(s)
	if err := s.Take(m); err != nil {
		return 0, err
	}
	return s.hash(&s.file.Mods[0]), nil
}
