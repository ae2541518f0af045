package http

import (
	"context"
	"crypto/tls"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/bounded"
	"github.com/pfx-mod/pfx/runtime/internal/folder"
	api "github.com/pfx-mod/pfx/runtime/mods/http"
)

const maxResponseHeaderBytes = 64 << 10

// fetch makes a request and reads all of its answer. If there is a draft, a
// successful answer's body goes there. ctx must end once fetch has returned.
func (c *Config) fetch(ctx context.Context, request *http.Request, allowed permit, draft *folder.Draft) (api.Response, error) {
	// Each request has connections of its own, so none skips the check of its
	// address or outlives its mod. There is no jar, and no proxy, which would look
	// names up out of sight.
	client := http.Client{
		CheckRedirect: allowed.checkRedirect,
		Transport: &http.Transport{
			DialContext:            func(_ context.Context, _, to string) (net.Conn, error) { return c.connect(ctx, to) },
			TLSClientConfig:        &tls.Config{RootCAs: c.RootCAs},
			DisableKeepAlives:      true,
			MaxResponseHeaderBytes: maxResponseHeaderBytes,
		},
	}
	response, err := client.Do(request.WithContext(ctx))
	if err != nil {
		return api.Response{}, err
	}
	defer response.Body.Close()

	answer := api.Response{Status: uint16(response.StatusCode), URL: response.Request.URL.String(), Headers: headers(response.Header)}
	body := permittedBody{response, allowed}
	if draft != nil && succeeded(answer) {
		err = save(draft, body)
	} else {
		answer.Body, err = readAll(body, c.ResponseBytes)
	}
	return answer, err
}

// A permittedBody ends with an error once the permission for it is revoked.
type permittedBody struct {
	response *http.Response
	allowed  permit
}

func (b permittedBody) Read(p []byte) (int, error) {
	if err := b.allowed.check(b.response.Request.URL); err != nil {
		return 0, err
	}
	return b.response.Body.Read(p)
}

func succeeded(r api.Response) bool { return r.Status/100 == 2 }

// readAll counts the bytes after decompression, which the Transport has done.
func readAll(body io.Reader, limit int) ([]byte, error) {
	data, err := bounded.Read(body, int64(limit))
	if len(data) > limit {
		return nil, failure(api.ErrorTooLarge)
	}
	return data, err
}

func save(draft *folder.Draft, body io.Reader) error {
	if _, err := io.Copy(draft, body); err != nil {
		return err
	}
	return draft.Flush()
}

func headers(from http.Header) (list []api.Header) {
	for _, name := range slices.Sorted(maps.Keys(from)) {
		if strings.HasPrefix(name, "Set-Cookie") {
			continue
		}
		for _, value := range from[name] {
			list = append(list, api.Header{Name: strings.ToLower(name), Value: value})
		}
	}
	return list
}
