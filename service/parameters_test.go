package service

import (
	"bufio"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/q3mvd/mvd/internal/testbed/toygame"
)

// firstLine returns the status and the first line of an answer that may go on for ever.
func (u *user) firstLine(target string) reply {
	u.node.t.Helper()
	response, err := http.DefaultClient.Do(u.request(http.MethodGet, target, ""))
	if err != nil {
		u.node.t.Fatal(err)
	}
	defer response.Body.Close()
	line, err := bufio.NewReader(response.Body).ReadBytes('\n')
	return reply{response.StatusCode, response.Header, must(line, unless(err, io.EOF))}
}

func TestPublicMeansTheSameOnEveryRoute(t *testing.T) {
	t.Parallel()
	u := startNode(t, func(s *setup) { s.LiveDelay = time.Hour }).as("")
	u.importOld("old", nil)
	u.record("over", duel) // which the public is still watching, an hour behind
	stored := []string{"/v1/matches/old/recordings/1/stats", "/viewer/matches/old/recordings/1/overview"}
	live := []string{"/viewer/matches/over", "/viewer/matches/over/live", "/v1/matches/over:follow"}
	const download = "/v1/matches/old/recordings/1"

	for query, public := range map[string]bool{"": false, "?public=false": false, "?public=0": false, "?public": true, "?public=true": true} {
		if strings.Contains(toygame.Said(t, u.get(download+query).body), toygame.TeamChat) == public {
			t.Errorf("the download with %q: public should be %t", query, public)
		}
		for _, route := range stored {
			if r := u.get(route + query); r.code != 200 || r.says(toygame.TeamChat) == public {
				t.Errorf("%s%s: %d, and public should be %t", route, query, r.code, public)
			}
		}
		for _, route := range live {
			r := u.firstLine(route + query)
			if over := r.says("is over") || r.says("STORED") || r.says(`"stamp":"stored`); over == public || r.code != 200 && !over {
				t.Errorf("%s%s: %d %s, and public should be %t", route, query, r.code, r.body, public)
			}
		}
	}
	for _, route := range append(append(stored, live...), download) {
		wantReply(t, u.get(route+"?public=maybe"), 400, "must be true or false")
		wantReply(t, u.get(route+"?pubilc=true"), 400, "unknown parameter")
	}
}

func TestTimesAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	u := startNode(t).as("")
	start := u.importOld("old", nil).GetStartTime().AsTime()
	east := time.FixedZone("", 2*60*60)
	for step, layout := range map[time.Duration]string{
		24 * time.Hour: time.DateOnly, time.Minute: "2006-01-02T15:04", time.Second: time.DateTime, 2 * time.Second: time.RFC3339,
	} {
		this, next := url.QueryEscape(start.Format(layout)), url.QueryEscape(start.Add(step).Format(layout))
		if len(u.list("since="+this+"&until="+next)) != 1 || len(u.list("since="+next))+len(u.list("until="+this)) != 0 {
			t.Errorf("the match of %v should lie from %s to %s", start, this, next)
		}
	}
	for _, query := range []string{"since=" + start.In(east).Format(time.RFC3339), "since=&until="} {
		if len(u.list(query)) != 1 {
			t.Errorf("%s does not find the match", query)
		}
	}
	wantReply(t, u.get("/v1/matches?until=31.01.2030"), 400, `\"until\" must be a date or a time, such as 2030-01-31`)
}

func TestStatesAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	u := startNode(t).as("")
	u.importOld("old", nil)
	for query, found := range map[string]int{"state=stored": 1, "state=failed&state=MATCH_STATE_STORED": 1, "state=Failed": 0, "state=1": 0} {
		if got := u.list(query); len(got) != found {
			t.Errorf("%s finds %q", query, got)
		}
	}
	for _, route := range []string{"/v1/matches", "/v1/totals.csv"} {
		wantReply(t, u.get(route+"?state=stored&state=over"), 400, `\"over\" is not a state of a match: choose pending,`)
	}
	wantReply(t, u.get("/v1/matches?pageSize=all"), 400, "must be a number")
}

func TestBodyWithAByteOrderMark(t *testing.T) {
	t.Parallel()
	admin := startNode(t).admin()
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for _, save := range []func(string) (string, error){unicode.UTF8BOM.NewEncoder().String, utf16.String} {
		wantReply(t, admin.http("POST", "/v1/matches", must(save(`{"serverId": "one", "matchId": "día"}`+"\r\n"))), 200, `"día"`)
		wantReply(t, admin.http("POST", "/viewer/session", must(save(`{"token": "`+admin.secret+`"}`))), 200, `"staff":true`)
	}
}
