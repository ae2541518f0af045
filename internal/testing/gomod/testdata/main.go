package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"gopher/bindings"
)

func init() { bindings.Export(&mod{}) }

func main() {}

type mod struct {
	damage float32
	steps  uint32
	jobs   chan int
}

func (m *mod) OnHit(hit bindings.Hit, weapon string) { m.damage += hit.Amount * float32(len(weapon)) }

func (*mod) Update(enemy uint32) {
	bindings.Hurt(bindings.Hit{Enemy: enemy, Amount: bindings.Health(enemy) - bindings.Health(enemy+1)})
}

func (*mod) EchoNarrow(e bindings.Narrow) bindings.Narrow { return e }

func (*mod) EchoWide(e bindings.Wide) bindings.Wide { return e }

func (m *mod) Steps() (steps uint32) {
	steps, m.steps = m.steps, 0
	return steps
}

func (m *mod) Spawn(how string) {
	step := func() {
		bindings.Health(m.steps)
		m.steps++
	}
	switch how {
	case "one":
		go step()
	case "many":
		go func() {
			for range 1000 {
				go step()
			}
		}()
	case "chain":
		var next func(int)
		next = func(left int) {
			if step(); left > 1 {
				go next(left - 1)
			}
		}
		go next(200)
	case "workers":
		m.jobs = make(chan int, 300)
		for range 4 {
			go func() {
				for range m.jobs {
					step()
				}
			}()
		}
	case "jobs":
		for i := range cap(m.jobs) {
			m.jobs <- i
		}
	case "yielder":
		go func() {
			for {
				step()
				runtime.Gosched()
			}
		}()
	}
}

func descend(depth uint32) uint32 {
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + 1
}

var descents = sync.OnceValue(func() chan uint32 {
	depths := make(chan uint32)
	go func() {
		for depth := range depths {
			depths <- descend(depth)
		}
	}()
	return depths
})

func (*mod) Recurse(how string, depth uint32) uint32 {
	switch how {
	case "in a worker":
		descents() <- depth
		return <-descents()
	case "after a collection":
		runtime.GC()
	}
	return descend(depth)
}

func (*mod) Stat() (text string) {
	for _, f := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
		info, err := f.Stat()
		if err != nil {
			return err.Error()
		}
		text += fmt.Sprint(info.Mode()&os.ModeCharDevice != 0, " ")
	}
	_, err := os.Open("/file")
	return text + fmt.Sprint(os.Environ(), " ", time.Now().UTC().Year(), " ", err)
}
