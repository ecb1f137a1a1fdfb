package settings

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

// Field is one key and value of a record. A key can come several times.
type Field struct{ Key, Value string }

// Records is a [List] whose items have fields. In the file an item is a mapping. As a flag or a variable it is
// KEY=VALUE with spaces between, and double quotes round a value that has a space.
func Records[T any](into *[]T, kind string, parse func([]Field) (T, error)) pflag.Value {
	read := func(text string) (record T, err error) {
		fields, err := parseRecord(text)
		if err != nil {
			return record, err
		}
		return parse(fields)
	}
	return &value[T]{kind: kind, parse: read, store: func(v T) { *into = append(*into, v) }, list: true, records: true}
}

var (
	fieldKey  = regexp.MustCompile(`^[\w-]+$`)
	nextField = regexp.MustCompile(`^([\w-]+)=("(?:[^"\\]|\\.)*"|[^\s"]+)(?:\s+|$)`)
)

// parseRecord's error quotes no value, as that may be a secret.
func parseRecord(text string) (fields []Field, err error) {
	for text = strings.TrimSpace(text); text != ""; {
		found := nextField.FindStringSubmatch(text)
		if found == nil {
			return nil, fmt.Errorf(`field %d is not KEY=VALUE: put spaces between fields, and double quotes round a value that has one`, len(fields)+1)
		}
		field := Field{found[1], found[2]}
		if field.Value[0] == '"' {
			if field.Value, err = strconv.Unquote(field.Value); err != nil {
				return nil, fmt.Errorf(`%s: within double quotes, write a backslash as \\`, field.Key)
			}
		}
		fields, text = append(fields, field), text[len(found[0]):]
	}
	return fields, nil
}

// recordOf writes a mapping as a flag would have it. A list gives a field for each item, and a mapping one with
// the value KEY=VALUE for each of its keys.
func recordOf(mapping *yaml.Node) (string, error) {
	var record []string
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if !fieldKey.MatchString(key.Value) {
			return "", fmt.Errorf(`line %d: expected "key: value"`, key.Line)
		}
		values, err := valuesOf(mapping.Content[i+1])
		if err != nil {
			return "", fmt.Errorf("line %d: %s: %w", key.Line, key.Value, err)
		}
		for _, value := range values {
			record = append(record, key.Value+"="+strconv.Quote(value))
		}
	}
	return strings.Join(record, " "), nil
}

func valuesOf(n *yaml.Node) (values []string, err error) {
	switch {
	case n.Kind == yaml.AliasNode && n.Alias.Kind == yaml.ScalarNode:
		return valuesOf(n.Alias)
	case n.Kind == yaml.ScalarNode && !isNull(n):
		return []string{strings.TrimSpace(n.Value)}, nil
	case n.Kind == yaml.AliasNode:
		return nil, errors.New("an alias can stand only for a single value")
	case len(n.Content) == 0:
		return nil, errors.New("it has no value")
	}
	for i, item := range n.Content {
		inner, err := valuesOf(item)
		if err != nil {
			return nil, err
		}
		if n.Kind != yaml.MappingNode {
			values = append(values, inner...)
		} else if i%2 == 1 {
			for _, value := range inner {
				values = append(values, n.Content[i-1].Value+"="+value)
			}
		}
	}
	return values, nil
}
