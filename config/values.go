package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and the container image have no time-zone database

	"github.com/spf13/pflag"
	"github.com/xhit/go-str2duration/v2"

	"odysync/internal/homedir"
	"odysync/internal/suggest"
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
	var zero T
	if *c.target == zero {
		return ""
	}
	return fmt.Sprint(*c.target)
}

func (c checked[T]) Set(text string) error {
	value, err := c.parse(text)
	if err == nil {
		*c.target = value
	}
	return err
}

// OneOf is a flag that takes one of the choices, in any letter case.
func OneOf(target *string, initial string, choices ...string) pflag.Value {
	*target = initial
	return checked[string]{target, strings.Join(choices, "|"), func(text string) (string, error) {
		text = strings.ToLower(strings.TrimSpace(text))
		if text != initial && !slices.Contains(choices, text) {
			return "", errors.New(suggest.Remedy(text, choices))
		}
		return text, nil
	}}
}

// Between is a flag that takes a whole number from least to most.
func Between(target *int, initial, least, most int) pflag.Value {
	*target = initial
	return checked[int]{target, "N", func(text string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(text), "%"))
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("give a whole number from %d to %d", least, most)
		}
		return n, nil
	}}
}

// AtLeast is a flag that takes a duration, which may be in days or weeks.
func AtLeast(target *time.Duration, initial, least time.Duration) pflag.Value {
	*target = initial
	return checked[time.Duration]{target, "DURATION", func(text string) (time.Duration, error) {
		d, err := str2duration.ParseDuration(strings.TrimSpace(text))
		switch {
		case err != nil:
			return 0, errors.New("give a number with its unit, such as 45s, 10m, 26h or 2d")
		case d < least:
			return 0, fmt.Errorf("give %s or more", least)
		}
		return d, nil
	}}
}

// Path is a flag that takes a file or a folder, where ~ is the home folder.
func Path(target *string, initial string) pflag.Value {
	*target = initial
	return checked[string]{target, "FILE", homedir.Expand}
}

// Zone is a flag that takes a time zone. The target stays nil until one is given.
func Zone(target **time.Location) pflag.Value {
	return checked[*time.Location]{target, "ZONE", func(text string) (*time.Location, error) {
		name := strings.TrimSpace(text)
		zone, err := time.LoadLocation(name)
		if err != nil || name == "" { // which LoadLocation would take for UTC
			return nil, errors.New("give a time zone by its name, capitals included, such as America/Chicago, Europe/Berlin or UTC")
		}
		return zone, nil
	}}
}
