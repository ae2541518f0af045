package abi

import (
	"reflect"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Table holds the answers to one @table import: row n is what the import gives for n.
// Generated bindings have a function that makes one, and a mod's SetTable shows it to that
// mod. Any number of mods can share a table, which is not copied for each.
//
// Change it only while no mod that has it is in a call. Snapshots leave it out.
type Table[T any] struct {
	rows
	lower func(c *Call, addr uint32, row T)
}

type rows = inner.Part[canon.Rows]

// An AnyTable is a [*Table], whatever the type of its rows.
type AnyTable interface{ inner.Holder[canon.Rows] }

// NewTable is for generated code.
func NewTable[T any](i *schema.Interface, name string, lower func(c *Call, addr uint32, row T)) *Table[T] {
	t := &Table[T]{lower: lower}
	inner.Of(t).Init(i, i.Func(name), reflect.TypeFor[T]())
	return t
}

// Set replaces the table with a copy of rows. It fails, and changes nothing, if they take
// 256 MiB or more, or if one holds an enum that is out of range.
func (t *Table[T]) Set(rows []T) error { return canon.SetRows(inner.Of(t), 0, rows, true, t.lower) }

// SetRow replaces row n, or adds it if n is the table's length.
func (t *Table[T]) SetRow(n int, row T) error {
	return canon.SetRows(inner.Of(t), n, []T{row}, false, t.lower)
}

// Len returns the number of rows.
func (t *Table[T]) Len() int { return inner.Of(t).Len() }
