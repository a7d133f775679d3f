package record

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MediaFolder is where a file destination keeps the files, and how each File.Path begins.
const MediaFolder = "media"

// File is a record of the stream media: one link in another record, and what became of it.
type File struct {
	ID     string `json:"id"`
	Stream string `json:"stream"`
	Record string `json:"record"`
	Item   string `json:"item"`
	Field  string `json:"field"`
	URL    string `json:"url"` // without its signature
	// These four are empty until the file has been saved.
	Type   string `json:"type"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
	Path   string `json:"path"`
	// Problem says why the file is not there.
	Problem string `json:"problem"`
}

// FullFile has a value of the right type in every field.
var FullFile = File{"a", "a", "a", "a", "a", "a", "a", 1, "a", "a", "a"}

// ParseFile reads a record of the stream media.
func ParseFile(data []byte) (File, error) {
	var f File
	if err := json.Unmarshal(data, &f); err != nil {
		return File{}, fmt.Errorf("read the index of files: %w", err)
	}
	return f, nil
}

// Name is the file's name within any folder of files, or empty if it was never saved.
func (f File) Name() string { return strings.TrimPrefix(f.Path, MediaFolder+"/") }

// JSON has every field, with null for those that are empty.
func (f File) JSON() []byte {
	bytes := "null"
	if f.Bytes > 0 {
		bytes = fmt.Sprint(f.Bytes)
	}
	return fmt.Appendf(nil, `{"id":%s,"stream":%s,"record":%s,"item":%s,"field":%s,"url":%s,"type":%s,"bytes":%s,"sha256":%s,"path":%s,"problem":%s}`,
		textOrNull(f.ID), textOrNull(f.Stream), textOrNull(f.Record), textOrNull(f.Item), textOrNull(f.Field), textOrNull(f.URL),
		textOrNull(f.Type), bytes, textOrNull(f.SHA256), textOrNull(f.Path), textOrNull(f.Problem))
}

func textOrNull(text string) jsontext.Value {
	if text == "" {
		return jsontext.Value("null")
	}
	return appendQuoted(nil, text)
}
