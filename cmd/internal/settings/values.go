package settings

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// value is a flag that checks what it is given, wherever that comes from.
type value[T any] struct {
	kind    string
	text    string
	parse   func(string) (T, error)
	store   func(T)
	list    bool
	records bool
}

func (v *value[T]) Type() string   { return v.kind }
func (v *value[T]) String() string { return v.text }

func (v *value[T]) Set(text string) error {
	parsed, err := v.parse(text)
	if err == nil {
		v.text = text
		v.store(parsed)
	}
	return err
}

// checker is what all of this package's values have in common.
type checker interface {
	// check parses values, and stores none.
	check(values []string) error
	isList() bool
	hasRecords() bool
}

func (v *value[T]) isList() bool { return v.list }

func (v *value[T]) hasRecords() bool { return v.records }

func (v *value[T]) check(values []string) error {
	for _, text := range values {
		if _, err := v.parse(strings.TrimSpace(text)); err != nil {
			return err
		}
	}
	return nil
}

func isList(f *pflag.Flag) bool {
	v, ok := f.Value.(checker)
	return ok && v.isList()
}

// One is a setting that parse reads. kind is its placeholder in the help, and
// shown its default there.
func One[T any](into *T, kind, shown string, parse func(string) (T, error)) pflag.Value {
	return &value[T]{kind: kind, text: shown, parse: parse, store: func(v T) { *into = v }}
}

// List is a setting that may be given several times: as a list in the file, and
// with semicolons in its variable.
func List[T any](into *[]T, kind string, parse func(string) (T, error)) pflag.Value {
	return &value[T]{kind: kind, parse: parse, store: func(v T) { *into = append(*into, v) }, list: true}
}

// Switch adds a setting that is on or off.
func Switch(flags *pflag.FlagSet, into *bool, name, usage string) {
	v := One(into, "bool", strconv.FormatBool(*into), func(text string) (bool, error) {
		switch strings.ToLower(text) {
		case "true", "yes", "on", "1":
			return true, nil
		case "false", "no", "off", "0":
			return false, nil
		}
		return false, fmt.Errorf("%q is neither true nor false", text)
	})
	flags.VarPF(v, name, "", usage).NoOptDefVal = "true"
}

// Int is a whole number of least or more.
func Int(into *int, least int) pflag.Value {
	return One(into, "N", strconv.Itoa(*into), func(text string) (int, error) {
		n, err := strconv.ParseInt(text, 10, 28) // with room to multiply, also in 32 bits
		if err != nil || int(n) < least {
			return 0, fmt.Errorf("%q is not a whole number from %d to %d", text, least, 1<<27-1)
		}
		return int(n), nil
	})
}

// Duration is a length of time of least or more.
func Duration(into *time.Duration, least time.Duration) pflag.Value {
	return One(into, "TIME", into.String(), func(text string) (time.Duration, error) {
		d, err := ParseDuration(text)
		if err == nil && d < least {
			err = fmt.Errorf("%q is less than %v", text, least)
		}
		return d, err
	})
}

// ParseDuration is [time.ParseDuration] with whole days ("30d"), and nothing below zero.
func ParseDuration(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseInt(number, 10, 64); err == nil && days >= 0 && days < int64(math.MaxInt64/day) {
			return time.Duration(days) * day, nil
		}
	} else if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return d, nil
	}
	return 0, fmt.Errorf("%q is not a length of time such as 90s, 10m, 2h or 30d", text)
}

// Choice is one of some words, in any letter case.
func Choice(into *string, words ...string) pflag.Value {
	return One(into, "WORD", *into, func(text string) (string, error) {
		if word := strings.ToLower(text); slices.Contains(words, word) {
			return word, nil
		}
		return "", fmt.Errorf("%q is not one of %s", text, strings.Join(words, ", "))
	})
}

// Text is any text but an empty one.
func Text(into *string, kind string) pflag.Value {
	return One(into, kind, *into, func(text string) (string, error) {
		if text == "" {
			return "", errors.New("it is empty")
		}
		return text, nil
	})
}

// Address is a host and a port to listen on.
func Address(into *string) pflag.Value {
	return One(into, "ADDR", *into, func(text string) (string, error) {
		_, port, err := net.SplitHostPort(text)
		if err == nil {
			_, err = strconv.ParseUint(port, 10, 16)
		}
		if err != nil {
			return "", fmt.Errorf("%q is not HOST:PORT, such as 127.0.0.1:7960", text)
		}
		return text, nil
	})
}

// ParseURL reads an http or https URL. Its error does not quote it, as it may hold a secret.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("it is not a URL that begins with http:// or https://")
	}
	return u, nil
}
