package config

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// Person holds the settings of the commands that are about one person.
type Person struct {
	Who          []string
	Since, Until string // each a date as YYYY-MM-DD, or empty
	Lift         string // an erasure's receipt
}

// PersonFlags declares who a command is about.
func (c *Config) PersonFlags(f *pflag.FlagSet) {
	f.StringArrayVar(&c.Who, "person", nil, "`WHO`: a phone number, an e-mail address or a contact's id; repeatable")
	f.StringVar(&c.Region, "region", "", "the country `CODE`, such as US, of a number written without +")
}

// ForgetFlags declares the rest of forget's settings.
func (c *Config) ForgetFlags(f *pflag.FlagSet) {
	f.BoolVar(&c.Yes, "yes", false, "erase without asking")
	f.StringVar(&c.Lift, "lift", "", "let the records of the erasure with this `RECEIPT` be fetched again")
}

// DateFlags declares the days that an extract covers.
func (c *Config) DateFlags(f *pflag.FlagSet) {
	f.Var(date(&c.Since), "since", "the first day to include, as YYYY-MM-DD (default: from the start)")
	f.Var(date(&c.Until), "until", "the last day to include (default: to the end)")
	c.TimeZoneFlag(f)
}

// dateLayouts leave out 03/04/2026, which is March to some and April to others.
var dateLayouts = []string{"2006-1-2", "2006/1/2", "2 January 2006", "2 Jan 2006", "January 2 2006", "Jan 2 2006"}

func date(target *string) pflag.Value {
	return checked[string]{target, "DATE", func(text string) (string, error) {
		for _, layout := range dateLayouts {
			if day, err := time.Parse(layout, strings.Join(strings.Fields(strings.ReplaceAll(text, ",", " ")), " ")); err == nil {
				return day.Format(time.DateOnly), nil
			}
		}
		return "", errors.New("give a date with the year first, such as 2026-03-31")
	}}
}

// Days is the first moment of --since and the first after --until, in the time zone. Each is zero if it was not given.
func (c *Config) Days() (from, to time.Time, err error) {
	if c.Until != "" && c.Since > c.Until {
		return from, to, errors.New("--since is later than --until: swap them")
	}
	zone := cmp.Or(c.TimeZone, time.Local)
	from, _ = time.ParseInLocation(time.DateOnly, c.Since, zone) // fails only for an empty date, and then gives zero
	if last, err := time.ParseInLocation(time.DateOnly, c.Until, zone); err == nil {
		to = last.AddDate(0, 0, 1)
	}
	return from, to, nil
}
