// Package http gives mods pfx:mods/http: HTTPS to the hosts that each has
// declared and been granted, as in "net.http:api.example.com".
//
//	host.Use(sandbox.New(sandbox.Config{Grants: grants}))
//	host.Use(http.New(http.Config{}))
//
// Requests run on goroutines of their own, and end with the instance that sent
// them. An answer is visible from the mod's next tick, so the game must call Tick.
// Downloads need package files too.
//
// No error stops a mod, and errors have no text: see [Config.OnError]. A recording has every
// answer, and any credentials that the mod sent. Restoring a snapshot neither takes back a
// request nor brings back an answer that was taken. In a browser there are no sockets, so every
// request gives the error network.
//
// # Hosts
//
// A permission covers one host, on any port, and none of its subdomains. net.http:* covers every
// public host. localhost, 127.0.0.1 and [::1] must each be named, and only they may be reached
// with http: as well as https:. Revoking a permission ends the requests that need it with
// denied, at their next redirect or the next part of their body.
//
// A host is in ASCII, so use its xn-- form, with no user's name before it and no dot after it.
// Spellings such as 2130706433 and 127.1 are bad-url. A mod whose manifest has such a host, or
// one with a port, is refused.
//
// # Addresses
//
// A name is looked up once for each connection, and the addresses that were checked are the ones
// dialled. If any is not public, the error is private-address. An address in the URL gets the
// same check. These are not public:
//
//   - loopback, private, link-local, multicast, unspecified, carrier-grade NAT and reserved
//     addresses, and those for documents and benchmarks;
//   - IPv6 outside 2000::/3, 6to4, Teredo, and NAT64 in 64:ff9b:1::/48.
//
// An IPv4-mapped address, or NAT64 in 64:ff9b::/96, is judged by the IPv4 address inside it.
// pfx cannot tell that a public address leads inside a network, as with a site's own NAT64 prefix
// or IPv6 range. A server there can refuse more in [Config.Dial].
//
// HTTPS_PROXY and the like are ignored, since a proxy looks names up out of sight. A game that
// needs one can tunnel to the checked address in Dial. For a test, Dial, [Config.Resolve] and
// [Config.RootCAs] replace the network, with every rule still in force.
//
// Each request has a connection of its own, over HTTP/1.1. IPv4 and IPv6 are raced: the family of
// the first address has a start of 300 ms, and within a family each address but the last gets 3 s.
//
// # Headers and redirects
//
// The User-Agent is "pfx (mod <id>)". No cookie is kept or sent, and Set-Cookie does not reach
// the mod. A header's name has letters, digits and hyphens, and its value printable ASCII.
// These are bad-header:
//
//   - Host, Connection, Keep-Alive, Upgrade, HTTP2-Settings, TE, Trailer, Transfer-Encoding,
//     Content-Length, Expect and Accept-Encoding;
//   - Cookie, Cookie2, User-Agent, Origin, Referer, Via, Forwarded and X-Real-IP;
//   - any that starts with Proxy, Sec- or X-Forwarded-.
//
// Up to five redirects are followed. Each is checked like the first URL, against the grants as
// they are by then, and none may go from https: to http:. Once the scheme, host or port has
// changed, the mod's headers are dropped, except Accept, Accept-Language, Content-Type and Range.
// A 307 or 308 sends the body again.
//
// # Downloads
//
// A download also needs the permission files, and gives denied if the mod has no data/. Its path
// must pass the folder rule of package files before anything is sent, and its bytes count against
// the quota as they arrive. One that fails or is cancelled leaves the old file, as does one whose
// mod has lost files by then.
//
// # Limits and fuel
//
// Beside the limits in [Config], a URL may have 8 KiB, a request 64 headers of 16 KiB in all, and
// a response 64 KiB of headers. A request past [Config.InFlight] or [Config.PerMinute] gives busy.
// When a mod has no room for another, answers that have waited longer than [Config.Timeout] are
// thrown away. Dropping a pending request cancels it, which Go and C mods must do themselves.
//
// A request costs 50,000 fuel, and 30 for each byte of its URL and headers. A download also pays
// for listing data/, at its start and its end. Bodies cost the usual 1 a byte, so keep
// [Config.ResponseBytes] well under the budget of a call.
package http
