package sim

import (
	"bytes"
	"image"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/examples/towers/play/field"
)

func chilled(s field.Stride) bool { return s.Tint != 0 }

// siege puts 5,000 enemies on the road, and 36 towers beside it, six of each kind.
func (m *match) siege() {
	m.Enemies, m.Towers = make([]field.Enemy, 5000), nil
	for id := range m.Enemies {
		m.Enemies[id] = field.Enemy{Breed: field.Breed(id % 3), Walked: 100 + float32(id)*(roadLength-110)/5000}
	}
	var sites []image.Point
	for y := 1; y < len(land)-1; y++ {
		for x := 1; x < len(land[y])-1; x++ {
			beside := []byte{land[y-1][x], land[y+1][x], land[y][x-1], land[y][x+1]}
			if land[y][x] == '.' && bytes.ContainsAny(beside, "<>^v") {
				sites = append(sites, image.Pt(x, y))
			}
		}
	}
	kinds := slices.Sorted(maps.Keys(m.Kinds))
	for i := range 36 {
		m.Towers = append(m.Towers, Tower{Kind: kinds[i%len(kinds)], Cell: sites[i*len(sites)/36], Wait: uint16(7 * i)})
	}
}

// reinforce sends back the enemies that have died or are at the gate, so that 5,000 stay on the road.
func (m *match) reinforce() {
	for id := range m.Enemies {
		e := &m.Enemies[id]
		if e.Health == 0 {
			e.Health, e.FullHealth = 150, 150
		}
		if e.Walked > roadLength-10 {
			e.Walked = 100
		}
		e.At = Place(id, e.Walked)
	}
}

// BenchmarkSiege times a frame with 5,000 enemies and every mod on. mods-ms is the time in calls to
// pfx, with the game's answers to the mods; ns/op has the rest of the simulation and the
// benchmark's own work too.
func BenchmarkSiege(b *testing.B) {
	m := newMatch(b)
	m.siege()
	for range 600 {
		m.reinforce()
		m.play(1)
	}
	var times []time.Duration
	var total time.Duration
	var hurt, cold int
	health := make([]float32, len(m.Enemies))
	for b.Loop() {
		m.reinforce()
		for id, e := range m.Enemies {
			health[id] = e.Health
		}
		m.play(1)
		times, total = append(times, m.ModTime), total+m.ModTime
		for id, e := range m.Enemies {
			if e.Health < health[id] {
				hurt++
			}
		}
		for _, s := range m.Strides {
			if chilled(s) {
				cold++
			}
		}
	}
	m.wantAllRunning()
	if len(m.Strides) < 4500 || m.Wave != 1 {
		b.Fatalf("%d enemies are on the road, in wave %d", len(m.Strides), m.Wave)
	}
	slices.Sort(times)
	frames := float64(len(times))
	b.ReportMetric(total.Seconds()*1000/frames, "mods-ms")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-mods-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-mods-ms")
	b.ReportMetric(float64(hurt)/frames, "hurt")
	b.ReportMetric(float64(cold)/frames, "chilled")
}
