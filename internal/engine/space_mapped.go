//go:build (linux || darwin || freebsd || windows) && (amd64 || arm64)

package engine

import (
	"slices"
	"sync"
)

// A space holds the bytes of one memory, in addresses reserved for all that it can
// grow to. Growing moves nothing, and pages that are never touched cost nothing.
type space struct {
	region []byte
	// The memory is region[start:end].
	start, end int
}

const (
	// Memories start at one of this many offsets into their regions, a page and a
	// cache line apart. Many mods use the same addresses, and would otherwise compete
	// for the same few sets of the caches.
	staggers    = 61
	staggerStep = 4096 + 64
	// regionUnit is a multiple of every system's page, and covers the stagger.
	regionUnit = 256 << 10
	// pooledRegions is the most that are kept for reuse. They hold no pages.
	pooledRegions = 64
)

var pool struct {
	sync.Mutex
	regions [][]byte
	taken   uint
}

// grow returns the memory at a new size. most is the same on every call.
func (s *space) grow(size, most uint64) ([]byte, error) {
	if s.region == nil {
		if err := s.take(int(most/regionUnit+2) * regionUnit); err != nil {
			return nil, err
		}
	}
	end := s.start + int(size)
	if err := commit(s.region[:end]); err != nil {
		return nil, err
	}
	s.end = end
	return s.region[s.start:end:end], nil
}

func (s *space) take(size int) (err error) {
	pool.Lock()
	pool.taken++
	s.start = int(pool.taken%staggers) * staggerStep
	for i, region := range slices.Backward(pool.regions) {
		if len(region) == size {
			s.region, pool.regions = region, slices.Delete(pool.regions, i, i+1)
			break
		}
	}
	pool.Unlock()
	if s.region == nil {
		s.region, err = reserve(size)
	}
	return err
}

// free gives the pages back to the system, which hands out only zeroed ones.
func (s *space) free() {
	region, used := s.region, (s.end/regionUnit+1)*regionUnit
	if *s = (space{}); region == nil {
		return
	}
	if discard(region[:min(used, len(region))]) == nil {
		pool.Lock()
		if pool.regions = append(pool.regions, region); len(pool.regions) <= pooledRegions {
			region = nil
		} else {
			region = pool.regions[0]
			pool.regions = slices.Delete(pool.regions, 0, 1)
		}
		pool.Unlock()
	}
	if region != nil {
		_ = release(region) // nothing else can be done with it
	}
}
