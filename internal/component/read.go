package component

// These methods read the primitives of the binary format, and end decoding at
// the first fault.

// checked returns what was just read, unless reading it failed.
func checked[T any](d *decoder, v T) T {
	if err := d.r.Err(); err != nil {
		panic(refusal{err})
	}
	return v
}

func (d *decoder) byte() byte { return checked(d, d.r.Byte()) }

func (d *decoder) u32() uint32 { return checked(d, d.r.U32()) }

func (d *decoder) name() string {
	name := checked(d, d.r.Name())
	d.spend(nameCost(name))
	return name
}

// count reads the length of a vector, and pays for making room for it.
func (d *decoder) count(limit int, what string) int {
	n := checked(d, d.r.CountMax(what, limit))
	d.spend(n)
	return n
}

// each calls read for every definition in a vector.
func (d *decoder) each(read func()) {
	start := d.offset
	for range checked(d, d.r.Count()) {
		d.offset = d.r.Offset()
		d.spend(1)
		read()
	}
	d.offset = start
}

// present reads whether an optional thing follows.
func (d *decoder) present() bool {
	code := d.byte()
	if code > 0x01 {
		d.unknown("marker of an optional part", code)
	}
	return code == 0x01
}

// expect reads a byte that can have only one value.
func (d *decoder) expect(want byte, what string) {
	if code := d.byte(); code != want {
		d.unknown(what, code)
	}
}

// unknown refuses the byte that was just read.
func (d *decoder) unknown(what string, code byte) {
	d.offset = d.r.Offset() - 1
	d.fail(ruleEncoding, "0x%02x is not a valid %s", code, what)
}
