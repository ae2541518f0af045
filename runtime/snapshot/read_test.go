package snapshot_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/testing/frozenmod"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/snapfile"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

func TestADamagedStreamIsRefused(t *testing.T) {
	m := start(t)
	m.Exercise()
	stored := store(t, take(t, m.Mod))
	for at := 0; at < len(stored); at += 1 + at/64 {
		if _, err := read(stored[:at]); !errors.Is(err, snapshot.ErrDamaged) {
			t.Fatalf("cut at %d: %v", at, err)
		}
		flipped := slices.Clone(stored)
		flipped[at] ^= 0x10
		if _, err := read(flipped); err == nil {
			t.Fatalf("a flip at %d went unnoticed", at)
		}
	}
	for _, limit := range []int64{math.MinInt64, 0, int64(len(stored)) - 1} {
		_, err := snapshot.Read(bytes.NewReader(stored), limit)
		wantError(t, err, "passes the limit")
	}
	stream := bytes.NewReader(append(slices.Clone(stored), "next"...))
	must.Get(snapshot.Read(stream, int64(len(stored))))
	equal(t, "the bytes left", stream.Len(), len("next"))

	stored[8] = 3
	_, err := read(stored)
	wantError(t, err, "version 3 of the format")
}

// Whatever has a right checksum is refused with the mod unchanged, or is safe to run.
func TestAForgedStreamDoesNoHarm(t *testing.T) {
	m := start(t)
	m.Exercise()
	good := take(t, m.Mod)
	stored, hash := store(t, good), must.Get(snapshot.Hash(m.Mod))
	for at := 20; at < 420; at++ {
		for _, flip := range []byte{1, 0x80} {
			forged := slices.Clone(stored[:len(stored)-4])
			forged[at] ^= flip
			s, err := read(binary.LittleEndian.AppendUint32(forged, crc32.Checksum(forged, crc32.MakeTable(crc32.Castagnoli))))
			if err != nil || s.Restore(m.Mod) != nil {
				equal(t, "the hash after a refusal", must.Get(snapshot.Hash(m.Mod)), hash)
				continue
			}
			for _, name := range []string{"hoard", "hoard", "pot", "discard", "step", "unwrap"} {
				if _, err := m.Try(name, 2); errors.Is(err, runtime.CauseError) {
					t.Fatalf("byte %d: %v", at, err)
				}
			}
			check(t, good.Restore(m.Mod))
		}
	}
}

type state = inner.State[runtime.ModError]

// forge returns a snapshot in which the mod abacus has that state.
func forge(s state) *snapshot.Snapshot {
	var b bytes.Buffer
	must.Get((&snapfile.File{Mods: []snapfile.Mod{{ID: "abacus", State: s}}}).WriteTo(&b))
	return must.Get(read(b.Bytes()))
}

func TestAStatePastTheLimitsIsRefused(t *testing.T) {
	limits := frozenmod.Limits()
	limits.MemoryBytes, limits.Handles = 1<<20, 8
	g := frozenmod.New(t, limits)
	m := g.Run(g.Package("abacus"))
	m.Exercise()
	hash := must.Get(snapshot.Hash(m.Mod))
	for words, change := range map[string]func(*state){
		"but the limit is 1048576": func(s *state) { s.Instance.Memories[0].Pages = 17 },
		"601 pages":                func(s *state) { s.Instance.Memories[0].Pages = 601 },
		"0 pages":                  func(s *state) { s.Instance.Memories[0].Pages = 0 },
		"out of bounds":            func(s *state) { s.Instance.Memories[0].Blocks[0] = 48 },
		"100001 fuel":              func(s *state) { s.FuelLeft = 100_001 },
		"3 lines":                  func(s *state) { s.LinesKept = 3 },
		"0 words":                  func(s *state) { s.Instance.Words = nil },
		"0 tables":                 func(s *state) { s.Instance.Tables = nil },
		"free handles":             func(s *state) { t := &s.Instance.Tables[0]; t.Slots[t.Free-1].Rep = uint64(t.Free) },
		"handle 2 is not one":      func(s *state) { s.Instance.Tables[0].Slots[1].Resource = 3 },
		"the limit of 8": func(s *state) {
			s.Instance.Tables[0] = canon.TableState{Slots: slices.Repeat([]canon.Slot{{Resource: 1}}, 8)}
		},
	} {
		var s state
		check(t, inner.Of(m).Capture(&s))
		change(&s)
		wantError(t, forge(s).Restore(m.Mod), words)
		equal(t, "the hash", must.Get(snapshot.Hash(m.Mod)), hash)
	}
}
