package http

import (
	"bytes"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pfx-mod/pfx/runtime/internal/hostname"
	api "github.com/pfx-mod/pfx/runtime/mods/http"
)

const (
	maxURL         = 8 << 10
	maxHeaders     = 64
	maxHeaderBytes = 16 << 10 // of a request's headers together
)

// A permit reports whether a mod may reach a host.
type permit func(host string) bool

// check applies the rules to the first URL or a redirect's, and puts its host in lower case.
func (allowed permit) check(u *url.URL) error {
	host, ok := hostname.Canonical(u.Hostname())
	if !ok {
		return failure(api.ErrorBadURL)
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return failure(api.ErrorBadURL)
	}
	u.Host = strings.ToLower(u.Host)
	switch address, _ := netip.ParseAddr(host); {
	case u.User != nil, u.Scheme != "https" && u.Scheme != "http", strings.Contains(u.RawQuery, " "), len(u.String()) > maxURL:
		return failure(api.ErrorBadURL)
	case !allowed(host):
		return failure(api.ErrorDenied)
	case hostname.Loopback(host):
		return nil
	case u.Scheme != "https":
		return failure(api.ErrorInsecure)
	case address.IsValid() && !public(address):
		return failure(api.ErrorPrivateAddress)
	}
	return nil
}

// newRequest checks all that a mod chose.
func (c *Config) newRequest(r api.Request, allowed permit) (*http.Request, error) {
	if len(r.URL) > maxURL {
		return nil, failure(api.ErrorBadURL)
	}
	request, err := http.NewRequest(strings.ToUpper(r.Method.String()), r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return nil, failure(api.ErrorBadURL)
	}
	if err := allowed.check(request.URL); err != nil {
		return nil, err
	}
	if len(r.Body) > c.RequestBytes || len(r.Headers) > maxHeaders || headerBytes(r.Headers) > maxHeaderBytes {
		return nil, failure(api.ErrorTooLarge)
	}
	for _, h := range r.Headers {
		if !headerName.MatchString(h.Name) || !headerValue.MatchString(h.Value) || reserved(strings.ToLower(h.Name)) {
			return nil, failure(api.ErrorBadHeader)
		}
		request.Header.Add(h.Name, h.Value)
	}
	request.Host = request.URL.Host
	return request, nil
}

func headerBytes(headers []api.Header) (n int) {
	for _, h := range headers {
		n += len(h.Name) + len(h.Value)
	}
	return n
}

var (
	// Some servers read an underscore as a hyphen, which would get round reserved.
	headerName  = regexp.MustCompile(`^[a-zA-Z0-9-]+$`)
	headerValue = regexp.MustCompile(`^[\t -~]*$`)
)

// reserved reports whether a header steers the connection, or says who is asking.
func reserved(name string) bool {
	switch name {
	case "host", "connection", "keep-alive", "upgrade", "http2-settings", "te", "trailer", "transfer-encoding",
		"content-length", "expect", "accept-encoding",
		"cookie", "cookie2", "user-agent", "origin", "referer", "via", "forwarded", "x-real-ip":
		return true
	}
	return slices.ContainsFunc([]string{"proxy", "sec-", "x-forwarded-"}, func(p string) bool { return strings.HasPrefix(name, p) })
}

const maxRedirects = 5

// harmless are the headers that follow a redirect to another server. Any other
// might be a credential, such as X-Api-Key.
var harmless = []string{"User-Agent", "Accept", "Accept-Language", "Content-Type", "Range"}

// checkRedirect is for [http.Client.CheckRedirect].
func (allowed permit) checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return failure(api.ErrorTooManyRedirects)
	}
	if err := allowed.check(next.URL); err != nil {
		return err
	}
	if next.URL.Scheme != "https" && via[len(via)-1].URL.Scheme == "https" {
		return failure(api.ErrorInsecure)
	}
	next.Header.Del("Referer")
	elsewhere := func(r *http.Request) bool { return r.URL.Scheme != next.URL.Scheme || r.URL.Host != next.URL.Host }
	if slices.ContainsFunc(via, elsewhere) {
		for name := range next.Header {
			if !slices.Contains(harmless, name) {
				delete(next.Header, name)
			}
		}
	}
	return nil
}
