package service

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/stats"
)

func (s *Service) serveStats(w http.ResponseWriter, r *http.Request) error {
	part, public, err := parseStats(r.URL)
	parsed := func(*url.URL) (bool, error) { return public, err }
	return host{s}.report(fmt.Sprint("stats ", part), parsed, func(src demo.Source) (any, error) {
		result, err := stats.CollectRange(src, part)
		if errors.Is(err, stats.ErrRange) {
			return nil, refuse(errInvalid, "%v", err)
		}
		return result, err
	})(w, r)
}

// parseStats reads the query of the statistics.
func parseStats(u *url.URL) (part stats.Range, public bool, err error) {
	err = eachParameter(u, func(name, value string) (err error) {
		switch {
		case name == "public":
			public, err = parseSwitch(name, value)
			return err
		case name != "from" && name != "to" && name != "game":
			return refuse(errInvalid, "unknown parameter %q: this route takes only public, game, from and to", name)
		case value == "": // a form's empty field
		case name == "from":
			part.From, err = export.ParseTime(value)
		case name == "to":
			part.To, err = export.ParseTime(value)
			part.To = max(part.To, 1) // 0 would mean the end, and not the first frame
		default:
			if part.Game, err = strconv.Atoi(value); err != nil || part.Game < 1 {
				err = errors.New("games are numbered from 1")
			}
		}
		if err != nil {
			return refuse(errInvalid, "parameter %q: %v", name, err)
		}
		return nil
	})
	if err == nil && part.To != 0 && part.To < part.From {
		err = refuse(errInvalid, "to (%v) is before from (%v)", part.To, part.From)
	}
	return part, public, err
}
