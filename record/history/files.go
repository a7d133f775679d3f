package history

import (
	"slices"
	"strings"

	"odysync/record"
)

// place is what a file is attached to.
type place struct{ stream, record, item string }

// addFile takes a row of the index of files.
func (r *reading) addFile(stored Stored) {
	if file, err := record.ParseFile(stored.JSON); err == nil {
		at := place{file.Stream, file.Record, file.Item}
		r.files[at] = append(r.files[at], File{file.Field, file.Type, file.Bytes, file.Path, file.Problem})
	}
}

// filesOf also lists the files that were never downloaded, so that a picture without one is no empty message.
func (h *History) filesOf(at place, json []byte) []File {
	if files := h.files[at]; files != nil {
		return files
	}
	stream := at.stream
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
		if slices.Contains(streams, at.stream) {
			most = max(most, len(files))
		}
	}
	return most
}

// Kind is what a person would call the file: Voicemail, Recording, Transcript, Picture, Audio, Video or File.
func (f File) Kind() string {
	field := strings.ToLower(f.Field)
	switch family, _, _ := strings.Cut(f.Type, "/"); {
	case family == "image":
		return "Picture"
	case strings.Contains(field, "transcript"):
		return "Transcript"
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
