package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"odysync/internal/suggest"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFile = 64 << 10

// readFile returns each key's values as they were typed, so that a search for 007 is not one for 7.
func readFile(path string, known []string) (map[string][]string, error) {
	if path == "" {
		return nil, nil
	}
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("--config: %w", err)
	}
	var nodes map[string]ast.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&nodes); err != nil && !errors.Is(err, io.EOF) {
		// Without the source lines, which may hold a password.
		return nil, fmt.Errorf("%s: %s: write one `name: value` a line", path, yaml.FormatError(err, false, false))
	}
	var more map[string]any
	if !errors.Is(decoder.Decode(&more), io.EOF) && len(more) > 0 {
		return nil, fmt.Errorf("%s holds several YAML documents: remove the --- between them", path)
	}
	settings := map[string][]string{}
	for key, node := range nodes {
		name := strings.ToLower(strings.ReplaceAll(key, "_", "-"))
		if name == "config" {
			return nil, fmt.Errorf("%s: one settings file cannot name another: remove %s", path, key)
		}
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%s: unknown setting %q: %s", path, key, remedyForKey(name, known))
		}
		if _, twice := settings[name]; twice {
			return nil, fmt.Errorf("%s sets %s twice: remove one", path, name)
		}
		if settings[name], err = scalars(node); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", path, key, err)
		}
	}
	return settings, nil
}

func remedyForKey(name string, known []string) string {
	if nearest := suggest.Nearest(name, known); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	return "name a flag that --help lists; API keys and other secrets come from variables only"
}

// scalars returns a node's value, or the values of its list.
func scalars(node ast.Node) (values []string, err error) {
	items := []ast.Node{node}
	if list, ok := node.(*ast.SequenceNode); ok {
		items = list.Values
	}
	for _, item := range items {
		switch item := item.(type) {
		case nil, *ast.NullNode:
			return nil, errors.New("it has no value: give one, in quotes if it starts with #, or remove it")
		case *ast.LiteralNode:
			values = append(values, strings.TrimSpace(item.Value.Value))
		case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
			values = append(values, item.GetToken().Value)
		default:
			return nil, fmt.Errorf("line %d: give a plain value or a list of them, in quotes if it holds \": \"", item.GetToken().Position.Line)
		}
	}
	return values, nil
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFile+1))
	if len(text) > maxFile {
		return "", fmt.Errorf("%s is over %d KB: check the path", path, maxFile>>10)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}
