package record

import (
	"slices"
	"testing"
)

func TestTheFilesOfANewStreamAreFound(t *testing.T) {
	declared := Streams
	t.Cleanup(func() { Streams = declared })
	Streams = append(slices.Clone(declared), Stream{Name: "numbers", Route: Route{Path: "/numbers"}})

	reader, err := NewReader(nil, []string{"numbers.greeting"})
	if err != nil {
		t.Fatal(err)
	}
	links, others := reader.Links("numbers", []byte(`{"audioUrl":"https://a.test/1","greeting":"https://a.test/2","portal":"https://a.test/3"}`))
	if len(links) != 2 || links[0].Field != "audioUrl" || links[1].Field != "greeting" || !slices.Equal(others, []string{"numbers.portal"}) {
		t.Errorf("got the links %+v and the other fields %q", links, others)
	}
}

// A snapshot judges each stream by those before it.
func TestStreamsComeAfterThoseThatTheyAreReadFrom(t *testing.T) {
	names := StreamNames()
	for i, stream := range Streams {
		if stream.Needs != "" && !slices.Contains(names[:i], stream.Needs) {
			t.Errorf("%s must come after %s", stream.Name, stream.Needs)
		}
		if stream.Kind == LinkedFiles && i != len(Streams)-1 {
			t.Errorf("%s must come last", stream.Name)
		}
	}
}
