package submit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Windows and bare containers have no zones of their own

	"github.com/nyaruka/phonenumbers"

	"odysync/api"
)

// Hours are a part of each day, which may cross midnight. The zero value is the whole day.
type Hours struct{ from, to int } // minutes after midnight

var hoursForm = regexp.MustCompile(`^([01]?\d|2[0-3])(?::([0-5]\d))? ?\p{Pd} ?([01]?\d|2[0-4])(?::([0-5]\d))?$`)

// ParseHours reads "09:00-20:00". An empty text is the whole day.
func ParseHours(text string) (Hours, error) {
	if text == "" {
		return Hours{}, nil
	}
	minutes := func(hour, minute string) int {
		h, _ := strconv.Atoi(hour)
		m, _ := strconv.Atoi(minute) // 0 if it is left out
		return 60*h + m
	}
	parts := hoursForm.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return Hours{}, errors.New("give two times on the 24-hour clock, as in 09:00-20:00")
	}
	h := Hours{minutes(parts[1], parts[2]), minutes(parts[3], parts[4])}
	switch {
	case h.from == h.to || h.to > 24*60:
		return Hours{}, errors.New("give two different times of day, as in 09:00-20:00")
	case h.to < h.from && (parts[4] == "" || len(parts[3]) == 1): // 9-5 is far more often a working day than a night
		return Hours{}, errors.New("use the 24-hour clock, as in 09:00-17:00; to cross midnight, write both times in full, as in 22:00-06:00")
	}
	return h, nil
}

func (h Hours) String() string {
	return fmt.Sprintf("%02d:%02d-%02d:%02d", h.from/60, h.from%60, h.to/60, h.to%60)
}

// next is the first moment from now at which it is within the hours in every zone
// that a number may be in. If those are too far apart for that, the middle one decides.
func (h Hours) next(number string, now time.Time) time.Time {
	if h == (Hours{}) {
		return now
	}
	zones := zonesOf(number)
	for at := now; at.Sub(now) < 48*time.Hour; {
		latest := at
		for _, zone := range zones {
			latest = h.nextIn(zone, latest)
		}
		if latest.Equal(at) {
			return at
		}
		at = latest
	}
	return h.nextIn(zones[len(zones)/2], now)
}

func (h Hours) nextIn(zone *time.Location, now time.Time) time.Time {
	local := now.In(zone)
	minute := 60*local.Hour() + local.Minute()
	isWithin := h.from <= minute && minute < h.to
	if h.to < h.from {
		isWithin = h.from <= minute || minute < h.to
	}
	if isWithin {
		return now
	}
	year, month, day := local.Date()
	if minute >= h.from {
		day++
	}
	// On a day when the clocks change, the opening time may not exist or may come twice.
	if opens := time.Date(year, month, day, 0, h.from, 0, 0, zone); opens.After(now) {
		return opens
	}
	return now.Truncate(time.Minute).Add(time.Minute)
}

var knownZones sync.Map // names, joined, to zones: loading one is slow

// zonesOf lists from west to east where a number may be. It is this machine's zone if the number does not tell.
func zonesOf(number string) []*time.Location {
	names, _ := phonenumbers.GetTimezonesForPrefix(number)
	key := strings.Join(names, " ")
	if known, ok := knownZones.Load(key); ok {
		return known.([]*time.Location)
	}
	var zones []*time.Location
	for _, name := range names {
		if zone, err := time.LoadLocation(name); err == nil {
			zones = append(zones, zone)
		}
	}
	if len(zones) == 0 {
		zones = append(zones, time.Local)
	}
	offset := func(zone *time.Location) int {
		_, seconds := time.Now().In(zone).Zone()
		return seconds
	}
	slices.SortFunc(zones, func(a, b *time.Location) int { return cmp.Compare(offset(a), offset(b)) })
	knownZones.Store(key, zones)
	return zones
}

var rateUnits = map[string]time.Duration{
	"s": time.Second, "sec": time.Second, "second": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
	"d": 24 * time.Hour, "day": 24 * time.Hour,
}

// ParseRate reads "30/min" as the gap between two attempts. An empty text is no gap.
func ParseRate(text string) (gap time.Duration, err error) {
	if text == "" {
		return 0, nil
	}
	count, unit, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(text, " ", "")), "/")
	n, err := strconv.Atoi(count)
	if err != nil || n < 1 || rateUnits[unit] == 0 {
		return 0, errors.New("give a whole number for each second, minute, hour or day, as in 30/min or 500/hour")
	}
	return rateUnits[unit] / time.Duration(n), nil
}

// spacing keeps attempts a gap apart, also from one run to the next.
type spacing struct {
	gap  time.Duration
	last chan time.Time // when the last attempt left; whoever holds it goes next
}

func (p *Plan) newSpacing(ctx context.Context) (s *spacing, err error) {
	s = &spacing{gap: p.Gap, last: make(chan time.Time, 1)}
	var last time.Time
	if p.Gap > 0 {
		last, err = p.rows.LastAttempt(ctx)
	}
	if last.After(time.Now()) { // the clock has been put back
		last = time.Now()
	}
	s.last <- last
	return s, err
}

// wait returns once the gap has passed. The turn is used only if ready then succeeds.
func (s *spacing) wait(ctx context.Context, ready func() error) error {
	if s.gap == 0 {
		return ready()
	}
	last := <-s.last
	defer func() { s.last <- last }()
	if err := sleepUntil(ctx, last.Add(s.gap), "--rate lets no more rows go within it"); err != nil {
		return err
	}
	if err := ready(); err != nil {
		return err
	}
	last = time.Now()
	return nil
}

// sleepUntil gives up at once, with the reason, if --max-duration would end the wait.
func sleepUntil(ctx context.Context, at time.Time, reason string) error {
	if deadline, ok := ctx.Deadline(); ok && !at.Before(deadline) {
		return fmt.Errorf("%w: %s", api.ErrOutOfTime, reason)
	}
	return cmp.Or(context.Cause(ctx), api.Sleep(ctx, time.Until(at)))
}
