package canon

// A table holds handles. Index 0 is never valid, and the index that was freed
// last is used first, as the canonical ABI says.
type table struct {
	entries []entry // entry i is handle i+1
	free    []uint32
}

// An entry is a handle, or a gap in a table if res is nil.
type entry struct {
	res *resource
	rep uint64
	// scope is the call that a borrow lasts for; nil if the handle owns.
	scope *Call
	lent  bool
	// serial tells a handle that the game holds from earlier ones at its index.
	serial uint64
}

// A loan is a handle that has been lent for the length of a call.
type loan struct {
	table *table
	index uint32
}

func (t *table) get(index uint32, res *resource) (*entry, error) {
	if uint64(index-1) >= uint64(len(t.entries)) || t.entries[index-1].res == nil {
		return nil, violationf("unknown handle index %d", index)
	}
	e := &t.entries[index-1]
	if e.res != res {
		return nil, violationf("handle index %d is used with the wrong type", index)
	}
	return e, nil
}

// addHandle adds e even if that passes the cap, so that it is dropped with the rest.
func (in *Instance) addHandle(t *table, e entry) (index uint32, err error) {
	if n := len(t.free); n > 0 {
		index, t.free = t.free[n-1], t.free[:n-1]
		t.entries[index-1] = e
	} else {
		t.entries = append(t.entries, e)
		index = uint32(len(t.entries))
	}
	if in.handles++; in.handles > in.MaxHandles {
		err = &Excess{Handles, uint64(in.handles)}
	}
	return index, err
}

// removeHandle takes a handle out of t. Unless it may be a borrow, it must own.
func (in *Instance) removeHandle(t *table, index uint32, res *resource, mayBorrow bool) (entry, error) {
	e, err := t.get(index, res)
	switch {
	case err != nil:
		return entry{}, err
	case e.lent:
		return entry{}, violationf("cannot give up handle index %d while it is borrowed", index)
	case e.scope != nil && !mayBorrow:
		return entry{}, violationf("handle index %d is borrowed, but is passed as owned", index)
	}
	removed := *e
	*e = entry{}
	t.free = append(t.free, index)
	in.handles--
	return removed, nil
}

// lend marks a handle as lent until the call ends, and returns its representation.
func (c *Call) lend(t *table, index uint32, res *resource) uint64 {
	e, err := t.get(index, res)
	if err != nil {
		c.fail(err)
		return 0
	}
	// Calls nest, so a handle's first loan outlasts the rest, of which a list may
	// make millions.
	if !e.lent {
		e.lent = true
		c.lent = append(c.lent, loan{t, index})
	}
	return e.rep
}

func (c *Call) returnLoans() {
	for _, l := range c.lent {
		l.table.entries[l.index-1].lent = false
	}
	c.lent = c.lent[:0]
}
