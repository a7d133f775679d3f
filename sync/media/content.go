package media

import (
	"bytes"
	"context"
	"io"
	"mime"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"odysync/api"
)

// headSize is how much of a file it takes to tell what it is.
const headSize = 3072

// inertTypes are those, besides sound, video and pictures, that keep their own
// extension. Every other file ends in .bin, so that nothing runs it.
var inertTypes = []string{
	"application/pdf", "application/ogg", "application/zip", "application/json",
	"application/vnd.openxmlformats-officedocument.wordprocessingml.document",
	"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
	"text/plain", "text/vtt", "text/vcard", "text/calendar",
}

// vagueTypes are what bytes with no clear sign are taken for.
var vagueTypes = []string{"application/octet-stream", "text/plain", "text/csv", "text/tab-separated-values"}

// pageTypes are what a server sends in place of a file. Each is a real file only if the link ends like one.
var pageTypes = map[string]struct {
	problem    string
	extensions []string
}{
	"text/html":             {"a web page came in its place, such as one to sign in", []string{".html", ".htm"}},
	"application/xhtml+xml": {"a web page came in its place, such as one to sign in", []string{".xhtml"}},
	"text/xml":              {"an XML reply came in its place", []string{".xml", ".smil"}},
	"application/json":      {"a JSON reply came in its place", []string{".json"}},
}

// content is a download that has proved to be a file.
type content struct {
	io.Reader
	mediaType, extension string
}

// inspect tells what a download is by its first bytes. The server's word counts only where they tell nothing.
func inspect(download api.Download, link string) (content, error) {
	head, err := io.ReadAll(io.LimitReader(download.Body, headSize))
	if err != nil {
		return content{}, err
	}
	if len(head) == 0 {
		return content{}, &api.LinkError{Problem: "its host sent an empty file"}
	}
	kind := mimetype.Detect(head)
	if slices.ContainsFunc(vagueTypes, kind.Is) {
		if declared := mimetype.Lookup(withoutParameters(download.ContentType)); declared != nil && declared.Parent() != nil {
			kind = declared
		}
	}
	mediaType := withoutParameters(kind.String())
	if page, isPage := pageTypes[mediaType]; isPage && !slices.Contains(page.extensions, extensionOf(link)) {
		return content{}, &api.LinkError{Problem: page.problem, MayHaveExpired: true}
	}
	extension := ".bin"
	if isInert(mediaType) && kind.Extension() != "" {
		extension = kind.Extension()
	}
	return content{io.MultiReader(bytes.NewReader(head), download.Body), mediaType, extension}, nil
}

func isInert(mediaType string) bool {
	family, format, _ := strings.Cut(mediaType, "/")
	isMedia := family == "image" || family == "audio" || family == "video"
	return isMedia && !strings.Contains(format, "xml") || slices.Contains(inertTypes, mediaType)
}

func withoutParameters(contentType string) string {
	mediaType, _, _ := mime.ParseMediaType(contentType) // junk leaves it empty
	return mediaType
}

func extensionOf(link string) string {
	parsed, err := url.Parse(link)
	if err != nil {
		return ""
	}
	return strings.ToLower(path.Ext(parsed.Path))
}

// Try asks for a link as a fetch would, reads only the start of the file, and returns its type.
func Try(ctx context.Context, downloader *api.Downloader, link string) (mediaType string, err error) {
	err = downloader.Get(ctx, link, func(download api.Download) error {
		content, err := inspect(download, link)
		mediaType = content.mediaType
		return err
	})
	return mediaType, err
}
