// Package eventloop lets a page draw and take input during long work, on js/wasm. Go has
// one thread there, and keeps it until every goroutine is idle.
package eventloop

import "runtime"

// A Pacer counts some work. The zero Pacer has counted none.
type Pacer struct{ done int }

// Did counts n, and gives the page a turn for each so much. Elsewhere it does nothing.
func (p *Pacer) Did(n, each int) {
	if runtime.GOOS == "js" {
		if p.done += n; p.done >= each {
			p.done = 0
			yield()
		}
	}
}
