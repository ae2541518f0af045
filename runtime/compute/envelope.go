package compute

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pfx-mod/pfx/internal/text"
)

// ABIVersion is the version of the ABI and of the envelopes.
const ABIVersion = 1

// JSONSchemas describes the envelopes, a delta and a key block, in the folder "schemas".
//
//go:embed schemas/*.json
var JSONSchemas embed.FS

// An Input is what a module is asked. Its free-form parts stay as JSON, so no number
// passes through a float.
type Input struct {
	// SchemaVersion may be left 0, for [ABIVersion].
	SchemaVersion int      `json:"schema_version"`
	WorldRef      WorldRef `json:"world_ref"`
	// KeyBlocks are all that the module may see. It is sent those whose types its manifest
	// lists, and can look up the rest if it has kb_read.
	KeyBlocks      []KeyBlock      `json:"key_blocks"`
	NarrativeState json.RawMessage `json:"narrative_state,omitzero"`
	Invocation     json.RawMessage `json:"invocation,omitzero"`
}

// A WorldRef is a place in a world's history.
type WorldRef struct {
	WorldID             string `json:"world_id"`
	BranchID            string `json:"branch_id"`
	TimelineHeadEventID string `json:"timeline_head_event_id"`
}

// A KeyBlock is something in a world.
type KeyBlock struct {
	ID        string    `json:"id,omitzero"`
	BlockType string    `json:"block_type,omitzero"`
	Name      string    `json:"name,omitzero"`
	Body      Body      `json:"body"`
	CreatedAt time.Time `json:"created_at,omitzero"`
	Fields    Fields    `json:",embed"` //nolint:staticcheck // an option of JSON v2
}

// A Body is a block's contents. Attributes and State are objects.
type Body struct {
	Attributes json.RawMessage `json:"attributes,omitzero"`
	// State is what deltas change. A block with none is not computable.
	State      json.RawMessage `json:"state,omitzero"`
	Computable Computable      `json:"computable,omitzero"`
	Fields     Fields          `json:",embed"` //nolint:staticcheck // an option of JSON v2
}

// Computable names the module for a [Request] that names none.
type Computable struct {
	ModuleID string `json:"module_id,omitzero"`
	Fields   Fields `json:",embed"` //nolint:staticcheck // an option of JSON v2
}

// An Output is what a module answers, in the order of the ABI.
type Output struct {
	StateDelta     []Delta    `json:"state_delta"`
	TimelineEvents []Event    `json:"timeline_events"`
	NewKeyBlocks   []KeyBlock `json:"new_key_blocks"`
	// BattleReport is an object, or null.
	BattleReport json.RawMessage `json:"battle_report"`
}

// An Op is what a [Delta] does.
type Op string

// The operations.
const (
	Add Op = "add"
	Sub Op = "sub"
	Set Op = "set"
)

// A Delta changes the value at a dotted path, such as "health.current", in a block's state.
type Delta struct {
	Op Op `json:"op"`
	// KeyBlockID may be empty if only one block is computable, and there are no Fields.
	KeyBlockID string          `json:"key_block_id,omitzero"`
	Path       string          `json:"path"`
	Value      json.RawMessage `json:"value"`
	Fields     Fields          `json:",embed"` //nolint:staticcheck // an option of JSON v2
}

// An Event is an entry for the timeline. Unless the module says otherwise, it is a
// "state_update" whose status is "canon".
type Event struct {
	EventType string    `json:"event_type"`
	Status    string    `json:"status"`
	CreatedAt time.Time `json:"created_at,omitzero"`
	Fields    Fields    `json:",embed"` //nolint:staticcheck // an option of JSON v2
}

// ParseInput reads an input envelope from a file's contents.
func ParseInput(file []byte) (Input, error) {
	var in Input
	data, err := readTyped[Input](file)
	if err == nil {
		err = decode(data, &in, jsonv2.WithUnmarshalers(inPlace))
	}
	if err == nil && !isObject(data) {
		err = errors.New("it must be an object")
	}
	if err != nil {
		return Input{}, InvalidInput.errorf("%w", err)
	}
	return in, nil
}

// indexBlocks checks blocks, and returns the place of each by its id.
func indexBlocks(blocks []KeyBlock) (map[string]int, error) {
	index := make(map[string]int, len(blocks))
	for i, b := range blocks {
		if b.ID == "" || b.BlockType == "" {
			return nil, fmt.Errorf("key block %d of %d needs an `id` and a `block_type`", i+1, len(blocks))
		}
		if _, taken := index[b.ID]; taken {
			return nil, fmt.Errorf("two key blocks have the id %s", text.Quote(b.ID))
		}
		if !isOptionalObject(b.Body.Attributes) || !isOptionalObject(b.Body.State) {
			return nil, fmt.Errorf("the `attributes` and `state` of key block %s must be objects", text.Quote(b.ID))
		}
		index[b.ID] = i
	}
	return index, nil
}

func isOptionalObject(data json.RawMessage) bool { return isAbsent(data) || isObject(data) }

// fromModule bounds the lists, and passes over whatever placeholder stands for a time.
var fromModule = jsonv2.WithUnmarshalers(jsonv2.JoinUnmarshalers(
	limitList[Delta](), limitList[Event](), limitList[KeyBlock](),
	jsonv2.UnmarshalFromFunc(func(d *jsontext.Decoder, _ *time.Time) error { return d.SkipValue() }),
	inPlace,
))

// maxItems bounds each list in an output. Fuel pays for its bytes, but an item of two
// bytes takes a hundred in Go.
const maxItems = 10_000

var errTooManyItems = fmt.Errorf("a list has more than %d items", maxItems)

// limitList stops a list of T at the item past maxItems.
func limitList[T any]() *jsonv2.Unmarshalers {
	return jsonv2.UnmarshalFromFunc(func(d *jsontext.Decoder, _ *T) error {
		if _, before := d.StackIndex(d.StackDepth()); before >= maxItems {
			return errTooManyItems
		}
		return errors.ErrUnsupported // which means to read it as usual
	})
}

// parseOutput reads what a module wrote, and stamps it with the time.
func parseOutput(data []byte, now time.Time) (out Output, err error) {
	if err := decode(data, &out, fromModule); err != nil {
		return Output{}, err
	}
	if out.StateDelta == nil || out.TimelineEvents == nil || out.NewKeyBlocks == nil || out.BattleReport == nil {
		return Output{}, errors.New("it must have all of `state_delta`, `timeline_events`, `new_key_blocks` and `battle_report`")
	}
	for i := range out.TimelineEvents {
		e := &out.TimelineEvents[i]
		e.EventType, e.Status, e.CreatedAt = cmp.Or(e.EventType, "state_update"), cmp.Or(e.Status, "canon"), now
	}
	for i := range out.NewKeyBlocks {
		out.NewKeyBlocks[i].CreatedAt = now
	}
	return out, out.check()
}

// check holds an output to the ABI alone. That does not say how a block is named, so a
// module made for another host still runs, and only [Module.Apply] needs pfx's names.
func (out *Output) check() error {
	for i, d := range out.StateDelta {
		if err := d.check(); err != nil {
			return fmt.Errorf("state_delta[%d]: %w", i, err)
		}
	}
	if !isOptionalObject(out.BattleReport) {
		return errors.New("`battle_report` must be an object, or null")
	}
	return nil
}
