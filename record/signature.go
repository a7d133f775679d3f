package record

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// What the usual stores and CDNs add to a link, by the words in a parameter's name.
var (
	signatureParameter = path(`.*(signature|token|hmac|secret).*|.*\b(sig|sign|signed|auth|jwt|hash|mac)\b.*|(api|access) key|verify|hdnts|s|t|st`)
	expiryParameter    = path(`.*expir.*|.*\b(exp|ttl)\b.*|valid (until|to|from)|until|issued( at)?|iat|timestamp|ts|e|ex|is|oe|se`)
	// signingDetail matches the rest of what a signature covers or is checked with.
	signingDetail = path(`x (amz|goog|oss|ms) .*|.*credential.*|.*\b(nonce|policy)\b.*|(key pair|aws access key|google access|key) id|key name|sp|spr|sr|sv|sk(oid|tid|t|e|s|v)`)
	// namingParameter matches what only says which file is meant.
	namingParameter = path(`((file|media|attachment|recording|message|call) )?(id|sid|name|index)|file|part|n|v|version|format|type|size|w|h|alt`)
)

var (
	opaqueValue = regexp.MustCompile(`^[\w+/=%-]{20,}$`)
	// signedSegment matches a signature in a path: a web token, or the forms of Cloudinary and Akamai.
	signedSegment = regexp.MustCompile(`^eyJ[\w.=-]{20,}$|^s--.+--$|(?i)(hmac|token|sig|signature)=.`)
)

// Unsigned is a link that is safe to show. Of its query it keeps only what
// plainly names the file, since a signature may go by any name.
func Unsigned(link string) string {
	return withParameters(link, func(name string) bool { return namingParameter.matches(wordsOf(name)) })
}

// StableLink is the same for every signature of one link. It is for comparing and never
// for showing: it keeps any parameter that is not taken to sign, as that may name the file.
func StableLink(link string) string {
	_, query, _ := strings.Cut(link, "?")
	unknown := sync.OnceValue(func() string { return unknownSignature(query) })
	return withParameters(link, func(name string) bool {
		words := wordsOf(name)
		known := signatureParameter.matches(words) || expiryParameter.matches(words) || signingDetail.matches(words)
		return !known && name != unknown()
	})
}

// unknownSignature names the last opaque parameter of a query that expires and has no
// signature by a usual name. Something must sign an expiry, or anyone could change it.
func unknownSignature(query string) (signature string) {
	var expires bool
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		switch words := wordsOf(name); {
		case signatureParameter.matches(words):
			return ""
		case expiryParameter.matches(words):
			expires = true
		case opaqueValue.MatchString(value) && !namingParameter.matches(words):
			signature = name
		}
	}
	if !expires {
		return ""
	}
	return signature
}

// withParameters is a link with only some of its query, and with no password, fragment or signed part of its path.
func withParameters(link string, keep func(name string) bool) string {
	u, err := url.Parse(link)
	if err != nil {
		return ""
	}
	query := u.Query()
	for name := range query {
		if !keep(name) {
			delete(query, name)
		}
	}
	if segments := strings.Split(u.Path, "/"); slices.ContainsFunc(segments, signedSegment.MatchString) {
		u.Path, u.RawPath = strings.Join(slices.DeleteFunc(segments, signedSegment.MatchString), "/"), ""
	}
	u.User, u.RawQuery, u.ForceQuery, u.Fragment = nil, query.Encode(), false, ""
	return u.String()
}
