package erasure_test

import (
	"slices"
	"testing"

	"odysync/record"
)

// A plan looks for a person stream by stream, so they would stay in a new one without a word.
func TestEveryStreamHasBeenConsidered(t *testing.T) {
	considered := []string{record.Contacts, record.Conversations, record.Calls, record.Messages, record.Threads, record.Media}
	for _, stream := range record.StreamNames() {
		if !slices.Contains(considered, stream) {
			t.Errorf("if %s can hold a person, erase them from it in plan.go; then add it to this list", stream)
		}
	}
}
