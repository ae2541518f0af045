// Package checks holds a mod's calls to the rules that a game's WIT states in its
// doc comments: @range, @length, @own-id, @side and @phase. Generated bindings call
// it, and a call that breaks a rule stops the mod before the game's function runs.
//
// A game uses it only to say which side and phase a call is made in:
//
//	server := checks.WithSide(ctx, checks.Server)
//	mods, failed := play.StartAll(checks.WithPhase(server, "setup"), host, packages, newGame)
//
// docs/games/capabilities.md is the guide.
//
// # Writing a rule
//
// @range, @length and @own-id go on a function, and @side and @phase on a function, a resource
// or an interface. @phase may list several, as in `@phase setup, reload`.
//
// Either bound may be left out, so `@range x ..` asks only for a finite number. A name may lead
// into a parameter: target.x is a field, pair.0 a tuple's member and names[] each item of a
// list. A check looks inside an option, and passes none. @range and @own-id look inside lists too.
//
// A call that breaks a rule has the cause runtime.CauseError, with an [*Error], and the
// resources that it passed are dropped.
package checks

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

// An Error is a call that broke a rule. It is the Err of the [runtime.ModError].
type Error struct {
	// Rule is the annotation, such as "@range speed 0..1".
	Rule string
	// Found completes the sentence "The call broke the rule …". It is safe to print.
	Found string
}

func (e *Error) Error() string {
	return fmt.Sprintf("the call broke the rule `%s` %s", e.Rule, e.Found)
}

// Range checks that least <= n <= most, which no NaN is.
func Range[T cmp.Ordered](n, least, most T, rule string) error {
	if n >= least && n <= most {
		return nil
	}
	return &Error{rule, fmt.Sprint("with ", n)}
}

// StringLength checks the length of a string, in bytes of UTF-8.
func StringLength(s string, least, most int, rule string) error {
	return length(len(s), least, most, rule)
}

// ListLength checks the length of a list.
func ListLength[T any](list []T, least, most int, rule string) error {
	return length(len(list), least, most, rule)
}

func length(n, least, most int, rule string) error {
	if n >= least && n <= most {
		return nil
	}
	return &Error{rule, fmt.Sprint("with a length of ", n)}
}

// OwnID checks that id is the calling mod's own id, a colon and something more.
func OwnID(ctx context.Context, id, rule string) error {
	owner := runtime.Caller(ctx).ID()
	if rest, ok := strings.CutPrefix(id, owner); ok && len(rest) > 1 && rest[0] == ':' {
		return nil
	}
	return &Error{rule, fmt.Sprintf("with %s, which is not of the form `%s:NAME`", text.Quote(id), owner)}
}
