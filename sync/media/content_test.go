package media

import (
	"io"
	"strings"
	"testing"

	"odysync/api"
)

func TestWhatADownloadIs(t *testing.T) {
	const page, noise = "<!DOCTYPE html><html><script>sign in</script></html>", "\x01\x02\x00\x03"
	cases := []struct{ name, link, declared, body, want string }{
		{"by its bytes", "a.exe", "text/html", "\x89PNG\r\n\x1a\n" + strings.Repeat(noise, 2000), "image/png .png"},
		{"a voicemail from a phone", "a", "application/octet-stream", "#!AMR\n" + noise, "audio/amr .amr"},
		{"by the server's word where the bytes tell nothing", "a", "audio/mpeg; x=y", noise, "audio/mpeg .mp3"},
		{"a transcript with commas", "a", "text/plain", "Hello, Ann\nHello, Bo\n", "text/plain .txt"},
		{"unknown", "a.jpg", "junk", noise, "application/octet-stream .bin"},
		{"a picture that can hold a script", "a.svg", "image/png", `<svg xmlns="http://www.w3.org/2000/svg"></svg>`, "image/svg+xml .bin"},
		{"a script", "a.js", "text/javascript", "alert(1)", "text/javascript .bin"},
		{"an attached page", "a.HTML?sig=1", "text/html", page, "text/html .bin"},
		{"an attached JSON file", "a.json", "", `{"text":"hello"}`, "application/json .json"},
		{"a page in a picture's place", "a.jpg", "image/jpeg", page, "a web page came in its place, such as one to sign in"},
		{"a page with no markup", "a.jpg", "text/html", "Please sign in", "a web page came in its place, such as one to sign in"},
		{"an error in JSON", "a", "application/json", `{"error":"expired"}`, "a JSON reply came in its place"},
		{"an error in XML", "a", "application/xml", "<Error>expired</Error>", "an XML reply came in its place"},
		{"nothing", "a.jpg", "image/jpeg", "", "its host sent an empty file"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			content, err := inspect(api.Download{Body: strings.NewReader(c.body), ContentType: c.declared}, "https://files.example/"+c.link)
			got := content.mediaType + " " + content.extension
			if err != nil {
				got = err.Error()
			} else if body, _ := io.ReadAll(content); string(body) != c.body {
				t.Error("the bytes have changed")
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
