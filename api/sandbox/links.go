package sandbox

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// MediaOptions describes the files of a workspace with a Shape.
type MediaOptions struct {
	Links    LinkStyle
	Lifetime time.Duration // of a signed link; 30 minutes if zero
	Late     bool          // a call's recording and transcript are null until Server.NextDay

	Everywhere bool  // every contact, message and call has a file
	FileBytes  int64 // if not zero, each file is filler of this size, which costs little to make and no memory
	Decoys     bool  // texts, websites and custom fields hold a link to Decoy, as if a person had typed it
}

// LinkStyle is how records link to files.
type LinkStyle string

// The styles of links.
const (
	NoLinks       LinkStyle = ""
	SignedLinks   LinkStyle = "signed"   // to a second origin, and different on every read
	RedirectLinks LinkStyle = "redirect" // to Ody, which wants the key and redirects to a signed link
)

const (
	// Decoy names a file that is served like any other, but must never be asked for.
	Decoy = "decoy.jpg"
	// SignatureMark opens every link's signature, so that a test can look for a leak.
	SignatureMark = "51c9a7ed"

	// storedLink stands before a file's name in a stored record, until a reply gives it a real link.
	storedLink = "sandbox-file:"
	mediaPath  = "/v1/api/media/"
	filesPath  = "/files/"
)

var (
	storedLinks = regexp.MustCompile(storedLink + `[\w.]+`)
	servedLink  = regexp.MustCompile(`https?://[^/"]+(?:` + mediaPath + `|` + filesPath + `)([\w.]+)(?:\?[^"\s]*)?`)
)

// link is null for no file.
func link(name string) any {
	if name == "" {
		return nil
	}
	return storedLink + name
}

// SetFileOrigin makes links lead to another listener that serves this sandbox.
// Without it the second origin is the API's own listener under its other name:
// localhost for 127.0.0.1, and the reverse.
func (s *Server) SetFileOrigin(origin string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files.origin = origin
}

// ExpireLinks ends every signed link issued so far.
func (s *Server) ExpireLinks() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files.epoch++
}

// origins returns Ody's origin as the caller named it, and that of the files.
func (s *Server) origins(r *http.Request) (ody, files string) {
	scheme := either(r.TLS != nil || r.URL.Scheme == "https", "https://", "http://")
	address := cmp.Or(r.Host, r.URL.Host)
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = address
	}
	twin := cmp.Or(map[string]string{"127.0.0.1": "localhost", "localhost": "127.0.0.1"}[host], host)
	return scheme + address, cmp.Or(s.files.origin, scheme+strings.Replace(address, host, twin, 1))
}

// issueLinks gives each file in a reply its link.
func (s *Server) issueLinks(x *exchange) {
	if s.opts.Shape == Bulk { // which has none, and must stay cheap
		return
	}
	ody, files := s.origins(x.request)
	x.body = storedLinks.ReplaceAllFunc(x.body, func(stored []byte) []byte {
		switch name := string(stored[len(storedLink):]); {
		case name == Decoy:
			return []byte(files + filesPath + name)
		case s.opts.Media.Links == RedirectLinks:
			return []byte(ody + mediaPath + name)
		default:
			return []byte(files + s.signedPath(name, x.now))
		}
	})
}

func (s *Server) redirectToFile(x *exchange) {
	_, files := s.origins(x.request)
	x.header.Set("Location", files+s.signedPath(x.request.PathValue("name"), x.now))
	x.status = http.StatusTemporaryRedirect
}

// signedPath names its parameters as CloudFront, Cloud Storage or S3 does, by the Shape.
func (s *Server) signedPath(name string, now time.Time) string {
	lifetime := cmp.Or(s.opts.Media.Lifetime, 30*time.Minute)
	expires := now.Add(lifetime).Unix()
	query := fmt.Sprintf("Expires=%d&Key-Pair-Id=SANDBOX&Signature=", expires)
	if prefix := map[Shape]string{Nested: "X-Goog-", Snake: "X-Amz-"}[s.opts.Shape]; prefix != "" {
		query = fmt.Sprintf("%[1]sCredential=sandbox%%2F%.8[2]s&%[1]sDate=%[2]s&%[1]sExpires=%[3]d&%[1]sSignedHeaders=host&%[1]sSignature=",
			prefix, now.UTC().Format("20060102T150405Z"), lifetime/time.Second)
	}
	s.files.issued++
	unsealed := fmt.Sprintf("%s%s?%s%s%010x%08x", filesPath, name, query, SignatureMark, expires, s.files.issued)
	return unsealed + s.sealLink(unsealed)
}

const sealDigits = 32

func (s *Server) sealLink(unsealed string) string {
	seal := hmac.New(sha256.New, fmt.Append(nil, s.opts.Seed, s.files.epoch))
	seal.Write([]byte(unsealed))
	return fmt.Sprintf("%x", seal.Sum(nil)[:sealDigits/2])
}

// linkHolds reports whether a path and query are just as signedPath gave them, and still fresh.
func (s *Server) linkHolds(signed string, now time.Time) bool {
	_, signature, _ := strings.Cut(signed, "Signature="+SignatureMark)
	var expires int64
	if len(signature) > sealDigits {
		expires, _ = strconv.ParseInt(signature[:10], 16, 64) // zero, which has passed, if it was altered
	}
	sealAt := len(signed) - sealDigits
	return now.Before(time.Unix(expires, 0)) && signed[sealAt:] == s.sealLink(signed[:sealAt])
}
