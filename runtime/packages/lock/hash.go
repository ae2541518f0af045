package lock

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/runtime"
)

// Hash covers everything that the lock says, and nothing of how its file is laid
// out, so line endings and indentation do not change it.
func (l Lock) Hash() runtime.Fingerprint {
	d := digest("pfx-mod lock 1\x00").sized(l.Resolver)
	for _, m := range l.Mods {
		d = d.sized(m.ID).sized(m.Version).list(m.Features).list(m.Dependencies).number(len(m.Providers))
		for _, capability := range slices.Sorted(maps.Keys(m.Providers)) {
			d = d.sized(capability).sized(m.Providers[capability])
		}
		d = d.hash(m.Artifact)
	}
	return d.sum()
}

// seal works out the closures, dependencies first. Optional dependencies may
// form circles, so it takes a strongly connected component at a time, by
// Tarjan's algorithm.
func (l Lock) seal() {
	sealed := len(l.Mods) + 1
	low := make([]int, len(l.Mods)) // 0 if not reached, else the least height on the stack that it leads to
	var stack []int
	var visit func(i int)
	visit = func(i int) {
		stack = append(stack, i)
		height := len(stack)
		low[i] = height
		for _, id := range l.Mods[i].Dependencies {
			j, _ := l.index(id)
			if low[j] == 0 {
				visit(j)
			}
			low[i] = min(low[i], low[j])
		}
		if low[i] < height {
			return
		}
		group := stack[height-1:]
		slices.Sort(group)
		closure := l.closure(group)
		for _, j := range group {
			m := &l.Mods[j]
			m.Closure, m.Artifact, low[j] = closure, digest("pfx-mod artifact 1\x00").hash(m.Content).hash(closure).sum(), sealed
		}
		stack = stack[:height-1]
	}
	for i := range l.Mods {
		if low[i] == 0 {
			visit(i)
		}
	}
}

// closure hashes the dependencies of one mod, or of a circle of them. Within a
// circle no artifact is known yet, and content stands in for it.
func (l Lock) closure(group []int) runtime.Fingerprint {
	d := digest("pfx-mod closure 1\x00")
	for _, i := range group {
		for _, id := range l.Mods[i].Dependencies {
			j, _ := l.index(id)
			hash := l.Mods[j].Artifact
			if _, within := slices.BinarySearch(group, j); within {
				hash = l.Mods[j].Content
			}
			d = d.hash(hash)
		}
	}
	return d.sum()
}

// A digest is the bytes to be hashed.
type digest []byte

func (d digest) number(n int) digest { return binary.LittleEndian.AppendUint64(d, uint64(n)) }

func (d digest) sized(s string) digest { return append(d.number(len(s)), s...) }

func (d digest) hash(f runtime.Fingerprint) digest { return append(d, f[:]...) }

func (d digest) sum() runtime.Fingerprint { return sha256.Sum256(d) }

func (d digest) list(names []string) digest {
	d = d.number(len(names))
	for _, name := range names {
		d = d.sized(name)
	}
	return d
}
