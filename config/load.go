package config

import (
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"odysync/internal/suggest"

	"github.com/spf13/pflag"
)

const variablePrefix = "ODYSYNC_"

// In a demo these come only from the command line, so that it cannot touch a real set-up.
var demoDefaults = map[string][]string{
	"state": {"demo/odysync.db"}, "to": {"jsonl:demo/export", "html:demo/archive"},
	"metrics-file": nil, "pushgateway": nil, "ping-url": nil,
}

// Load fills in the parsed flags that the command line left out, from
// variables and then from the file, and checks the result. Known names every
// command's flags, since one file may serve them all.
func (c *Config) Load(flags *pflag.FlagSet, known []string) error {
	c.load()
	var file map[string][]string
	resolve := func(flag *pflag.Flag) error {
		if flag.Changed || flag.Name == "help" || flag.Name == "version" {
			return nil
		}
		if values, own := demoDefaults[flag.Name]; own && c.Demo {
			return set(flag, values, "--demo")
		}
		if text := os.Getenv(Variable(flag.Name)); text != "" {
			return setFromVariable(flag, text)
		}
		return set(flag, file[flag.Name], c.File+": "+flag.Name)
	}
	if err := resolve(flags.Lookup("config")); err != nil {
		return err
	}
	file, err := readFile(c.File, known)
	if err != nil {
		return err
	}
	errs := []error{resolve(flags.Lookup("demo"))}
	flags.VisitAll(func(flag *pflag.Flag) { errs = append(errs, resolve(flag)) })
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return c.validate()
}

// Variable is the name of a flag's variable.
func Variable(flag string) string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// StrayVariables describes each variable that looks like a setting but is none.
// They are no error, since Kubernetes makes such names for a Service called odysync.
func StrayVariables(known []string) []string {
	var variables, warnings []string
	for _, flag := range known {
		variables = append(variables, strings.TrimPrefix(Variable(flag), variablePrefix))
	}
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		setting, ours := strings.CutPrefix(name, variablePrefix)
		if !ours || strings.HasPrefix(name, hashKeyVariable) || slices.Contains(variables, setting) {
			continue
		}
		warning := name + " is not a setting, and is ignored"
		if nearest := suggest.Nearest(setting, variables); nearest != "" {
			warning += ": did you mean " + variablePrefix + nearest + "?"
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

// setFromVariable reads a list as one line of CSV, so that quotes protect a comma.
func setFromVariable(flag *pflag.Flag, text string) (err error) {
	values := []string{text}
	if _, isList := flag.Value.(pflag.SliceValue); isList {
		reader := csv.NewReader(strings.NewReader(strings.ReplaceAll(strings.TrimSpace(text), "\n", ",")))
		reader.TrimLeadingSpace = true
		if values, err = reader.Read(); err != nil {
			return fmt.Errorf("%s: %w: separate values with commas, and quote one that holds a comma", Variable(flag.Name), err)
		}
	}
	return set(flag, values, Variable(flag.Name))
}

func set(flag *pflag.Flag, values []string, source string) error {
	if _, isList := flag.Value.(pflag.SliceValue); !isList && len(values) > 1 {
		return fmt.Errorf("%s takes one value, not a list", source)
	}
	for _, value := range values {
		if err := flag.Value.Set(value); err != nil {
			if flag.Value.Type() == "bool" {
				err = errors.New("give true or false")
			}
			return fmt.Errorf("%s: invalid value %q: %w", source, value, err)
		}
		flag.Changed = true
	}
	return nil
}
