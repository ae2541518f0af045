package component

import "iter"

// A table holds named items in the order that they were added. The zero table
// is empty. Names may be long and tables are searched again at each
// instantiation, so every use is paid for by the length of the name.
type table[T any] struct {
	names []string
	items []T
	index map[string]int
}

// add adds an item, and reports whether its name was free.
func (t *table[T]) add(b *budget, name string, item T) bool {
	b.spend(costEntry + nameCost(name))
	if _, taken := t.index[name]; taken {
		return false
	}
	if t.index == nil {
		t.index = map[string]int{}
	}
	t.index[name] = len(t.items)
	t.names, t.items = append(t.names, name), append(t.items, item)
	return true
}

func (t *table[T]) get(b *budget, name string) (item T, ok bool) {
	b.spend(nameCost(name))
	i, ok := t.index[name]
	if ok {
		item = t.items[i]
	}
	return item, ok
}

func (t *table[T]) all() iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for i, item := range t.items {
			if !yield(t.names[i], item) {
				return
			}
		}
	}
}

// mapTable returns a table that shares t's names, with f of each item. Nothing
// may be added to either afterwards.
func mapTable[T, U any](b *budget, t *table[T], f func(T) U) table[U] {
	b.spend(2 * len(t.items))
	items := make([]U, len(t.items))
	for i, item := range t.items {
		items[i] = f(item)
	}
	return table[U]{names: t.names, items: items, index: t.index}
}
