package main

import (
	"runtime"
	"runtime/metrics"
	"strconv"
)

// A node is 32 bytes, and has one owner.
type node struct {
	left, right *node
	id, check   uint64
}

func newNode(id uint64) *node { return &node{id: id, check: ^id} }

// verify can be called once, so it also finds a node whose memory has gone to another.
func (n *node) verify() {
	if n.check != ^n.id {
		panic("an object was freed while it was alive")
	}
	n.check = n.id
}

type unit struct {
	name string
	home *node
	x, y float64
}

var (
	added, replaced uint64

	head, tail, root *node
	nodes            []*node
	byID             = map[uint64]*node{}
	names            []string
	squads           [][]unit
	buffers          [][]byte
	closures         []func() uint64
)

// put appends v, or puts it in the place of an old element.
func put[T any](list *[]T, churn bool, v T) {
	if churn {
		(*list)[replaced%uint64(len(*list))] = v
	} else {
		*list = append(*list, v)
	}
}

func (*mod) Grow(shape, count uint32, churn bool) {
	for range count {
		added++
		switch shape {
		case 0:
			n := newNode(added)
			if tail == nil {
				head = n
			} else {
				tail.right = n
			}
			if tail = n; churn {
				head = head.right
			}
		case 1:
			put(&nodes, churn, newNode(added))
		case 2:
			if byID[added] = newNode(added); churn {
				delete(byID, replaced)
			}
		case 3:
			if !churn {
				plant(newNode(added))
			} else {
				root = newNode(added)
			}
		case 4:
			put(&names, churn, "unit number "+strconv.FormatUint(added, 10))
		case 5:
			if added%50 == 0 {
				squad := make([]unit, 50)
				squad[0].home = newNode(added)
				for i := range squad {
					squad[i].name, squad[i].home = "scout", squad[0].home
				}
				put(&squads, churn, squad)
			}
		case 6:
			if added%500 == 0 {
				put(&buffers, churn, make([]byte, 100<<10))
			}
		case 7:
			id, weights := added, [4]uint64{added}
			put(&closures, churn, func() uint64 { return id ^ weights[0] })
		default:
			growOther(shape, churn)
		}
		if churn {
			replaced++
		}
	}
}

// forest has a full binary tree of each height, or nil.
var forest [32]*node

// plant adds a leaf, or the parent of two trees of one height.
func plant(n *node) {
	for height := range forest[:len(forest)-1] {
		if pair := forest[height]; pair != nil && spare[height] != nil {
			n.left, n.right, forest[height], spare[height] = pair, spare[height], nil, nil
			keep(n, height+1)
			return
		}
		if height >= tallest {
			break
		}
	}
	keep(n, 0)
}

var (
	spare   [32]*node
	tallest int
)

func keep(n *node, height int) {
	if tallest = max(tallest, height); forest[height] == nil {
		forest[height] = n
	} else {
		spare[height] = n
	}
}

func verifyTree(n *node) {
	if n != nil {
		n.verify()
		verifyTree(n.left)
		verifyTree(n.right)
	}
}

func metric(name string) uint64 {
	samples := []metrics.Sample{{Name: name}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}

func (*mod) Collections() uint64 { return metric("/gc/cycles/total:gc-cycles") }

// Save collects, checks every object, and returns how many bytes are alive. That is more than an
// ordinary call has the fuel for.
func (*mod) Save() []byte {
	runtime.GC()
	for n := head; n != nil; n = n.right {
		n.verify()
	}
	for _, n := range nodes {
		n.verify()
	}
	for _, n := range byID {
		n.verify()
	}
	for height := range forest {
		verifyTree(forest[height])
		verifyTree(spare[height])
	}
	for _, squad := range squads {
		squad[len(squad)-1].home.verify()
	}
	for _, f := range closures {
		if f() != 0 {
			panic("a closure was freed while it was alive")
		}
	}
	verifyOthers()
	return strconv.AppendUint(nil, metric("/gc/heap/live:bytes"), 10)
}

var (
	ring   []node
	linked int
)

// Tangle links the nodes in an order that defeats the CPU's caches.
func (*mod) Tangle(count uint32) {
	if ring == nil {
		ring = make([]node, count)
	}
	for end := min(linked+1<<16, len(ring)); linked < end; linked++ {
		ring[linked].right = &ring[(linked*1664525+1013904223)&(len(ring)-1)] // a full cycle, if count is a power of 2
	}
}

func (*mod) Walk() {
	for n := &ring[0]; n != nil; {
		n = n.right
	}
}
