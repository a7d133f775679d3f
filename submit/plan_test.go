package submit

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"odysync/api"
	"odysync/api/ody"
	"odysync/api/toden"
	"odysync/checkpoint"
	"odysync/submit/rows"
)

// Ledgers hold these values: with others, a resumed list would be billed again or be all conflicts.
func TestACheckKeepsItsIdentityFromReleaseToRelease(t *testing.T) {
	c, err := Checks(toden.New(api.Config{}), "").prepare(rows.Row{
		Header:   &rows.Header{},
		Cells:    map[string]string{"country": "NG", "idType": "bvn", "idNumber": "02233445566", "externalUserId": "ada", "firstName": "Ada"},
		Metadata: map[string]string{"crmId": "7"},
	}, "may")
	if got, want := fmt.Sprintf("%s %x %x", c.Key, c.Subject, c.Content), "odysync-b12e14a08faf29eb186238a180724d5c fdf8ae48147414618437f977bbcd2e13 3172d4bbeacb69c15366f0fdf711f75a"; got != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestARequestKeepsItsBytesFromReleaseToRelease(t *testing.T) {
	text := rapid.StringOf(rapid.OneOf(rapid.Rune(), rapid.SampledFrom([]rune("<>&\"\\/\n\t\u2028"))))
	for seed := range 300 {
		metadata := rapid.MapOf(text, text).Example(seed)
		for _, request := range []any{
			ody.Message{To: "+15125550100", Body: text.Example(seed)},
			toden.Check{ExternalUserID: text.Example(seed), UserData: toden.UserData{LastName: text.Example(seed + 1)}, Metadata: metadata},
		} {
			want, _ := json.Marshal(request) // as release 0.1.0 did
			if got, err := encode(request); string(got) != string(want) {
				t.Fatalf("got %s, %v; want %s", got, err, want)
			}
		}
	}
}

func TestAnIDNumberThatStartsLikeACountryCodeIsKeptWhole(t *testing.T) {
	if got := toden.Significant("23412345678"); got != "23412345678" {
		t.Errorf("got %s", got)
	}
}

func TestAnIDNumberIsReadWholeOrRefused(t *testing.T) {
	property := rapid.Custom(func(t *rapid.T) [2]string {
		number := rapid.StringMatching(`0{0,2}[1-9][0-9]{10}`).Draw(t, "number")[:11]
		spelling := rapid.SampledFrom([]string{"%s%s", "%s %s", "'%s-%s", `="%s%s"`, "%s%s.0", "\u202a%s\u00a0%s"}).Draw(t, "spelling")
		return [2]string{number, fmt.Sprintf(spelling, number[:4], number[4:])}
	})
	for seed := range 300 {
		example := property.Example(seed)
		number, typed := example[0], example[1]
		if got, err := readIDNumber(typed, "NG", "bvn"); got != number {
			t.Errorf("%q: got %q, %v", typed, got, err)
		}
		for _, damaged := range []string{number[1:], number[1:] + ".0", number + "1", "O" + number[1:], number[:5] + "x" + number[6:]} {
			if got, err := readIDNumber(damaged, "NG", "nin"); err == nil {
				t.Errorf("%q passed as %q", damaged, got)
			}
		}
	}
}

func BenchmarkPlan100000Texts(b *testing.B) {
	list := []byte("to,body\n")
	for i := range 100_000 {
		list = fmt.Appendf(list, "+1512%d,\"Hi customer %[1]d, we have a new number. Please save it.\"\n", 2_000_000+i)
	}
	path := filepath.Join(b.TempDir(), "list.csv")
	if err := os.WriteFile(path, list, 0o600); err != nil {
		b.Fatal(err)
	}
	state, err := checkpoint.Open(b.Context(), path+".db")
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = state.Close() }()
	options := Options{Batch: "may", Log: slog.Default(), Progress: func(string, int, int) {}}
	texts, err := Texts(ody.New(api.Config{}), TextOptions{})
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		plan, err := NewPlan(b.Context(), state.Ledger(), texts, path, options)
		if err != nil {
			b.Fatal(err)
		}
		_ = plan.Close()
	}
}
