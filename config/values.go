package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// checked is a flag that refuses a bad value wherever it comes from.
type checked[T comparable] struct {
	target *T
	kind   string
	parse  func(string) (T, error)
}

func (c checked[T]) Type() string { return c.kind }

// String is empty for the zero value, which help then does not show as a default.
func (c checked[T]) String() string {
	if zero := *new(T); *c.target == zero {
		return ""
	}
	return fmt.Sprint(*c.target)
}

func (c checked[T]) Set(text string) (err error) {
	*c.target, err = c.parse(strings.TrimSpace(text))
	return err
}

// OneOf is a flag that takes one of the choices, in any letter case.
func OneOf(target *string, initial string, choices ...string) pflag.Value {
	*target = initial
	return checked[string]{target, strings.Join(choices, "|"), func(text string) (string, error) {
		if text = strings.ToLower(text); text != initial && !slices.Contains(choices, text) {
			return initial, fmt.Errorf("choose from %s", strings.Join(choices, ", "))
		}
		return text, nil
	}}
}

// Between is a flag that takes a whole number from least to most.
func Between(target *int, initial, least, most int) pflag.Value {
	*target = initial
	return checked[int]{target, "N", func(text string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSuffix(text, "%"))
		if err != nil || n < least || n > most {
			return initial, fmt.Errorf("give a whole number from %d to %d", least, most)
		}
		return n, nil
	}}
}

// AtLeast is a flag that takes a duration.
func AtLeast(target *time.Duration, initial, least time.Duration) pflag.Value {
	*target = initial
	return checked[time.Duration]{target, "DURATION", func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		if err != nil || d < least {
			return initial, fmt.Errorf("give a duration of %s or more, such as 45s, 10m or 26h", least)
		}
		return d, nil
	}}
}
