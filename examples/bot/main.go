// Command bot is a small match bot that needs only JSON over HTTP. It reads what
// a chat bot would hear, a command a line, and answers on standard output:
//
//	start SERVER MATCH [KEY=VALUE]...
//	stop MATCH
//
// MVD_URL names the service, and MVD_TOKEN is a bot's token.
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

type match struct {
	MatchID, State, EndReason string
	Recordings                []struct{ Map, Duration, DownloadURL string }
}

func main() {
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		if err := obey(strings.Fields(lines.Text())); err != nil {
			fmt.Println("sorry:", err)
		}
	}
	if err := lines.Err(); err != nil {
		log.Fatal(err)
	}
}

func obey(words []string) error {
	switch {
	case len(words) >= 3 && words[0] == "start":
		return start(words[1], words[2], words[3:])
	case len(words) == 2 && words[0] == "stop":
		return stop(words[1])
	}
	return errors.New(`say "start SERVER MATCH [KEY=VALUE]..." or "stop MATCH"`)
}

// start names the match itself, which is what makes a repeated call harmless.
func start(serverID, matchID string, pairs []string) error {
	labels := map[string]string{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		labels[key] = value
	}
	m, err := call(http.MethodPost, "/v1/matches", map[string]any{"serverId": serverID, "matchId": matchID, "labels": labels})
	if err == nil {
		fmt.Println("recording", m.MatchID)
	}
	return err
}

// stop polls until the files are stored. A bot with a web server would take a webhook instead.
func stop(matchID string) error {
	path := "/v1/matches/" + url.PathEscape(matchID)
	m, err := call(http.MethodPost, path+":stop", struct{}{})
	for err == nil && m.State == "MATCH_STATE_FINALIZING" {
		time.Sleep(250 * time.Millisecond)
		m, err = call(http.MethodGet, path, nil)
	}
	if err != nil {
		return err
	}
	if m.State != "MATCH_STATE_STORED" {
		return fmt.Errorf("%s has no demo: %s, %s", m.MatchID, m.State, m.EndReason)
	}
	for _, r := range m.Recordings {
		fmt.Println(m.MatchID, r.Map, r.Duration, r.DownloadURL)
	}
	return nil
}

// call tries again for a minute while the service is away or busy.
func call(method, path string, body any) (m match, err error) {
	for range 60 {
		var again bool
		if again, err = try(method, path, body, &m); !again {
			break
		}
		time.Sleep(time.Second)
	}
	return m, err
}

var client = &http.Client{Timeout: 30 * time.Second}

func try(method, path string, body, result any) (again bool, err error) {
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return false, err
		}
	}
	request, err := http.NewRequest(method, cmp.Or(os.Getenv("MVD_URL"), "http://127.0.0.1:7961")+path, &content)
	if err != nil {
		return false, err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("MVD_TOKEN"))
	response, err := client.Do(request)
	if err != nil {
		return true, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return false, json.NewDecoder(response.Body).Decode(result)
	}
	refusal := struct{ Message string }{response.Status}
	_ = json.NewDecoder(response.Body).Decode(&refusal) // a proxy's error page is not JSON
	return response.StatusCode == http.StatusTooManyRequests || response.StatusCode > http.StatusInternalServerError, errors.New(refusal.Message)
}
