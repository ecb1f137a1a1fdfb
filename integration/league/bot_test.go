package league

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/proc"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
)

// match is read with encoding/json, as by a program that has never seen the proto.
type match struct {
	MatchID, ServerID, State, EndReason, StartTime, EndTime string
	Labels                                                  map[string]string
	Hold                                                    bool
	Recordings                                              []recording
}

type recording struct {
	Map, SHA256, DownloadURL, SizeBytes string
	Frames                              int
	Gaps, Players, Teams                []any
}

// caller speaks JSON with one token.
type caller struct {
	t      *testing.T
	server *mvdtest.Server
	token  string
}

// call makes a call that must succeed, and decodes its answer unless into is nil.
func (c caller) call(into any, method, path, body string, args ...any) {
	c.t.Helper()
	answer, err := fetch(c.server.Client, method, c.server.URL+path, c.token, fmt.Sprintf(body, args...))
	if err == nil && into != nil {
		err = json.Unmarshal(answer, into)
	}
	if err != nil {
		c.t.Fatalf("%s %s: %v", method, path, err)
	}
}

func (c caller) invite(role, serverID string) caller {
	var made struct{ Secret string }
	c.call(&made, "POST", "/v1/tokens", `{"role":"ROLE_%s","serverId":%q}`, role, serverID)
	return caller{c.t, c.server, made.Secret}
}

func (c caller) list(query string) []match {
	var page struct{ Matches []match }
	c.call(&page, "GET", "/v1/matches?"+query, "")
	return page.Matches
}

func (c caller) await(id, what string, cond func(match) bool) {
	c.t.Helper()
	testbed.Eventually(c.t, id+" "+what, func() bool {
		var m match
		c.call(&m, "GET", "/v1/matches/"+id, "")
		return cond(m)
	})
}

func isRecording(m match) bool { return m.State == "MATCH_STATE_RECORDING" }

func fetch(client *http.Client, method, url, token, body string) ([]byte, error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", response.Status, answer)
	}
	return answer, err
}

// checkDownload fetches a recording's link, with no token.
func checkDownload(client *http.Client, r recording) error {
	file, err := fetch(client, "GET", r.DownloadURL, "", "")
	if sum := sha256.Sum256(file); err == nil && hex.EncodeToString(sum[:]) != r.SHA256 {
		return fmt.Errorf("the download has the hash %x, not %s", sum, r.SHA256)
	}
	return err
}

func dial(t *testing.T, server *mvdtest.Server, options mvdclient.Options) *mvdclient.Client {
	client, err := mvdclient.Dial(server.GRPC, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// command runs mvd-server to its end.
func command(t *testing.T, env []string, args ...string) mvdtest.Result {
	t.Helper()
	var stdout proc.Buffer
	cmd := exec.Command(mvdtest.Binary(t, "mvd-server"), args...)
	cmd.Env, cmd.Dir, cmd.Stdout = proc.Env(env...), t.TempDir(), &stdout
	p := proc.Start(t, cmd)
	code := p.Wait()
	return mvdtest.Result{Stdout: stdout.String(), Stderr: p.Log(), Code: code}
}

// firstToken runs "mvd-server token" on a server's folder.
func firstToken(t *testing.T, server *mvdtest.Server) caller {
	t.Helper()
	made := command(t, nil, "token", "--data", server.Data)
	if made.Code != 0 {
		t.Fatal(made.Stderr)
	}
	return caller{t, server, strings.TrimSpace(made.Stdout)}
}

func TestExampleBot(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "bot")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", program, "../../examples/bot").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	server := mvdtest.StartServer(t, mvdtest.Options{})
	admin := firstToken(t, server)
	bot := admin.invite("BOT", "")
	toygame.Game{Map: "q3dm17", Players: []string{"Sarge"}}.Serve(t, dial(t, server, mvdclient.Options{Token: admin.token}), "eu-1")

	cmd := exec.Command(program)
	cmd.Env = proc.Env("MVD_URL="+server.URL, "MVD_TOKEN="+bot.token)
	chat, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	p := proc.Start(t, cmd)
	say := func(line, answer string) {
		heard := len(p.Log())
		if _, err := fmt.Fprintln(chat, line); err != nil {
			t.Fatal(err)
		}
		p.Await("an answer with "+answer, func() bool { return strings.Contains(p.Log()[heard:], answer) })
	}
	say("start eu-1 cup/final league=cup", "recording cup/final")
	say("start eu-1 other", `"cup/final"`)
	bot.await("cup%2Ffinal", "to record", isRecording)
	say("stop cup/final", "cup/final q3dm17 ")

	found, words := bot.list("label=league=cup"), strings.Fields(p.Log())
	if len(found) != 1 {
		t.Fatalf("the label finds %+v", found)
	}
	if err := checkDownload(server.Client, recording{DownloadURL: words[len(words)-1], SHA256: found[0].Recordings[0].SHA256}); err != nil {
		t.Error(err)
	}
}
