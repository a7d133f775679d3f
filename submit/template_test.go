package submit

import "testing"

func TestATextWithAnUnfilledNameIsBad(t *testing.T) {
	for _, c := range []struct {
		text  string
		isBad bool
	}{
		{"Dear $name, we have moved", true},
		{"Hi undefined, we have moved", true},
		{"Hello None!", true},
		{"Hi Nan, you owe $5", false},
		{"Hi, none of it is null", false},
	} {
		t.Run(c.text, func(t *testing.T) {
			if err := checkBody(c.text); (err != nil) != c.isBad {
				t.Errorf("got %v", err)
			}
		})
	}
}
