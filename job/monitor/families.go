package monitor

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// gauge declares a metric. Its name follows the prefix.
type gauge struct{ name, help string }

// families holds gauges by their full names.
type families map[string]*dto.MetricFamily

// parseFamilies reads the text format, and reports whether it holds nothing but our gauges.
func parseFamilies(text []byte) (f families, ours bool) {
	parser := expfmt.NewTextParser(model.LegacyValidation)
	f, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	if err != nil {
		return nil, false
	}
	for name, family := range f {
		if !strings.HasPrefix(name, prefix) || family.GetType() != dto.MetricType_GAUGE {
			return nil, false
		}
	}
	return f, true
}

// set adds a series, or replaces the one with the same labels.
func (f families) set(g gauge, labels model.LabelSet, value float64) {
	name := prefix + g.name
	series := &dto.Metric{Gauge: &dto.Gauge{Value: &value}}
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		series.Label = append(series.Label, &dto.LabelPair{Name: new(string(label)), Value: new(string(labels[label]))})
	}
	others := slices.DeleteFunc(f[name].GetMetric(), func(other *dto.Metric) bool { return labelsOf(other).Equal(labels) })
	f[name] = &dto.MetricFamily{Name: &name, Help: &g.help, Type: dto.MetricType_GAUGE.Enum(), Metric: append(others, series)}
}

func labelsOf(series *dto.Metric) model.LabelSet {
	labels := model.LabelSet{}
	for _, pair := range series.Label {
		labels[model.LabelName(pair.GetName())] = model.LabelValue(pair.GetValue())
	}
	return labels
}

func (f families) write(out io.Writer) error {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if _, err := expfmt.MetricFamilyToText(out, f[name]); err != nil {
			return err
		}
	}
	return nil
}
