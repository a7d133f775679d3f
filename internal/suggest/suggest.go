// Package suggest finds the valid choice that a mistyped word was meant to be.
package suggest

import (
	"fmt"
	"strings"

	"github.com/hbollon/go-edlib"
)

// Nearest returns the choice that is fewest typing errors away from typed, or
// that starts with it. It returns "" if none is close. Letter case is ignored.
func Nearest[Choice ~string](typed string, choices []Choice) string {
	typed = strings.ToLower(typed)
	tolerated := 1 + len(typed)/4
	nearest, fewest := "", tolerated+1
	for _, choice := range choices {
		lower := strings.ToLower(string(choice))
		if len(typed) > 2*len(lower) {
			continue // too far in any case, and costly to measure
		}
		typos := edlib.OSADamerauLevenshteinDistance(typed, lower)
		if len(typed) >= shortestPrefix && strings.HasPrefix(lower, typed) {
			typos = min(typos, 1)
		}
		if typos < fewest {
			nearest, fewest = string(choice), typos
		}
	}
	return nearest
}

// shortestPrefix is how many letters it takes to stand for a longer word.
const shortestPrefix = 3

// Remedy ends an error about a mistyped word: it names the nearest choice, or else all of them.
func Remedy[Choice ~string](typed string, choices []Choice) string {
	if nearest := Nearest(typed, choices); nearest != "" {
		return fmt.Sprintf("did you mean %s?", nearest)
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return "choose from " + strings.Join(names, ", ")
}
