package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestHostilePushesKeepTheArenaSane(t *testing.T) {
	numbers := []float64{0, 1, -1, math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, -1e150, 1e150, math.SmallestNonzeroFloat64}
	rng := rand.New(rand.NewPCG(1, 2))
	a := newArena(classic, 1)
	for i := range 40 {
		a.cars[a.add(strconv.Itoa(i))].position = vec{10, 10} // all in one place
	}
	for range 500 {
		for i := range a.cars {
			a.cars[i].push = vec{numbers[rng.IntN(len(numbers))], numbers[rng.IntN(len(numbers))]}
		}
		a.step()
		for _, c := range a.cars {
			p := c.position
			inside := p.X >= carRadius && p.Y >= carRadius && p.X <= a.Size.X-carRadius && p.Y <= a.Size.Y-carRadius
			if speed := c.velocity.length(); !inside || math.IsNaN(speed) || speed > 10*a.TopSpeed {
				t.Fatalf("tick %d: a car is at %v with velocity %v", a.tick, p, c.velocity)
			}
		}
	}
}

func TestNoPushBeatsFullThrottle(t *testing.T) {
	for push, want := range map[vec]vec{
		{0.5, 0}:         {classic.Engine / 2, 0},
		{0, -1024}:       {0, -classic.Engine},
		{math.Inf(1), 0}: {},
		{1, math.NaN()}:  {},
	} {
		a := newArena(classic, 1)
		a.cars = []car{{position: vec{20, 20}, push: push}}
		if a.step(); a.cars[0].velocity != want {
			t.Errorf("push %v gave velocity %v, want %v", push, a.cars[0].velocity, want)
		}
	}
}

func TestCollisions(t *testing.T) {
	for name, test := range map[string]struct {
		left, right float64 // velocities
		wreck       bool
		want        []hit
	}{
		"left is faster":   {left: 1, right: -0.5, want: []hit{{winner: 0, loser: 1}}},
		"right is faster":  {left: 0.5, right: -1, want: []hit{{winner: 1, loser: 0}}},
		"from behind":      {left: 1, right: 0.5, want: []hit{{winner: 0, loser: 1}}},
		"right is a wreck": {left: 1, wreck: true},
		"parting":          {left: -0.1, right: 0.1},
	} {
		t.Run(name, func(t *testing.T) {
			a := newArena(classic, 1)
			a.coin = vec{40, 40}
			a.cars = []car{
				{position: vec{20, 20}, velocity: vec{X: test.left}},
				{position: vec{24, 20}, velocity: vec{X: test.right}, wrecked: test.wreck},
			}
			if got := a.step(); !slices.Equal(got, test.want) {
				t.Errorf("hits %v, want %v", got, test.want)
			}
			left, right := a.cars[0], a.cars[1]
			if left.velocity.X >= right.velocity.X {
				t.Errorf("still closing, at %v and %v", left.velocity, right.velocity)
			}
			if got := int(left.score + right.score); got != len(test.want) {
				t.Errorf("%d points, want %d", got, len(test.want))
			}
		})
	}
}
