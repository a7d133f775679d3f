package suggest

import "testing"

func TestRemedy(t *testing.T) {
	choices := []string{"csv", "jsonl", "contacts", "conversations"}
	for _, test := range []struct{ name, typed, want string }{
		{"a missing letter", "contcts", "did you mean contacts?"},
		{"swapped letters in a short word", "cvs", "did you mean csv?"},
		{"capitals", "JSON", "did you mean jsonl?"},
		{"the start of a word", "conv", "did you mean conversations?"},
		{"another word", "parquet", "choose from csv, jsonl, contacts, conversations"},
		{"nothing", "", "choose from csv, jsonl, contacts, conversations"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := Remedy(test.typed, choices); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
