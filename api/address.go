package api

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

var (
	errNotHTTPS  = &LinkError{Problem: "not requested: the link is not HTTPS"}
	errNotPublic = &LinkError{Problem: "not requested: the link leads to a private address"}
)

// reserved are the ranges, besides those that netip knows, which are not on the public internet.
var reserved = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"), // carriers and clouds
	netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"),
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("::/96"),
	netip.MustParsePrefix("64:ff9b:1::/48"),
	netip.MustParsePrefix("2002::/16"), // tunnels to any IPv4 address
	netip.MustParsePrefix("fec0::/10"),
}

// nat64 ends in an IPv4 address. It is how a network with only IPv6 reaches one.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// localName matches a host that public DNS cannot have: one word, a local domain, or a number in disguise.
var localName = regexp.MustCompile(`^[^.]*$|\.(localhost|local|localdomain|internal|lan|arpa|svc|\d+|0x[0-9a-f]*)$`)

// addressRule says where a link may lead: over HTTPS, to a public address.
type addressRule struct {
	loopback bool // is allowed too, also over HTTP, because the API itself is there
}

func (rule addressRule) checkAddress(address netip.Addr) error {
	address = address.WithZone("").Unmap()
	if nat64.Contains(address) {
		bytes := address.As16()
		address = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	isReserved := slices.ContainsFunc(reserved, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
	isPublic := address.IsGlobalUnicast() && !address.IsPrivate() && !isReserved
	if isPublic || rule.loopback && address.IsLoopback() {
		return nil
	}
	return errNotPublic
}

// checkLink judges what a link shows. A name is judged again once it is resolved.
func (rule addressRule) checkLink(link *url.URL) error {
	host := hostOf(link)
	switch address, err := netip.ParseAddr(host); {
	case rule.loopback && isLoopback(link) && (link.Scheme == "http" || link.Scheme == "https"):
		return nil
	case link.Scheme != "https":
		return errNotHTTPS
	case err == nil:
		return rule.checkAddress(address)
	case localName.MatchString(host):
		return errNotPublic
	}
	return nil
}

// guard makes a transport for one origin judge each address that it is about to reach.
func (rule addressRule) guard(transport *http.Transport, origin *url.URL) {
	proxy, err := transport.Proxy(&http.Request{URL: origin})
	if proxy == nil && err == nil {
		dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
			target, _ := netip.ParseAddrPort(address) // the zero address is refused
			return final(rule.checkAddress(target.Addr()))
		}}
		transport.DialContext = dialer.DialContext
		return
	}
	// The connection goes to the user's proxy, which may well be private.
	transport.Proxy = func(r *http.Request) (*url.URL, error) {
		if err != nil {
			return nil, err
		}
		return proxy, final(rule.checkName(r.Context(), net.DefaultResolver.LookupNetIP, hostOf(r.URL)))
	}
}

// checkName judges a host that a proxy will resolve. Many networks leave public
// names to their proxy, so one that does not resolve here is let through.
func (rule addressRule) checkName(ctx context.Context, resolve func(ctx context.Context, network, host string) ([]netip.Addr, error), host string) error {
	addresses, _ := resolve(ctx, "ip", host)
	for _, address := range addresses {
		if err := rule.checkAddress(address); err != nil {
			return err
		}
	}
	return nil
}

func hostOf(link *url.URL) string { return strings.TrimSuffix(strings.ToLower(link.Hostname()), ".") }

func isLoopback(link *url.URL) bool {
	address, _ := netip.ParseAddr(hostOf(link))
	return hostOf(link) == "localhost" || address.IsLoopback()
}

// originOf spells a link's scheme, host and port in one way.
func originOf(link *url.URL) string {
	port := link.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[link.Scheme]
	}
	return link.Scheme + "://" + net.JoinHostPort(strings.ToLower(link.Hostname()), port)
}
