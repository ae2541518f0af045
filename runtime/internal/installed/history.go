package installed

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

const historyFormat = 1

// A History says which of the builds that have been installed under one id are the
// same mod. It outlasts their generations and packages, as their grants and data do.
type History struct {
	Format int `json:"format"`
	// Since is when the first lineage was installed. It is zero if that was before
	// stores kept histories.
	Since time.Time `json:"since,omitzero"`
	// Lineages has one list for each mod: a build, and the updates to it that the
	// player asked for.
	Lineages [][]runtime.Fingerprint `json:"lineages"`
	// Displaced has each build that took another's place unasked, and that other.
	Displaced map[runtime.Fingerprint]runtime.Fingerprint `json:"displaced,omitempty"`
}

// HistoryPath returns where in the store an id's history is.
func HistoryPath(id string) string { return Histories + "/" + id + ".json" }

// ReadHistory returns an id's history. Its error is [fs.ErrNotExist] if there is none.
// With any other, the result has a first lineage that no build belongs to.
func ReadHistory(root *os.Root, id string) (History, error) {
	var h History
	data, err := readFile(root, HistoryPath(id))
	if err == nil {
		err = json.Unmarshal(data, &h)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return History{Format: historyFormat}, err
	case h.Format > historyFormat:
		err = ErrNewer
	case err != nil || h.Format != historyFormat || len(h.Lineages) == 0:
		err = errors.New("it was changed after it was written")
	default:
		return h, nil
	}
	return History{Format: historyFormat, Lineages: [][]runtime.Fingerprint{{}}}, fmt.Errorf("the store's history of mod %s cannot be read: %w", text.Quote(id), err)
}

// HistoryIn returns an id's history in the store of the mods folder dir, and whether
// the store has one.
func HistoryIn(dir, id string) (History, bool) {
	root, err := os.OpenRoot(filepath.Join(dir, Dir))
	if err != nil {
		return History{}, false
	}
	defer root.Close()
	h, err := ReadHistory(root, id)
	return h, !errors.Is(err, fs.ErrNotExist)
}

// Encode returns the history's file.
func (h History) Encode() ([]byte, error) { return encode(h) }

// Find returns the index of a build's lineage, or -1.
func (h History) Find(build runtime.Fingerprint) int {
	return slices.IndexFunc(h.Lineages, func(l []runtime.Fingerprint) bool { return slices.Contains(l, build) })
}

// Add records that a build is installed in place of old, which is zero if the id was
// vacant. asked says whether the player asked for that update.
//
// Bytes that the store has seen stay with their lineage, so that installing a mod
// again brings back what was its own. The exception is a build that once displaced
// old unasked: asking for it now is how a player says that it was an update after all.
func (h *History) Add(build, old runtime.Fingerprint, asked bool) {
	if old != (runtime.Fingerprint{}) && h.Find(old) < 0 {
		h.Lineages = append(h.Lineages, []runtime.Fingerprint{old})
	}
	own, before := h.Find(build), h.Find(old)
	update := asked && before >= 0
	switch {
	case own < 0 && update:
		h.Lineages[before] = append(h.Lineages[before], build)
	case own < 0:
		h.Lineages = append(h.Lineages, []runtime.Fingerprint{build})
		if before >= 0 {
			if h.Displaced == nil {
				h.Displaced = map[runtime.Fingerprint]runtime.Fingerprint{}
			}
			h.Displaced[build] = old
		}
	case update && own > before && h.Find(h.Displaced[h.Lineages[own][0]]) == before:
		delete(h.Displaced, h.Lineages[own][0])
		h.Lineages[before] = append(h.Lineages[before], h.Lineages[own]...)
		h.Lineages = slices.Delete(h.Lineages, own, own+1)
	}
}
