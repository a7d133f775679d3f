package breaker

import (
	"slices"
	"testing"
)

func TestOnlyFailuresInARowTripIt(t *testing.T) {
	b := New(2)
	got := []bool{b.Failure()}
	b.Success()
	got = append(got, b.Failure(), b.Failure(), b.Failure())
	if want := []bool{false, false, true, true}; !slices.Equal(got, want) {
		t.Errorf("tripped %v, want %v", got, want)
	}
}
