package main

import "math"

// A vec is a place or a direction.
//
// Go may fuse a*b + c into one instruction that rounds once, and does so on
// arm64, which would make matches differ between machines. An explicit
// conversion forbids it, so every product in the arena goes through these
// methods. The other operations, and square roots, are the same everywhere.
type vec struct{ X, Y float64 }

func (v vec) add(w vec) vec       { return vec{v.X + w.X, v.Y + w.Y} }
func (v vec) sub(w vec) vec       { return vec{v.X - w.X, v.Y - w.Y} }
func (v vec) scale(k float64) vec { return vec{float64(v.X * k), float64(v.Y * k)} }
func (v vec) dot(w vec) float64   { return float64(v.X*w.X) + float64(v.Y*w.Y) }
func (v vec) length() float64     { return math.Sqrt(v.dot(v)) }

// limit shortens v to at most the given length. A mod can send any number, so a
// vector whose length is infinite or NaN becomes zero.
func (v vec) limit(most float64) vec {
	switch length := v.length(); {
	case math.IsNaN(length) || math.IsInf(length, 0):
		return vec{}
	case length > most:
		return v.scale(most / length)
	}
	return v
}
