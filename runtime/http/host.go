package http

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/internal/folder"
	"github.com/pfx-mod/pfx/runtime/internal/hostname"
	api "github.com/pfx-mod/pfx/runtime/mods/http"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

const (
	sendFuel = 50_000
	textFuel = 30 // for each byte of a URL or a header that is checked
)

// A host answers one mod.
type host struct {
	*Extension
	account *account
	mod     *runtime.Mod
}

func (h host) Send(_ context.Context, r api.Request) (abi.Result[api.Pending, api.Error], error) {
	id, err := h.send(r, abi.None[string]())
	return result(h, id, err)
}

func (h host) Download(_ context.Context, url string, headers []api.Header, path string) (abi.Result[api.Pending, api.Error], error) {
	id, err := h.send(api.Request{Method: api.MethodGet, URL: url, Headers: headers}, abi.Some(path))
	return result(h, id, err)
}

func (h host) send(r api.Request, saveTo abi.Option[string]) (api.Pending, error) {
	if err := h.mod.Charge(sendFuel + textFuel*uint64(len(r.URL)+headerBytes(r.Headers))); err != nil {
		return 0, err
	}
	pkg := h.mod.Package()
	path, download := saveTo.Get()
	allowed := permitOf(pkg, download)
	request, err := h.config.newRequest(r, allowed)
	if err != nil {
		return 0, err
	}
	request.Header.Set("User-Agent", fmt.Sprintf("pfx (mod %s)", h.mod.ID()))
	if !h.account.admits(h.mod, &h.config) {
		return 0, failure(api.ErrorBusy)
	}
	timeout := h.config.Timeout
	var draft *folder.Draft
	if download {
		data, ok := folder.Key.Get(pkg)
		if !ok {
			return 0, failure(api.ErrorDenied)
		}
		if draft, err = data.Draft(h.mod.Charge, path); err != nil {
			return 0, err
		}
		timeout = h.config.DownloadTimeout
	}

	id := api.Pending(h.serial.Add(1))
	h.account.start(id, h.mod, timeout, func(ctx context.Context) *answer {
		response, err := h.config.fetch(ctx, request, allowed, draft)
		// Once ctx has ended, a closed connection looks like any other failure, or
		// like the end of a body that has no stated length.
		a := &answer{response: response, draft: draft, err: cmp.Or(ctx.Err(), err)}
		if a.err != nil || !succeeded(response) {
			a.discard()
		}
		return a
	})
	return id, nil
}

// permitOf asks the sandbox each time, so that a request under way sees a revocation.
func permitOf(pkg *runtime.Package, download bool) permit {
	return func(host string) bool {
		if download && !mayWrite(pkg) {
			return false
		}
		held := sandbox.Held(pkg)
		has := held.Has
		if hostname.Loopback(host) {
			has = held.HasByName
		}
		return has("net.http:"+host) || has("net.http:["+host+"]")
	}
}

func mayWrite(pkg *runtime.Package) bool { return sandbox.Held(pkg).Has("files") }

func (h host) PendingPoll(_ context.Context, id api.Pending) (abi.Option[abi.Result[api.Response, api.Error]], error) {
	a := h.account.take(id, h.mod)
	if a == nil {
		return abi.None[abi.Result[api.Response, api.Error]](), nil
	}
	defer a.discard()
	switch {
	case a.draft == nil:
	case !mayWrite(h.mod.Package()):
		a.err = failure(api.ErrorDenied)
	default:
		a.err = a.draft.Publish(h.mod.Charge)
	}
	r, err := result(h, a.response, a.err)
	return abi.Some(r), err
}

// DropPending is also how a stop or a swap cancels a request.
func (h host) DropPending(_ context.Context, id api.Pending) error {
	h.account.drop(id, h.mod)
	return nil
}
