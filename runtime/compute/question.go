package compute

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/text"
)

// A question is an [Input] as one module sees it, checked and encoded.
type question struct {
	envelope []byte
	// These are the answers of the imports that the manifest lists.
	blocks    map[string][]byte
	narrative []byte
}

func (m *Module) ask(in Input) (q question, err error) {
	switch {
	case in.SchemaVersion != 0 && in.SchemaVersion != ABIVersion:
		return q, fmt.Errorf("`schema_version` is %d, but this host knows only version %d", in.SchemaVersion, ABIVersion)
	case !isOptionalObject(in.NarrativeState) || !isOptionalObject(in.Invocation):
		return q, errors.New("`narrative_state` and `invocation` must be objects")
	}
	if _, err := indexBlocks(in.KeyBlocks); err != nil {
		return q, err
	}
	if isAbsent(in.NarrativeState) {
		in.NarrativeState = nil
	}
	if isAbsent(in.Invocation) {
		in.Invocation = nil
	}
	all := in.KeyBlocks
	in.SchemaVersion = ABIVersion
	in.KeyBlocks = slices.DeleteFunc(slices.Clone(all), func(b KeyBlock) bool { return !m.manifest.reads(&b) })

	if q.envelope, err = encode(&in); err != nil {
		return q, err
	}
	if len(q.envelope) > m.limits.InputBytes {
		return q, fmt.Errorf("it is %d bytes, but the limit is %d", len(q.envelope), m.limits.InputBytes)
	}
	if err := checkJSON(q.envelope); err != nil {
		return q, err
	}
	if err := q.prepareImports(&m.manifest, all, &in); err != nil {
		return q, err
	}
	return q, m.schemas.check(func(v *validator) error {
		if err := v.validate(v.invocation, in.Invocation); err != nil {
			return fmt.Errorf("`invocation` %w", err)
		}
		return v.validateBlocks(in.KeyBlocks)
	})
}

// prepareImports encodes every answer now, so that an import does only work that it charges for.
func (q *question) prepareImports(m *Manifest, blocks []KeyBlock, in *Input) (err error) {
	if slices.Contains(m.HostFunctions, hostFunctions[kbRead]) {
		q.blocks = make(map[string][]byte, len(blocks))
		for i, b := range blocks {
			if q.blocks[b.ID], err = encode(&blocks[i]); err != nil {
				return fmt.Errorf("key block %s: %w", text.Quote(b.ID), err)
			}
		}
	}
	if slices.Contains(m.HostFunctions, hostFunctions[narrativeQuery]) && in.NarrativeState != nil {
		q.narrative, err = encode(in.NarrativeState)
	}
	return err
}
