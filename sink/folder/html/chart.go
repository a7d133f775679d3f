package html

import (
	"fmt"
	"slices"
)

// chart is a bar chart in SVG. Its places are percentages, so it fits any width without scaling its text.
type chart struct {
	Title, Axis string
	Series      []string
	Columns     []column
	Bars        []bar
	Gridlines   []tick
	Labels      []tick
}

// column has a value for each series.
type column struct {
	Label  string
	Values []int
}

type bar struct{ Series, X, Y, Width, Height, Title string }

type tick struct{ At, Label string }

const (
	mostLabels = 4
	gridSteps  = 4
	barsShare  = 0.72 // of a column's width
	// fewestColumns keeps the bars of a short history from filling the chart.
	fewestColumns = 6
)

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

func newChart(title, axis string, series []string, columns []column) chart {
	c := chart{Title: title, Axis: axis, Series: series, Columns: columns}
	var highest int
	for _, col := range columns {
		highest = max(highest, slices.Max(col.Values))
	}
	step := gridStep(highest)
	for i := range gridSteps + 1 {
		c.Gridlines = append(c.Gridlines, tick{percent(1 - float64(i)/gridSteps), number(i * step)})
	}
	slots := max(len(columns), fewestColumns)
	columnWidth, labelEvery := 1/float64(slots), (slots+mostLabels-1)/mostLabels
	barWidth := columnWidth * barsShare / float64(len(series))
	for i, col := range columns {
		middle := (float64(i) + 0.5) * columnWidth
		if i%labelEvery == 0 {
			c.Labels = append(c.Labels, tick{percent(middle), col.Label})
		}
		for j, value := range col.Values {
			height := float64(value) / float64(step*gridSteps)
			c.Bars = append(c.Bars, bar{
				Series: series[j], X: percent(middle - columnWidth*barsShare/2 + float64(j)*barWidth), Width: percent(barWidth * 0.94),
				Y: percent(1 - height), Height: percent(height), Title: fmt.Sprintf("%s, %s: %s", series[j], col.Label, number(value)),
			})
		}
	}
	return c
}

// gridStep is the smallest round step at which the grid reaches highest.
func gridStep(highest int) int {
	for scale := 1; ; scale *= 10 {
		for _, round := range []int{1, 2, 3, 5} {
			if round*scale*gridSteps >= highest {
				return round * scale
			}
		}
	}
}
