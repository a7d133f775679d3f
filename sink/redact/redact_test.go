package redact

import (
	"strings"
	"testing"
)

func TestApply(t *testing.T) {
	// RFC 4231, test case 2.
	const secret, hash = `"what do ya want for nothing?"`, `"5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"`
	rules := New([]string{"s.a", "s.in.a", "s.both"}, []string{"s.h", "s.in.h", "s.both"}, []byte("Jefe"))
	fill := strings.NewReplacer("SECRET", secret, "HASH", hash)
	for _, c := range []struct{ name, given, want string }{
		{"the only field", `{"a":1}`, `{}`},
		{"repeated and escaped keys", `{"a":1,"b":1.50,"a":2,"\u0061":3,"A":"\u00e9"}`, `{"b":1.50,"A":"\u00e9"}`},
		{"through arrays", `{"in":[{"a":1,"h":SECRET},[{"a":2}],3,null],"out":{"a":1}}`, `{"in":[{"h":HASH},[{}],3,null],"out":{"a":1}}`},
		{"a hashed array", `{"h":[SECRET,null,[]],"both":SECRET}`, `{"h":[HASH,null,[]]}`},
		{"an escaped value", `{"h":"what do ya want for nothing\u003f"}`, `{"h":HASH}`},
		{"keys with dots", `{"in.a":1,"in.h":SECRET,"a.b":2}`, `{"in.h":HASH,"a.b":2}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := string(rules.Stream("s").Redactor().Apply([]byte(fill.Replace(c.given)))); got != fill.Replace(c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestDiffer(t *testing.T) {
	rules := New([]string{"a.x", "a.y"}, []string{"b.x"}, []byte("key"))
	rekeyed := New([]string{"a.y", "a.x", "a.x"}, []string{"b.x"}, []byte("other"))
	if rules.Differ(rekeyed, "a") || !rules.Differ(rekeyed, "b") || !rules.Differ(Rules{}, "a") || rules.Differ(Rules{}, "c") {
		t.Error("rules differ for a stream exactly when its paths do, or the key of its hashes")
	}
}
