package http

import (
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"os"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/internal/folder"
	api "github.com/pfx-mod/pfx/runtime/mods/http"
)

// A failure is an error whose kind is all that there is to say.
type failure api.Error

func (f failure) Error() string { return api.Error(f).String() }

// result gives a mod no more of an error than its kind, since the text may have
// the player's paths or addresses in it.
func result[T any](h host, value T, err error) (abi.Result[T, api.Error], error) {
	switch {
	case err == nil:
		return abi.OK[T, api.Error](value), nil
	case errors.Is(err, runtime.CauseFuel):
		return abi.Result[T, api.Error]{}, err
	}
	kind := kindOf(err)
	if tell := h.config.OnError; tell != nil && (kind == api.ErrorNetwork || kind == api.ErrorCertificate || kind == api.ErrorIO) {
		tell(h.mod, printable{err})
	}
	return abi.Err[T](kind), nil
}

func kindOf(err error) api.Error {
	if f, ok := errors.AsType[failure](err); ok {
		return api.Error(f)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return api.ErrorTimeout
	case errors.Is(err, folder.ErrBadPath), errors.Is(err, folder.ErrWrongKind), errors.Is(err, folder.ErrNameTaken):
		return api.ErrorBadPath
	case errors.Is(err, folder.ErrFull):
		return api.ErrorFull
	case has[*tls.CertificateVerificationError](err):
		return api.ErrorCertificate
	case has[*fs.PathError](err), has[*os.LinkError](err):
		return api.ErrorIO
	}
	return api.ErrorNetwork
}

func has[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// A printable is an error that may quote a mod or a server.
type printable struct{ error }

func (p printable) Error() string { return text.Safe(p.error.Error()) }
func (p printable) Unwrap() error { return p.error }
