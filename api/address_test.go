package api

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"testing"
)

// These tests judge addresses and names, and connect to none.

func TestWhichAddressesALinkMayLeadTo(t *testing.T) {
	cases := []struct {
		name                 string
		addresses            []string
		allowed, besideLocal bool // with a remote API, and with one on loopback
	}{
		{"public", []string{"203.0.113.9", "2001:db8::1", "::ffff:203.0.113.9", "64:ff9b::203.0.113.9"}, true, true},
		{"loopback", []string{"127.0.0.1", "127.8.8.8", "::1", "::ffff:127.0.0.1"}, false, true},
		{"private", []string{"10.0.0.1", "172.16.0.1", "192.168.1.1", "fd00::1", "fec0::1"}, false, false},
		{"link-local", []string{"169.254.1.1", "fe80::1", "fe80::1%eth0"}, false, false},
		{"shared or reserved", []string{"100.64.0.1", "192.0.0.8", "198.18.0.1", "240.0.0.1"}, false, false},
		{"unspecified", []string{"0.0.0.0", "0.1.2.3", "::"}, false, false},
		{"for many", []string{"224.0.0.1", "255.255.255.255", "ff02::1"}, false, false},
		{"private inside IPv6", []string{"::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"}, false, false},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			for _, text := range c.addresses {
				address := netip.MustParseAddr(text)
				allowed, besideLocal := addressRule{}.checkAddress(address) == nil, addressRule{loopback: true}.checkAddress(address) == nil
				if allowed != c.allowed || besideLocal != c.besideLocal {
					t.Errorf("%s: allowed %t, and %t beside a local API", text, allowed, besideLocal)
				}
			}
		})
	}
}

func TestWhichLinksAreRequested(t *testing.T) {
	cases := []struct {
		name, link        string
		want, besideLocal error
	}{
		{"a public name", "https://files.example.com/a", nil, nil},
		{"plain HTTP", "http://files.example.com/a", errNotHTTPS, errNotHTTPS},
		{"another scheme", "file://localhost/a", errNotHTTPS, errNotHTTPS},
		{"loopback", "http://127.0.0.1:8080/a", errNotHTTPS, nil},
		{"localhost", "https://LOCALHOST./a", errNotPublic, nil},
		{"a private address", "https://[fd00::1]/a", errNotPublic, errNotPublic},
		{"one word", "https://intranet/a", errNotPublic, errNotPublic},
		{"a local domain", "https://files.corp.internal/a", errNotPublic, errNotPublic},
		{"an address as one number", "https://167772161/a", errNotPublic, errNotPublic},
		{"an address in short", "https://10.1/a", errNotPublic, errNotPublic},
		{"an address in hexadecimal", "https://0xa.0x1/a", errNotPublic, errNotPublic},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			link, _ := url.Parse(c.link)
			got, besideLocal := addressRule{}.checkLink(link), addressRule{loopback: true}.checkLink(link)
			if !errors.Is(got, c.want) || !errors.Is(besideLocal, c.besideLocal) {
				t.Errorf("got %v, and %v beside a local API", got, besideLocal)
			}
		})
	}
}

func TestANameBehindAProxy(t *testing.T) {
	cases := []struct {
		name      string
		addresses []netip.Addr
		want      error
	}{
		{"public", []netip.Addr{netip.MustParseAddr("203.0.113.9")}, nil},
		{"also private", []netip.Addr{netip.MustParseAddr("203.0.113.9"), netip.MustParseAddr("10.0.0.1")}, errNotPublic},
		{"known only to the proxy", nil, nil},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			resolve := func(context.Context, string, string) ([]netip.Addr, error) { return c.addresses, nil }
			if got := (addressRule{}).checkName(t.Context(), resolve, "files.example.com"); !errors.Is(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

// With a remote API, our own test server stands for a private host.
func TestEachConnectionIsJudged(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request got through") }))
	defer server.Close()
	own, _ := url.Parse(server.URL)
	cases := []struct {
		name  string
		proxy *url.URL
	}{{"directly", nil}, {"behind a proxy", own}}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			transport := &http.Transport{Proxy: http.ProxyURL(c.proxy)}
			addressRule{}.guard(transport, own)
			response, err := transport.RoundTrip(&http.Request{URL: own, Header: http.Header{}})
			if err == nil {
				_ = response.Body.Close()
			}
			if refusal, ok := errors.AsType[finalError](err); !ok || !errors.Is(refusal.error, errNotPublic) {
				t.Errorf("got %v", err)
			}
		})
	}
}
