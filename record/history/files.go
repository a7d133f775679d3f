package history

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"odysync/record"
)

const mediaStream = "media"

// place is what a file is attached to.
type place struct {
	Stream string `json:"stream"`
	Record string `json:"record"`
	Item   string `json:"item"`
}

// addFile takes a line of the index of files.
func (r *reading) addFile(stored Stored) {
	var line struct {
		Place place `json:",embed"`
		File  File  `json:",embed"`
	}
	if json.Unmarshal(stored.JSON, &line) == nil {
		r.files[line.Place] = append(r.files[line.Place], line.File)
	}
}

// filesOf also lists the files that were never downloaded, so that a picture without one is no empty message.
func (h *History) filesOf(at place, json []byte) []File {
	if files := h.files[at]; files != nil {
		return files
	}
	stream := at.Stream
	if stream == record.Threads {
		stream = record.Messages // json is one message
	}
	var files []File
	links, _ := h.reader.Links(stream, json)
	for _, link := range links {
		files = append(files, File{Field: link.Field, Problem: "it has not been downloaded"})
	}
	return files
}

// MostFiles is the largest number of files that the index has for any one record or message of these streams.
func (h *History) MostFiles(streams ...string) (most int) {
	for at, files := range h.files {
		if slices.Contains(streams, at.Stream) {
			most = max(most, len(files))
		}
	}
	return most
}

// Kind is what a person would call the file: Voicemail, Recording, Picture, Audio, Video or File.
func (f File) Kind() string {
	field := strings.ToLower(f.Field)
	switch family, _, _ := strings.Cut(f.Type, "/"); {
	case family == "image":
		return "Picture"
	case strings.Contains(field, "voicemail"):
		return "Voicemail"
	case strings.Contains(field, "recording"):
		return "Recording"
	case family == "audio":
		return "Audio"
	case family == "video":
		return "Video"
	}
	return "File"
}
