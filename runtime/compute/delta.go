package compute

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pfx-mod/pfx/internal/strictjson"
	"github.com/pfx-mod/pfx/internal/text"
)

const maxPathSteps = 32

func (d *Delta) check() error {
	switch {
	case d.Op != Add && d.Op != Sub && d.Op != Set:
		return fmt.Errorf("`op` is %s, but must be `add`, `sub` or `set`", text.Quote(string(d.Op)))
	case len(d.Value) == 0:
		return errors.New("it needs a `value`")
	case strings.Count(d.Path, ".") >= maxPathSteps || slices.Contains(strings.Split(d.Path, "."), ""):
		return fmt.Errorf("`path` is %s, but must be 1 to %d names with dots between", text.Quote(d.Path), maxPathSteps)
	case d.Op != Set && jsontext.Value(d.Value).Kind() != '0':
		return fmt.Errorf("the `value` for `%s` must be a number", d.Op)
	}
	return nil
}

// target returns the id of the block to change. sole is that of the only computable block, or empty.
func (d *Delta) target(sole string) (string, error) {
	switch {
	case d.KeyBlockID != "":
		return d.KeyBlockID, nil
	case len(d.Fields) > 0: // one of them may be another host's way to name a block
		return "", fmt.Errorf("it needs a `key_block_id`; %s means nothing to this host", text.Quote(slices.Min(slices.Collect(maps.Keys(d.Fields)))))
	case sole == "":
		return "", errors.New("it needs a `key_block_id`, unless exactly one key block has a `state`")
	}
	return sole, nil
}

// apply changes a state from [tree] in place.
func (d *Delta) apply(state any) error {
	if err := checkJSON(d.Value); err != nil {
		return err
	}
	value, err := strictjson.Tree(d.Value)
	if err == nil {
		_, err = d.change(state, strings.Split(d.Path, "."), value)
	}
	return err
}

// change returns node with what lies at path changed.
func (d *Delta) change(node any, path []string, value any) (_ any, err error) {
	if len(path) == 0 {
		if d.Op == Set {
			return value, nil
		}
		old, ok := node.(json.Number)
		if !ok {
			return nil, errors.New("what is there is not a number")
		}
		return calculate(d.Op, old, value.(json.Number))
	}
	switch name := path[0]; node := node.(type) {
	case map[string]any:
		member, found := node[name]
		if !found && d.Op != Set {
			return nil, fmt.Errorf("there is no %s", text.Quote(name))
		} else if !found {
			member = map[string]any{}
		}
		node[name], err = d.change(member, path[1:], value)
	case []any:
		i, notIndex := strconv.ParseUint(name, 10, 32)
		if notIndex != nil || i >= uint64(len(node)) {
			return nil, fmt.Errorf("%s is not an index of an array of %d", text.Quote(name), len(node))
		}
		node[i], err = d.change(node[i], path[1:], value)
	default:
		return nil, fmt.Errorf("what should hold %s is neither an object nor an array", text.Quote(name))
	}
	return node, err
}

var leastNumber, greatestNumber = big.NewRat(math.MinInt64, 1), big.NewRat(math.MaxInt64, 1)

// calculate is exact, in decimal, so 0.1 and 0.2 make 0.3 and no integer is rounded.
func calculate(op Op, a, b json.Number) (json.Number, error) {
	x, _ := new(big.Rat).SetString(string(a)) // both have passed checkJSON
	y, _ := new(big.Rat).SetString(string(b))
	if op == Sub {
		y.Neg(y)
	}
	if x.Add(x, y); x.Cmp(leastNumber) < 0 || x.Cmp(greatestNumber) > 0 {
		return "", errors.New("the result overflows a signed 64-bit integer")
	}
	places, _ := x.FloatPrec()
	return json.Number(x.FloatString(places)), nil
}
