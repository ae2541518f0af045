package lua

import (
	"bytes"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/script"
)

// A view reads the interpreter's memory, which a stop may have left in any state. What lies
// outside it reads as zeros.
type view struct {
	memory *engine.Memory
	shared uint32
}

// The members of Shared in glue/boot.h that follow its slots.
const (
	sharedText = 17*slotSize + 4*iota
	sharedTextSize
	sharedRunning
	// The rest hold the offset of a member in one of Lua's structures.
	stateCall
	callFunction
	callPrevious
	callPC
	closureProto
	stringBytes
	protoSource
	protoFirstLine
	protoCode
	protoDeltas
	protoAnchors
	protoAnchorCount
)

func (d *driver) view(box *engine.Sandbox) view { return view{box.Memory(memory), d.shared} }

// bytes returns some that are good until the next read.
func (v view) bytes(at, size uint32) []byte {
	end := min(uint64(at)+uint64(size), v.memory.Size())
	start := min(uint64(at), end)
	return v.memory.View(start, end-start)
}

func (v view) word(at uint32) uint32 {
	if b := v.bytes(at, 4); len(b) == 4 {
		return le.Uint32(b)
	}
	return 0
}

func (v view) member(structure, offset uint32) uint32 {
	return v.word(structure + v.word(v.shared+offset))
}

func (v view) text() []byte {
	return v.bytes(v.word(v.shared+sharedText), v.word(v.shared+sharedTextSize))
}

// Stack implements [script.Driver].
func (d *driver) Stack(frames []script.Frame, box *engine.Sandbox, most int) []script.Frame {
	const tagOffset, luaClosure = 8, 0x46 // in a value
	v, end := d.view(box), len(frames)+most
	steps := 4*most + 400 // for the library's functions, and in case the links go round
	for thread := v.word(v.shared + sharedRunning); thread != 0 && steps > 0; thread, steps = v.word(thread+4), steps-1 {
		for call := v.member(v.word(thread), stateCall); call != 0 && steps > 0 && len(frames) < end; call, steps = v.member(call, callPrevious), steps-1 {
			if value := v.member(call, callFunction); byte(v.word(value+tagOffset)) == luaClosure {
				proto := v.member(v.word(value), closureProto)
				frames = append(frames, script.Frame{Function: d.function(v, proto), Line: v.line(proto, v.member(call, callPC))})
			}
		}
	}
	return frames
}

func (d *driver) function(v view, proto uint32) script.Function {
	const longest = 1100
	f := script.Function{Name: "function", File: "[string]", First: int(int32(v.member(proto, protoFirstLine)))}
	chunk, _, _ := bytes.Cut(v.bytes(v.member(proto, protoSource)+v.word(v.shared+stringBytes), longest), []byte{0})
	s := d.sources.byChunk[string(bytes.TrimPrefix(chunk, []byte("@")))]
	if s == nil || f.First > len(s.text) || f.First < 0 { // it is from load
		return f
	}
	f.File = s.chunk
	name, ok := d.names.Load(f)
	if !ok {
		name, _ = d.names.LoadOrStore(f, d.sources.nameOf(f.File, f.First))
	}
	f.Name = name.(string)
	return f
}

// line returns that of the instruction before next. Lua keeps a byte for how far each is from
// the last, and at least every 128 an anchor: a pair of an instruction's number and its line.
func (v view) line(proto, next uint32) int {
	const spacing = 128
	pc := max(int32(next-v.member(proto, protoCode))/4-1, 0)
	from, line := int32(-1), int32(v.member(proto, protoFirstLine))
	anchors, first := v.member(proto, protoAnchors), uint32(max(pc/spacing-1, 0))
	for i := first; i < min(v.member(proto, protoAnchorCount), first+1<<12) && int32(v.word(anchors+8*i)) <= pc; i++ {
		from, line = int32(v.word(anchors+8*i)), int32(v.word(anchors+8*i+4))
	}
	for _, delta := range v.bytes(v.member(proto, protoDeltas)+uint32(from+1), min(uint32(pc-from), spacing+1)) {
		line += int32(int8(delta))
	}
	return int(line)
}
