package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash/crc64"
	"math/rand/v2"
	"slices"
)

const (
	carRadius  = 2.5
	coinRadius = 1.25
	coinPoints = 2
)

// An arena is the whole state of a match but for the mods' own memories. It
// knows nothing of mods, and the same seed and pushes give the same bits.
type arena struct {
	rules
	seed uint64
	rng  rand.PCG
	tick int
	coin vec
	cars []car
}

type car struct {
	id                 string
	position, velocity vec
	push               vec // what its driver asks for, unchecked
	score              uint32
	wrecked            bool     // it has lost its driver, and is only in the way
	rng                rand.PCG // its driver's own, so that no mod can change another's luck
}

// A hit is a collision between two cars, which are indices into arena.cars.
type hit struct{ winner, loser int }

func newArena(r rules, seed uint64) *arena {
	a := &arena{rules: r, seed: seed, rng: *rand.NewPCG(seed, 0)}
	a.coin = a.somewhere()
	return a
}

// add parks a new car in the arena, and returns its index.
func (a *arena) add(id string) int {
	stream := crc64.Checksum([]byte(id), crc64.MakeTable(crc64.ISO))
	a.cars = append(a.cars, car{id: id, position: a.somewhere(), rng: *rand.NewPCG(a.seed, stream)})
	return len(a.cars) - 1
}

// somewhere returns a random place in which a car fits.
func (a *arena) somewhere() vec {
	rng, room := rand.New(&a.rng), a.Size.sub(vec{2 * carRadius, 2 * carRadius})
	x, y := vec{X: room.X}.scale(rng.Float64()), vec{Y: room.Y}.scale(rng.Float64())
	return vec{carRadius, carRadius}.add(x).add(y)
}

// step moves every car by one tick, and returns the hits that scored.
func (a *arena) step() []hit {
	a.tick++
	for i := range a.cars {
		c := &a.cars[i]
		c.velocity = c.velocity.scale(a.Glide).add(c.push.limit(1).scale(a.Engine)).limit(a.TopSpeed)
		c.position = c.position.add(c.velocity)
		c.push = vec{}
	}
	var hits []hit
	for i := range a.cars {
		for j := range i {
			if h, scored := a.collide(i, j); scored {
				a.cars[h.winner].score++
				hits = append(hits, h)
			}
		}
	}
	for i := range a.cars {
		c := &a.cars[i]
		rebound(&c.position.X, &c.velocity.X, a.Size.X)
		rebound(&c.position.Y, &c.velocity.Y, a.Size.Y)
		if !c.wrecked && c.position.sub(a.coin).length() < carRadius+coinRadius {
			c.score += coinPoints
			a.coin = a.somewhere()
		}
	}
	return hits
}

// collide bounces two cars apart if they touch. The one that was moving faster
// towards the other wins, unless either is a wreck.
func (a *arena) collide(i, j int) (h hit, scored bool) {
	c, d := &a.cars[i], &a.cars[j]
	between := d.position.sub(c.position)
	distance := between.length()
	if distance >= 2*carRadius {
		return hit{}, false
	}
	normal := vec{X: 1} // for cars in the very same place, any direction will do
	if distance > 0 {
		normal = between.scale(1 / distance)
	}
	apart := normal.scale(2*carRadius - distance).scale(0.5)
	c.position, d.position = c.position.sub(apart), d.position.add(apart)

	cSpeed, dSpeed := c.velocity.dot(normal), -d.velocity.dot(normal)
	if cSpeed+dSpeed <= 0 {
		return hit{}, false // they are parting already
	}
	impulse := normal.scale(cSpeed + dSpeed + a.Kick)
	c.velocity, d.velocity = c.velocity.sub(impulse), d.velocity.add(impulse)
	if dSpeed > cSpeed {
		i, j = j, i
	}
	return hit{winner: i, loser: j}, !c.wrecked && !d.wrecked
}

// rebound keeps a car between two walls, along one axis.
func rebound(position, velocity *float64, size float64) {
	inside := min(max(*position, carRadius), size-carRadius)
	if (*position-inside)**velocity > 0 {
		*velocity = -*velocity
	}
	*position = inside
}

// standings returns the cars, best first.
func (a *arena) standings() []car {
	return slices.SortedStableFunc(slices.Values(a.cars), func(c, d car) int { return cmp.Compare(d.score, c.score) })
}

// hash sums up the state. Go prints a float with enough digits to tell it from
// every other, and a generator's next number stands for its state.
func (a *arena) hash() []byte {
	next := func(rng rand.PCG) uint64 { return rng.Uint64() } // of a copy
	h := sha256.New()
	fmt.Fprintln(h, a.rules, a.tick, a.coin, next(a.rng))
	for _, c := range a.cars {
		fmt.Fprintln(h, c.id, c.position, c.velocity, c.score, c.wrecked, next(c.rng))
	}
	return h.Sum(nil)
}
