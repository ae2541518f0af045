// Package solver chooses one version of each mod that a player's requests need,
// so that every dependency, conflict, feature and capability is honoured. If
// there is such a choice it finds one, and otherwise it says which mods clash.
//
// It reads no files, so candidates may come from a folder, a store or a server.
package solver

import (
	"context"
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/internal/pubgrub"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
	"github.com/pfx-mod/pfx/runtime/packages/resolve"
)

// Version names the algorithm, for a lock. It changes whenever the same problem
// could get another answer.
const Version = "pubgrub 1"

// maxWork is a second or two of search, and several times what 1,000 mods of 20
// versions each need. It counts steps, so a problem passes it on every machine or on none.
const maxWork = 200_000_000

// A Candidate is one version of a mod that may be chosen.
type Candidate struct {
	ID    string
	Needs deps.Needs
	// Installed marks the version that the player has now.
	Installed bool
	// Providers are those that the installed version uses now, by capability.
	Providers map[string]string
}

// A Request asks for a mod.
type Request struct {
	ID    string
	Range deps.Range
	// Features are turned on, besides [deps.Default].
	Features []string
	// NoDefault leaves [deps.Default] off, unless another mod asks for it.
	NoDefault bool
}

// A Problem is what is wanted, and what there is to choose from.
type Problem struct {
	// Requests get their newest versions in this order, where not all can.
	Requests []Request
	// Candidates may come in any order. Between two with one id and version, the
	// earlier is preferred.
	Candidates []Candidate
	// Upgrade names mods whose installed versions are not to be preferred. Those
	// that are requested get their newest, even if other mods must then change.
	Upgrade []string
}

// A Choice is a mod in a solution.
type Choice struct {
	ID string
	// Candidate is an index into [Problem.Candidates].
	Candidate int
	// Features are those that are on, sorted.
	Features []string
	// Dependencies are the ids of the chosen mods that it uses, sorted, with
	// providers and optional ones among them.
	Dependencies []string
	// Providers gives the id of the mod chosen for each capability that it uses.
	Providers map[string]string
}

// Resolve returns the requested mods and all that they require, sorted by id.
//
// It keeps installed versions wherever it can. After that it prefers the newest
// release, and takes a pre-release last. For a capability it prefers a provider
// that is needed anyway, then the one in use, then one that is installed, and then
// the first by id. No mod in the solution requires itself, by any path.
//
// Its error is a [*resolve.Conflict], [resolve.ErrTooHard] or the context's.
func Resolve(ctx context.Context, p Problem) ([]Choice, error) {
	return resolveWithin(ctx, p, maxWork)
}

func resolveWithin(ctx context.Context, p Problem, work int) ([]Choice, error) {
	g := newGraph(p, work)
	for g.problem.Work >= 0 {
		versions, err := pubgrub.Solve(ctx, &g.problem)
		conflict, conflicts := errors.AsType[*pubgrub.Conflict](err)
		switch {
		case errors.Is(err, pubgrub.ErrWork):
			return nil, resolve.ErrTooHard
		case conflicts:
			return nil, g.explain(conflict.Rules)
		case err != nil:
			return nil, fmt.Errorf("resolving dependencies: %w", err)
		case !g.forbidCycles(versions):
			return g.choices(versions), nil
		}
	}
	return nil, resolve.ErrTooHard
}
