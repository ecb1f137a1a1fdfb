// Package settings fills a program's flags from variables and a YAML file.
//
// The flag --pre-roll is also the variable MVD_PRE_ROLL and the key pre-roll.
// A flag wins over a variable, and a variable over the file. An error names the
// setting and where it came from.
package settings

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

// FileFlag is the flag that names the file.
const FileFlag = "config"

// Variable returns the name of a flag's environment variable.
func Variable(flag string) string {
	return "MVD_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// Apply sets each flag that the command line has not. An empty variable counts as none.
func Apply(flags *pflag.FlagSet, getenv func(string) string) (err error) {
	given := map[string]bool{}
	flags.VisitAll(func(f *pflag.Flag) {
		// A file of variables that was saved on Windows leaves a carriage return on each.
		value := strings.TrimSpace(getenv(Variable(f.Name)))
		given[f.Name] = f.Changed || value != ""
		if f.Changed || value == "" || err != nil {
			return
		}
		values := []string{value}
		if isList(f) {
			values = strings.FieldsFunc(value, func(r rune) bool { return r == ';' || r == '\n' })
		}
		if err = set(f, values); err != nil {
			err = fmt.Errorf("%s: %w", Variable(f.Name), err)
		}
	})
	if err != nil {
		return err
	}
	if path := flags.Lookup(FileFlag).Value.String(); path != "" {
		return applyFile(flags, path, given)
	}
	return nil
}

func set(f *pflag.Flag, values []string) error {
	for _, value := range values {
		if err := f.Value.Set(strings.TrimSpace(value)); err != nil {
			return err
		}
	}
	return nil
}
