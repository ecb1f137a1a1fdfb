package service

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// eachParameter visits the first value of each parameter of a query.
func eachParameter(u *url.URL, visit func(name, value string) error) error {
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return refuse(errInvalid, "the query: %v", err)
	}
	for name := range query {
		if err := visit(name, query.Get(name)); err != nil {
			return err
		}
	}
	return nil
}

// parseSwitch reads a parameter that is true or false. Its name alone means true.
func parseSwitch(name, value string) (bool, error) {
	on, err := strconv.ParseBool(cmp.Or(value, "true"))
	if err != nil {
		return false, refuse(errInvalid, "parameter %q must be true or false", name)
	}
	return on, nil
}

// parseState reads a match's state by its number, its name in the API or the last word of that, and returns the name.
func parseState(value string) (string, error) {
	state := enumOf[mvdv1.MatchState](strings.TrimPrefix(strings.ToUpper(value), "MATCH_STATE_"))
	if number, err := strconv.ParseInt(value, 10, 32); err == nil {
		state = mvdv1.MatchState(number)
	}
	if nameOf(state) == "" {
		return "", refuse(errInvalid, "%q is not a state of a match: choose pending, recording, finalizing, stored, cancelled or failed", value)
	}
	return state.String(), nil
}

// parsePublic reads the query of a route whose only parameter is public.
func parsePublic(u *url.URL) (public bool, err error) {
	err = eachParameter(u, func(name, value string) (err error) {
		if name != "public" {
			return refuse(errInvalid, "unknown parameter %q: this route takes only public", name)
		}
		public, err = parseSwitch(name, value)
		return err
	})
	return public, err
}

// recordingNumber reads the number in a request's path.
func recordingNumber(r *http.Request) (int, error) {
	number, err := strconv.ParseUint(r.PathValue("number"), 10, 31)
	if err != nil {
		return 0, refuse(errInvalid, "%q is not the number of a recording", r.PathValue("number"))
	}
	return int(number), nil
}

// parseMoment reads a date, or a date and a time. One with no zone is in UTC.
func parseMoment(name, value string) (time.Time, error) {
	// A query turns a zone's "+" into a space, unless it was percent-encoded.
	for _, text := range []string{value, strings.Replace(value, " ", "+", 1)} {
		for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01-02T15:04"} {
			if t, err := time.Parse(layout, text); err == nil {
				return t, nil
			}
		}
	}
	return time.Time{}, refuse(errInvalid, "parameter %q must be a date or a time, such as 2030-01-31 or 2030-01-31T20:00:00Z", name)
}
