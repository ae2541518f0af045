package compute

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/internal/strictjson"
	"github.com/pfx-mod/pfx/internal/text"
)

// A World is what an [Output] changes.
type World struct {
	KeyBlocks []KeyBlock `json:"key_blocks"`
	Timeline  []Event    `json:"timeline"`
	// BattleReport is the latest.
	BattleReport json.RawMessage `json:"battle_report"`
}

// Apply returns w after the deltas, then the new blocks, then the events, then the
// report. Changed blocks must still match the module's schemas. It never writes to w,
// so after an error nothing has been applied.
//
// A new block that replaces one keeps its created_at. Nexus's ABI does not say how an output names
// a block, so [Module.Run] may return one that uses other names than pfx's, which Apply refuses.
func (m *Module) Apply(w World, out Output) (World, error) {
	blocks, changed, err := applyToBlocks(w.KeyBlocks, &out)
	if err == nil {
		err = m.schemas.check(func(v *validator) error { return v.validateBlocks(changed) })
	}
	if err != nil {
		return w, InvalidDelta.errorf("applying the output of module `%s`: %w", m.manifest.ModuleID, err)
	}
	timeline := append(append([]Event{}, w.Timeline...), out.TimelineEvents...)
	return World{blocks, timeline, out.BattleReport}, nil
}

// applyToBlocks returns all the blocks afterwards, and those that the deltas changed.
func applyToBlocks(before []KeyBlock, out *Output) (blocks, changed []KeyBlock, err error) {
	if err := out.check(); err != nil {
		return nil, nil, err
	}
	index, err := indexBlocks(before)
	if err != nil {
		return nil, nil, err
	}
	if _, err := indexBlocks(out.NewKeyBlocks); err != nil {
		return nil, nil, fmt.Errorf("new_key_blocks: %w", err)
	}
	blocks = append([]KeyBlock{}, before...)
	sole := soleComputable(before)

	states := map[int]any{} // each is decoded once, however many deltas it gets
	for n, d := range out.StateDelta {
		id, err := d.target(sole)
		if err != nil {
			return nil, nil, fmt.Errorf("state_delta[%d]: %w", n, err)
		}
		i, found := index[id]
		if !found {
			err = errors.New("there is no such key block")
		} else if states[i] == nil {
			states[i], err = stateOf(&blocks[i])
		}
		if err == nil {
			err = d.apply(states[i])
		}
		if err != nil {
			return nil, nil, fmt.Errorf("state_delta[%d], %s %s in %s: %w", n, d.Op, text.Quote(d.Path), text.Quote(id), err)
		}
	}
	for _, i := range slices.Sorted(maps.Keys(states)) {
		if err := setState(&blocks[i], states[i]); err != nil {
			return nil, nil, fmt.Errorf("the new state of %s: %w", text.Quote(blocks[i].ID), err)
		}
		changed = append(changed, blocks[i])
	}

	for _, b := range out.NewKeyBlocks {
		if i, found := index[b.ID]; found {
			b.CreatedAt = blocks[i].CreatedAt
			blocks[i] = b
		} else {
			blocks = append(blocks, b)
		}
	}
	return blocks, changed, nil
}

// soleComputable returns the id of the only block that has a state, or "".
func soleComputable(blocks []KeyBlock) (id string) {
	for _, b := range blocks {
		if isAbsent(b.Body.State) {
			continue
		}
		if id != "" {
			return ""
		}
		id = b.ID
	}
	return id
}

func stateOf(b *KeyBlock) (any, error) {
	if isAbsent(b.Body.State) {
		return nil, errors.New("the block is not computable, since it has no `state`")
	}
	if err := checkJSON(b.Body.State); err != nil {
		return nil, err
	}
	return strictjson.Tree(b.Body.State)
}

func setState(b *KeyBlock, state any) (err error) {
	if b.Body.State, err = json.Marshal(state); err != nil {
		return err
	}
	// The block must be fit to be the next input, where its state lies this deep.
	return checkJSON(fmt.Appendf(nil, "[[[[%s]]]]", b.Body.State))
}
