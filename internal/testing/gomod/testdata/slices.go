package main

import "strings"

type soldier struct {
	name string
	x, y float64
}

var (
	army    []soldier
	columns [8][]string // which all grow in the same call
	text    strings.Builder
	litter  []byte
)

func (*mod) Extend(kind string, bytes uint32) {
	for i := range bytes / 32 {
		switch kind {
		case "records":
			army = append(army, soldier{name: "scout"})
		case "columns":
			columns[i%8] = append(columns[i%8], "scout", "tank")
		case "text":
			text.WriteString("a line of just thirty-two bytes\n")
		}
	}
}

func (m *mod) Litter(count uint32) {
	m.Grow(0, count, false)
	for range 3 * count {
		litter = make([]byte, 64)
	}
}

func (*mod) Copies(shift int32, size uint32) bool {
	const from = 1<<20 + 1024
	// Only the edges and a sample are looked at, since a loop over every byte would take the bank.
	data, to, n := make([]byte, 4<<20), from+int(shift), int(size)
	at := func(i int) byte { return byte(i%251 + 1) }
	places := func(start int, yield func(int)) {
		for i := -300; i < n+300; i++ {
			if yield(start + i); i > 300 && i < n-600 {
				i += 250
			}
		}
	}
	places(to, func(i int) { data[i] = at(i) })
	places(from, func(i int) { data[i] = at(i) })
	ok := true
	check := func(inside func(int) byte) {
		places(to, func(i int) {
			want := at(i)
			if to <= i && i < to+n {
				want = inside(i)
			}
			ok = ok && data[i] == want
		})
	}
	copy(data[to:to+n], data[from:])
	check(func(i int) byte { return at(i - int(shift)) })
	clear(data[to : to+n])
	check(func(int) byte { return 0 })
	return ok
}
