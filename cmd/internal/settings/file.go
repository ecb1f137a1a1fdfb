package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

func applyFile(flags *pflag.FlagSet, path string, given map[string]bool) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%s: %w", FileFlag, err)
	}
	pairs, err := parse(content)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	var problems []error
	lines := map[string]int{}
	for i := 0; i < len(pairs); i += 2 {
		key, value := pairs[i], pairs[i+1]
		f := flags.Lookup(key.Value)
		switch {
		case f == nil || f.Name == FileFlag:
			err = unknown(flags, key.Value)
		case lines[f.Name] != 0:
			err = fmt.Errorf("%s: it is already set on line %d", f.Name, lines[f.Name])
		default:
			lines[f.Name] = key.Line
			if err = setNode(f, value, given[f.Name]); err != nil {
				err = fmt.Errorf("%s: %w", f.Name, err)
			}
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%s:%d: %w", path, key.Line, err))
		}
	}
	return errors.Join(problems...)
}

// parse returns a file's keys and values, in turn.
func parse(content []byte) ([]*yaml.Node, error) {
	var pairs []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return pairs, nil
		} else if err != nil {
			return nil, err
		}
		for _, top := range document.Content {
			if top.Kind != yaml.MappingNode && !isNull(top) {
				return nil, fmt.Errorf(`line %d: expected "key: value"`, top.Line)
			}
			pairs = append(pairs, top.Content...)
		}
	}
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

func setNode(f *pflag.Flag, n *yaml.Node, overridden bool) error {
	items := []*yaml.Node{n}
	if isList(f) && (n.Kind == yaml.SequenceNode || isNull(n)) {
		items = n.Content
	}
	var values []string
	for _, item := range items {
		if item.Kind == yaml.AliasNode {
			item = item.Alias
		}
		if v, ok := f.Value.(checker); ok && v.hasRecords() && item.Kind == yaml.MappingNode {
			record, err := recordOf(item)
			if err != nil {
				return err
			}
			values = append(values, record)
			continue
		}
		if isList(f) && item.Kind == yaml.MappingNode && len(item.Content) == 2 {
			// An item with a space after its colon, which YAML takes for a key and a value.
			values = append(values, item.Content[0].Value+":"+item.Content[1].Value)
			continue
		}
		switch {
		case isNull(item):
			return errors.New("it has no value")
		case item.Kind != yaml.ScalarNode:
			return errors.New("expected a single value")
		}
		values = append(values, item.Value)
	}
	if v, ok := f.Value.(checker); ok && overridden {
		return v.check(values)
	} else if overridden {
		return nil
	}
	return set(f, values)
}

// unknown names the key that was likely meant, if one differs only in its style.
func unknown(flags *pflag.FlagSet, key string) error {
	plain := strings.NewReplacer("-", "", "_", "", " ", "", ".", "")
	hint := ""
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Name != FileFlag && strings.EqualFold(plain.Replace(f.Name), plain.Replace(key)) {
			hint = fmt.Sprintf(": write %q", f.Name)
		}
	})
	return fmt.Errorf("unknown key %q%s", key, hint)
}
