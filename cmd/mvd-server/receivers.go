package main

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/q3mvd/mvd/cmd/internal/settings"
	"github.com/q3mvd/mvd/internal/notify"
)

func parseWebhook(text string) (*url.URL, error) {
	u, err := settings.ParseURL(text)
	if err == nil && notify.IsDiscord(u) {
		return nil, errors.New("this is a Discord address, and Discord cannot read these events: give it as --discord, which posts results")
	}
	return u, err
}

func parseDiscord(text string) (notify.Receiver, error) {
	u, err := settings.ParseURL(text)
	if err == nil {
		err = notify.CheckDiscord(u)
	}
	return notify.Receiver{URL: u, Discord: true}, err
}

func parseReceiver(fields []settings.Field) (r notify.Receiver, err error) {
	given := map[string]bool{}
	for _, f := range fields {
		key := f.Key
		if key == "discord" {
			key = "url"
		}
		if repeatable := strings.HasPrefix(key, "event") || strings.HasPrefix(key, "label"); given[key] && !repeatable {
			return r, fmt.Errorf("%s: a receiver has only one; in the file, begin each receiver with a dash", f.Key)
		}
		given[key] = true
		if err := setField(&r, f); err != nil {
			return r, fmt.Errorf("%s: %w", f.Key, err)
		}
	}
	return r, r.Check()
}

func setField(r *notify.Receiver, f settings.Field) (err error) {
	switch f.Key {
	case "name":
		r.Name = f.Value
	case "url":
		if r.URL, err = settings.ParseURL(f.Value); err == nil && notify.IsDiscord(r.URL) {
			err = errors.New(`this is a Discord address: give it as "discord", or as --discord`)
		}
	case "discord":
		var channel notify.Receiver
		channel, err = parseDiscord(f.Value)
		r.URL, r.Discord = channel.URL, true
	case "secret":
		r.Secret, err = parseSecret(f.Value)
	case "events", "event":
		r.Events = append(r.Events, strings.FieldsFunc(f.Value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })...)
	case "labels", "label":
		r.Labels = append(r.Labels, f.Value)
	case "min-length":
		r.MinLength, err = settings.ParseDuration(f.Value)
	default:
		err = errors.New("a receiver has only name, url or discord, secret, events, labels and min-length")
	}
	return err
}
