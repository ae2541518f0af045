package http

import (
	"cmp"
	"context"
	"crypto/x509"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	api "github.com/pfx-mod/pfx/runtime/mods/http"
)

// A Config limits each mod's requests. A field that is zero has its default.
type Config struct {
	// Timeout covers a whole request, with its redirects and its body. Default: 30 s.
	Timeout time.Duration
	// DownloadTimeout is the same for a download. Default: 10 minutes.
	DownloadTimeout time.Duration
	// RequestBytes is the largest body that a mod may send. Default: 1 MiB.
	RequestBytes int
	// ResponseBytes is the largest that it may receive, after decompression.
	// Default: 4 MiB. A download is held to the quota of data/ instead.
	ResponseBytes int
	// InFlight is how many requests an instance may have whose answers it has yet
	// to take. Default: 4.
	InFlight int
	// PerMinute is the rate of requests, and the most that can be saved up. All the
	// instances of a mod share it, so a restart earns none. Default: 60.
	PerMinute int

	// Resolve looks a host up. Default: the system's resolver.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	// Dial opens a TCP connection to an address that has been checked. It must be
	// safe for concurrent use, and give up when ctx ends.
	Dial func(ctx context.Context, to netip.AddrPort) (net.Conn, error)
	// RootCAs are the authorities to trust. Default: the system's.
	RootCAs *x509.CertPool

	// OnError, if it is not nil, is told the whole error when a mod is told only
	// `network`, `certificate` or `io`. It is called from the mod's import, and the
	// text is safe to print.
	OnError func(*runtime.Mod, error)
}

// An Extension serves pfx:mods/http. Add it with [runtime.Host.Use].
type Extension struct {
	config Config
	serial atomic.Uint64 // of the last request

	mu       sync.Mutex
	accounts map[string]*account // by mod id
}

// New returns an extension. It starts nothing until a mod sends a request.
func New(c Config) *Extension {
	c.Timeout, c.DownloadTimeout = cmp.Or(c.Timeout, 30*time.Second), cmp.Or(c.DownloadTimeout, 10*time.Minute)
	c.RequestBytes, c.ResponseBytes = cmp.Or(c.RequestBytes, 1<<20), cmp.Or(c.ResponseBytes, 4<<20)
	c.InFlight, c.PerMinute = cmp.Or(c.InFlight, 4), cmp.Or(c.PerMinute, 60)
	if c.Resolve == nil {
		c.Resolve = resolve
	}
	if c.Dial == nil {
		c.Dial = dial
	}
	return &Extension{config: c, accounts: map[string]*account{}}
}

// Tables implements [runtime.Extension].
func (*Extension) Tables() []string { return nil }

// Provides is for the host: see [runtime.Extension].
func (*Extension) Provides() []*schema.Interface { return []*schema.Interface{api.Interface} }

// Admit implements [runtime.Extension].
func (e *Extension) Admit(c *runtime.Candidate) error {
	a := e.accountOf(c.Manifest().ID)
	api.AddToLinker(c.Linker, func(m *runtime.Mod) api.Host { return host{e, a, m} })
	return nil
}

func (e *Extension) accountOf(id string) *account {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.accounts[id] == nil {
		n := e.config.PerMinute
		e.accounts[id] = &account{rate: rate.NewLimiter(rate.Limit(n)/60, n), open: map[api.Pending]*exchange{}}
	}
	return e.accounts[id]
}
