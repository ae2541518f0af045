package http

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/pfx-mod/pfx/runtime/internal/hostname"
	api "github.com/pfx-mod/pfx/runtime/mods/http"
)

const (
	// patience is how long an address is given while its family has others to try.
	patience = 3 * time.Second
	// headStart is how long the first address's family is tried alone.
	headStart = 300 * time.Millisecond
)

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
	conn, err := c.race(ctx, addresses, uint16(port))
	if err == nil {
		context.AfterFunc(ctx, func() { conn.Close() }) // a Transport lets a handshake outlive its request
	}
	return conn, err
}

// race tries IPv4 and IPv6 side by side, so that a family which is dead costs little.
// A [net.Dialer] does the same, but only for a name that it has looked up itself.
func (c *Config) race(ctx context.Context, addresses []netip.Addr, port uint16) (net.Conn, error) {
	var first, second []netip.AddrPort
	for _, a := range addresses {
		if to := netip.AddrPortFrom(a.Unmap(), port); to.Addr().Is4() == addresses[0].Unmap().Is4() {
			first = append(first, to)
		} else {
			second = append(second, to)
		}
	}
	if second == nil {
		return c.dialInTurn(ctx, first)
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	won, failed, over := make(chan net.Conn), make(chan error, 2), make(chan struct{})
	defer close(over)
	run := func(family []netip.AddrPort) {
		conn, err := c.dialInTurn(ctx, family)
		if err != nil {
			failed <- err
			return
		}
		select {
		case won <- conn:
		case <-over:
			conn.Close()
		}
	}
	go run(first)
	startSecond := sync.OnceFunc(func() { go run(second) })
	var firstErr error
	for wait := time.After(headStart); ; startSecond() {
		select {
		case <-wait:
		case conn := <-won:
			return conn, nil
		case err := <-failed:
			if firstErr != nil {
				return nil, firstErr
			}
			firstErr = err
		}
	}
}

// dialInTurn returns a connection to the first address that answers.
func (c *Config) dialInTurn(ctx context.Context, family []netip.AddrPort) (conn net.Conn, err error) {
	err = failure(api.ErrorNetwork)
	for i, to := range family {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		wait := patience
		if i == len(family)-1 {
			wait = c.Timeout
		}
		attempt, cancel := context.WithTimeout(ctx, wait)
		conn, err = c.Dial(attempt, to)
		if cancel(); err == nil {
			return conn, nil
		}
	}
	return nil, err
}
