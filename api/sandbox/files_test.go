package sandbox_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"image"
	"io"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"odysync/api/sandbox"
)

// download asks for a link, with the key if it leads to Ody.
func (c caller) download(link string) (reply, error) {
	if route, atOdy := strings.CutPrefix(link, c.origin+"/v1"); atOdy {
		return c.try("/v1"+route, "")
	}
	c.origin = ""
	return c.try(link, "", "Authorization", "")
}

func TestEachStyleOfLinkLeadsToASecondOrigin(t *testing.T) {
	for _, style := range []sandbox.LinkStyle{sandbox.SignedLinks, sandbox.RedirectLinks} {
		t.Run(string(style), func(t *testing.T) {
			opts := sandbox.Options{Shape: sandbox.Flat, Contacts: 1, Media: sandbox.MediaOptions{Links: style, Everywhere: true, FileBytes: 200_000}}
			for _, c := range []caller{inMemory(t, opts), overHTTP(t, opts)} {
				link, name := c.get("contacts").field("contacts.0.avatarUrl"), c.Files()[0].Name
				equal(t, "at Ody", strings.HasPrefix(link, c.origin), style == sandbox.RedirectLinks)
				got, err := c.download(link)
				equal(t, "error", err, nil)
				equal(t, "size", len(got.body), 200_000)
				equal(t, "checksum", fmt.Sprintf("%x", sha256.Sum256([]byte(got.body))), c.SHA256(name))
				equal(t, "seen", c.FileRequests(), []sandbox.FileRequest{{Name: name}})
			}
		})
	}
}

func TestASignedLinkHoldsOnlyFreshAndWhole(t *testing.T) {
	opts := sandbox.Options{Contacts: 2, Media: sandbox.MediaOptions{Links: sandbox.SignedLinks, Lifetime: time.Minute}}
	inEachShape(t, opts, func(t *testing.T, c caller, _ sandbox.Shape) {
		fresh := func() string { return c.get("contacts").field("contacts.1.[avatarUrl,pictureUrl,photo_url].0") }
		status := func(link string) int {
			got, err := c.download(link)
			equal(t, "error", err, nil)
			return got.status
		}
		link := fresh()
		unsigned, _, _ := strings.Cut(link, "?")
		equal(t, "the same link twice", fresh() == link, false)
		equal(t, "whole, unsigned, altered", []int{status(link), status(unsigned), status(strings.Replace(link, "Expires=", "Expires=1", 1))}, []int{200, 403, 403})
		time.Sleep(time.Minute)
		equal(t, "old and new", []int{status(link), status(fresh())}, []int{403, 200})
		link = fresh()
		c.ExpireLinks()
		equal(t, "ended early", status(link), 403)
	})
}

func TestABrokenFileFailsUntilMended(t *testing.T) {
	for _, tc := range []struct {
		fault sandbox.Fault
		want  string
	}{
		{sandbox.NotFound, "404 not json"},
		{sandbox.Forbidden, "403 not json"},
		{sandbox.HalfBody, "200 broke off"},
		{sandbox.HTMLPage, "200 html"},
		{sandbox.Unavailable, "503 html"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			c := overHTTP(t, sandbox.Options{Shape: sandbox.Flat, Calls: 1, Media: sandbox.MediaOptions{Links: sandbox.SignedLinks}})
			link, name := c.get("calls").field("calls.0.voicemail.url"), c.Files()[0].Name
			c.BreakFile(name, tc.fault)
			equal(t, "twice", []string{symptom(c.download(link)), symptom(c.download(link))}, []string{tc.want, tc.want})
			c.MendFile(name)
			equal(t, "mended", symptom(c.download(link)), "200 not json")
		})
	}
}

func TestGeneratedFilesAreWhatTheirNamesSay(t *testing.T) {
	server := sandbox.New(sandbox.Options{Shape: sandbox.Flat, Contacts: 2, Conversations: 1, Calls: 2, Media: sandbox.MediaOptions{Links: sandbox.SignedLinks}})
	types := map[string]string{}
	for _, file := range server.Files() {
		content, err := io.ReadAll(server.Open(file.Name))
		kind := http.DetectContentType(content)
		if strings.HasPrefix(kind, "image/") {
			_, _, err = image.Decode(bytes.NewReader(content))
		}
		equal(t, "error in "+file.Name, err, nil)
		types[path.Ext(file.Name)] = kind
	}
	equal(t, "types", types, map[string]string{".jpg": "image/jpeg", ".png": "image/png", ".wav": "audio/wave", ".txt": "text/plain; charset=utf-8"})
}
