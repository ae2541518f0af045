package sandbox

import (
	"fmt"
	"strings"

	"github.com/pfx-mod/pfx/runtime/internal/hostname"
)

// hostOf returns the host that a permission of pfx:mods/http names. This package
// judges those, and not package http, so that tools agree with the game.
func hostOf(permission string) (host string, ok bool) {
	host, ok = strings.CutPrefix(permission, "net.http:")
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	return host, ok && host != "*"
}

// checkHost refuses a permission that no request could match.
func checkHost(permission string) error {
	host, ok := hostOf(permission)
	if canonical, valid := hostname.Canonical(host); ok && (!valid || canonical != host) {
		return fmt.Errorf("`%s` does not name a host; write one as in `net.http:example.com` or `net.http:[::1]`, "+
			"in its shortest form, with no port and no dot at the end", permission)
	}
	return nil
}

// sweeping reports whether a permission is risky for its parameter: a wildcard, or the
// player's own machine, whose servers often trust whatever can reach them.
func sweeping(permission string) bool {
	host, ok := hostOf(permission)
	return strings.HasSuffix(permission, ":*") || ok && hostname.Loopback(host)
}
