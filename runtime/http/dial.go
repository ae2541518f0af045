package http

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/pfx-mod/pfx/runtime/internal/hostname"
	api "github.com/pfx-mod/pfx/runtime/mods/http"
)

// patience is how long an address is given while there are others to try.
const patience = 3 * time.Second

func resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	// The dot keeps the system from trying the name within the player's own domains.
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host+".")
}

func dial(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", to.String())
}

// connect opens a connection that lasts no longer than ctx. It looks the host up
// once and dials the addresses that it checked, so a second answer changes nothing.
func (c *Config) connect(ctx context.Context, hostAndPort string) (net.Conn, error) {
	host, digits, err := net.SplitHostPort(hostAndPort)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return nil, err
	}
	addresses := fixedAddresses(host)
	if addresses == nil {
		if addresses, err = c.Resolve(ctx, host); err != nil {
			return nil, err
		}
	}
	if !hostname.Loopback(host) && slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !public(a) }) {
		return nil, failure(api.ErrorPrivateAddress)
	}
	err = failure(api.ErrorNetwork)
	for i, a := range addresses {
		wait := patience
		if i == len(addresses)-1 {
			wait = c.Timeout
		}
		attempt, cancel := context.WithTimeout(ctx, wait)
		var conn net.Conn
		conn, err = c.Dial(attempt, netip.AddrPortFrom(a.Unmap(), uint16(port)))
		cancel()
		if err == nil {
			context.AfterFunc(ctx, func() { conn.Close() }) // a Transport lets a handshake outlive its request
			return conn, nil
		}
	}
	return nil, err
}
