package main

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"
)

var columns = []string{"Workload", "What", "Runs", "Time", "CPU", "Reference", "Its time", "Ratio", "Target", "Memory", "Requests", "Verdict"}

func heading(o options) string {
	var notes string
	if o.shape != "" {
		notes += " Records have the shape " + o.shape + "."
	}
	if o.shrink > 1 {
		notes += fmt.Sprintf(" Sizes are divided by %d, so the verdicts mean nothing.", o.shrink)
	}
	return fmt.Sprintf("%s/%s, %d cores, %s. Times are medians; memory and requests are the highest seen.%s\n\n%s\n%s\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), notes,
		tableRow(columns...), tableRow(slices.Repeat([]string{"---"}, len(columns))...))
}

func tableRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |" }

func failedRow(w workload) string {
	return tableRow(slices.Concat([]string{w.name, w.about}, make([]string, len(columns)-3), []string{"**failed**"})...)
}

func row(w workload, own, reference []sample) string {
	var v verdict
	wall := median(own, func(s sample) time.Duration { return s.wall })
	cpu := median(own, func(s sample) time.Duration { return s.cpu })

	var referenceTime, ratio, target string
	if len(reference) > 0 {
		theirs := median(reference, func(s sample) time.Duration { return s.wall })
		times := wall.Seconds() / theirs.Seconds()
		referenceTime, ratio = seconds(theirs), fmt.Sprintf("%.2f", times)
		if w.target > 0 {
			target = fmt.Sprint(w.target)
			v.judge("time", times <= w.target)
		}
	}
	if w.within > 0 {
		target = w.within.String()
		v.judge("time", wall <= w.within)
	}

	peak := float64(slices.MaxFunc(own, func(a, b sample) int { return cmp.Compare(a.memory, b.memory) }).memory) / 1e6
	var memory string
	if peak > 0 {
		memory = fmt.Sprintf("%.0f MB", peak)
	}
	if w.megabytes > 0 {
		memory += fmt.Sprintf(" (at most %d)", w.megabytes)
		v.judge("memory", peak <= float64(w.megabytes))
	}

	var requests []string
	for i := range own[0].tallies {
		worst := slices.MaxFunc(own, func(a, b sample) int { return a.tallies[i].count - b.tallies[i].count }).tallies[i]
		requests = append(requests, fmt.Sprintf("%d %s (at most %d)", worst.count, worst.of, worst.atMost))
		v.judge(worst.of, worst.count <= worst.atMost)
	}
	return tableRow(w.name, w.about, fmt.Sprint(len(own)), seconds(wall), seconds(cpu), w.against.name, referenceTime, ratio, target,
		memory, strings.Join(requests, "; "), v.String())
}

// verdict gathers how a workload did against its targets.
type verdict struct {
	judged bool
	missed []string
}

func (v *verdict) judge(target string, met bool) {
	v.judged = true
	if !met {
		v.missed = append(v.missed, target)
	}
}

func (v *verdict) String() string {
	switch {
	case len(v.missed) > 0:
		return "**missed: " + strings.Join(v.missed, ", ") + "**"
	case v.judged:
		return "met"
	}
	return ""
}

func median(samples []sample, of func(sample) time.Duration) time.Duration {
	times := make([]time.Duration, len(samples))
	for i, s := range samples {
		times[i] = of(s)
	}
	slices.Sort(times)
	return (times[len(times)/2] + times[(len(times)-1)/2]) / 2
}

// seconds is empty for what was not measured.
func seconds(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return fmt.Sprintf("%.3f s", d.Seconds())
}
