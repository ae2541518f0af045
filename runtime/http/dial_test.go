package http

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type countedConn struct {
	net.Conn
	open *atomic.Int32
}

func (c countedConn) Close() error { c.open.Add(-1); return nil }

// No socket is opened: an address's last digit says what the fake dialler does.
func TestTheFamiliesRace(t *testing.T) {
	const answers, hangs, refuses, answersLate = 1, 2, 3, 4
	for _, test := range []struct {
		addresses string
		after     time.Duration
		dials     int32
		fails     bool
	}{
		{"2600::1 1.2.3.1", 0, 1, false},
		{strings.Repeat("2600::2 ", 12) + "1.2.3.1", headStart, 2, false},
		{"::ffff:1.2.3.2 1.2.3.2 2600::1", headStart, 2, false},
		{"2600::3 2600::3 1.2.3.1", 0, 3, false},
		{"1.2.3.2 1.2.3.1", patience, 2, false},
		{"2600::4 1.2.3.1", headStart, 2, false},
		{"2600::4 1.2.3.3", time.Second, 2, false},
		{"2600::3 1.2.3.3", 0, 2, true},
		{"2600::2 1.2.3.2", 30 * time.Second, 2, true},
		{"2600::1 10.0.0.1", 0, 0, true},
		{"", 0, 0, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var dials, open atomic.Int32
			c := New(Config{
				Resolve: func(context.Context, string) (all []netip.Addr, _ error) {
					for a := range strings.FieldsSeq(test.addresses) {
						all = append(all, netip.MustParseAddr(a))
					}
					return all, nil
				},
				Dial: func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
					dials.Add(1)
					switch to.Addr().As16()[15] {
					case hangs:
						<-ctx.Done()
						return nil, ctx.Err()
					case refuses:
						return nil, errors.New("refused")
					case answersLate:
						time.Sleep(time.Second)
					case answers:
					}
					open.Add(1)
					return countedConn{open: &open}, nil
				},
			}).config
			ctx, cancel := context.WithTimeout(t.Context(), c.Timeout)
			start := time.Now()
			_, err := c.connect(ctx, "example.com:443")
			took := time.Since(start)
			cancel()
			time.Sleep(time.Minute)
			if (err != nil) != test.fails || took != test.after || dials.Load() != test.dials || open.Load() != 0 {
				t.Errorf("%s: got %v after %v and %d dials, with %d left open", test.addresses, err, took, dials.Load(), open.Load())
			}
		})
	}
}
