// Package hostname says what a host is, alike for a URL and for the permission
// net.http:HOST that must cover it. An IPv6 address is given without brackets.
package hostname

import (
	"net/netip"
	"regexp"
	"strings"
)

const maxBytes = 253

// A name's last label starts with a letter, since resolvers take 2130706433,
// 127.1 and 0x7f.1 for addresses.
var name = regexp.MustCompile(`^([a-zA-Z0-9_-]{1,63}\.)*[a-zA-Z][a-zA-Z0-9-]{0,62}$`)

// Canonical returns the one spelling of a host, or false if it is malformed or ambiguous.
func Canonical(host string) (string, bool) {
	if a, err := netip.ParseAddr(host); err == nil {
		return a.String(), a.Zone() == "" && !a.Is4In6()
	}
	return strings.ToLower(host), len(host) <= maxBytes && name.MatchString(host)
}

// Loopback reports whether a canonical host plainly names this machine.
func Loopback(host string) bool {
	a, _ := netip.ParseAddr(host)
	return host == "localhost" || a.IsLoopback()
}
