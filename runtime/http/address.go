package http

import (
	"net/netip"
	"slices"
)

func prefixes(list ...string) (parsed []netip.Prefix) {
	for _, p := range list {
		parsed = append(parsed, netip.MustParsePrefix(p))
	}
	return parsed
}

var (
	// special is what does not lead to the Internet at large, beyond what netip knows of.
	special = prefixes(
		"0.0.0.0/8",                                                                       // this network
		"100.64.0.0/10",                                                                   // carriers' and VPNs' own
		"168.63.129.16/32",                                                                // Azure's way into a machine's host
		"192.0.0.0/24",                                                                    // protocols' own
		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20", // for documents
		"192.88.99.0/24", "2002::/16", // 6to4
		"198.18.0.0/15", // for benchmarks
		"240.0.0.0/4",   // reserved
		"2001::/23",     // protocols' own, Teredo among them
	)
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
)

// public reports whether an address is on the Internet at large.
//
// On a network that has only IPv6, every IPv4 host has a NAT64 address. So that
// is judged, like an IPv4-mapped one, by the address inside it.
func public(a netip.Addr) bool {
	if a.Zone() != "" {
		return false
	}
	if a = a.Unmap(); nat64.Contains(a) {
		a = netip.AddrFrom4([4]byte(a.AsSlice()[12:]))
	}
	return a.IsGlobalUnicast() && !a.IsPrivate() && (a.Is4() || globalIPv6.Contains(a)) &&
		!slices.ContainsFunc(special, func(p netip.Prefix) bool { return p.Contains(a) })
}

// fixedAddresses returns the addresses of a host that needs no look-up, or nil.
// No resolver has a say in what localhost means.
func fixedAddresses(host string) []netip.Addr {
	if host == "localhost" {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	if a, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{a}
	}
	return nil
}
