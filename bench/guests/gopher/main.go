// Gopher is a compute kernel in Go. It keeps the runtime busy, as Go programs do:
// with maps, strings, closures and the collector.
package main

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/pfx-mod/pfx/bench/guests/gopher/compute"
)

func init() { compute.Export(gopher{}) }

func main() {} // a mod's main never runs

type gopher struct{}

type stack struct {
	item  string
	lots  []int
	total int
}

// Run sorts loot into stacks, and ranks them.
func (gopher) Run(uint32) uint64 {
	random := rand.New(rand.NewPCG(1, 2))
	stacks := map[string]*stack{}
	for range 4000 {
		item := "item-" + strconv.Itoa(random.IntN(1000))
		s := stacks[item]
		if s == nil {
			s = &stack{item: item}
			stacks[item] = s
		}
		lot := random.IntN(100)
		s.lots, s.total = append(s.lots, lot), s.total+lot
	}
	var digest uint64
	for _, s := range slices.SortedFunc(maps.Values(stacks), func(a, b *stack) int {
		return cmp.Or(cmp.Compare(a.total, b.total), cmp.Compare(a.item, b.item))
	}) {
		digest = digest*31 + uint64(len(s.lots))
	}
	return digest
}
