package secret_test

import (
	"testing"

	"odysync/internal/secret"
)

func TestScrub(t *testing.T) {
	cases := []struct{ name, text, want string }{
		{"a credential", "refused ody_live_abc", "refused [hidden]"},
		{"a credential too short to hide", "12 contacts", "12 contacts"},
		{"a password in a URL", "postgres://ann:p@ss@db/ody?sslmode=require", "postgres://ann:[hidden]@db/ody?sslmode=require"},
		{"a link's query", "get https://files.example/a.jpg?sig=abc&expires=1 failed", "get https://files.example/a.jpg?[hidden] failed"},
		{"an address in a link's query", "http://files.example:8080/a?by=ann@example.com&sig=abc", "http://files.example:8080/a?[hidden]"},
		{"a link in JSON", `{"msg":"get \"https://files.example/a?x=1\u0026sig=abc\""}`, `{"msg":"get \"https://files.example/a?[hidden]\""}`},
		{"a question after a link", "is it https://files.example? no", "is it https://files.example? no"},
		{"control characters", "a\nb\x1b[2J", "a b [2J"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if got := secret.Scrub(c.text, "", "12", "ody_live", "ody_live_abc"); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestHide(t *testing.T) {
	cases := []struct {
		name, text string
		values     []string
		want       string
	}{
		{"other spacing", "no match for 222-333 44455.", []string{"22233344455"}, "no match for [hidden]."},
		{"other case and accents", "ADÉBÁYỌ̀ is unknown", []string{"adebayo"}, "[hidden] is unknown"},
		{"a short value as a word alone", "Ann cannot", []string{"ann"}, "[hidden] cannot"},
		{"a long value inside a word", "id22233344455x", []string{"22233344455"}, "id[hidden]x"},
		{"a value that holds another", "u-ann-8841", []string{"ann", "u-ann-8841"}, "[hidden]"},
		{"a password's punctuation", `bad password "!!s3cret??"`, []string{"!!s3cret??"}, `bad password "[hidden]"`},
		{"lines and links", "see\n  https://files.example/a?sig=abc", []string{""}, "see https://files.example/a?[hidden]"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if got := secret.Hide(c.text, c.values...); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestContains(t *testing.T) {
	if !secret.Contains("ref 222 333 444 55", "other", "22233344455") {
		t.Error("a spaced number was not found")
	}
	if secret.Contains("see\n https://files.example/a?b", "", "22233344455") {
		t.Error("found a value that is not there")
	}
}

func TestHideJSON(t *testing.T) {
	if got, want := secret.HideJSON("cannot parse {\"name\":\n\"\\u0041nn\"}"), "cannot parse [hidden]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
