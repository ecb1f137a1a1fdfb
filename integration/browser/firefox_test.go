package browser

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/proc"
)

func TestFirefox(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.store("final", testbed.Game(t, "rematch"), nil)
	s.store("other", twoPlayers.File(t, 1), nil)
	f := startFirefox(t)

	f.call("WebDriver:Navigate", map[string]any{"url": s.URL})
	f.typeInto("[name=token]", s.secret+enterKey)
	f.await(`$(".who").textContent === "anna" && $$(".matches > li").length === 2`)
	f.typeInto(searchBox, "GELY")
	f.await(`$("[role=option]").textContent === "AngelyssPlayer" && $$(".matches > li").length === 1`)
	f.click("[role=option]")
	f.await(`location.search === "?player=Angelyss"`)
	f.click(".matches .title a")
	f.await(`$(".roster").textContent.includes("Sarge")`)
	f.click(".play")
	f.await(`$(".stage canvas").dataset.time > 500`)

	f.click(".masthead button")
	f.await(`$(".sign-in") && !$(".stage")`)
	f.call("WebDriver:Back", map[string]any{})
	f.await(`location.pathname === "/" && $(".sign-in") && !$(".matches")`)
}

// firefox drives Firefox through its own protocol, Marionette: each message is JSON, after its length and a colon.
type firefox struct {
	t       *testing.T
	conn    net.Conn
	answers *bufio.Reader
}

// enterKey is WebDriver's code for that key.
const enterKey = "\ue007"

// firefoxSettings keep the browser from looking up any name, and from calling home.
var firefoxSettings = map[string]any{
	"network.dns.disabled": true, "network.trr.mode": 5, "network.proxy.type": 0,
	"network.captive-portal-service.enabled": false, "network.connectivity-service.enabled": false,
	"app.update.enabled": false, "app.normandy.enabled": false, "extensions.update.enabled": false, "media.gmp-manager.updateEnabled": false,
	"toolkit.telemetry.enabled": false, "datareporting.policy.dataSubmissionEnabled": false, "datareporting.healthreport.uploadEnabled": false,
	"browser.safebrowsing.malware.enabled": false, "browser.safebrowsing.phishing.enabled": false,
	"services.settings.server": "data:,#remote-settings-dummy/v1", "app.shield.optoutstudies.enabled": false, "nimbus.rollouts.enabled": false,
	"dom.ipc.processPrelaunch.enabled": false, // spare processes only slow the start
}

func startFirefox(t *testing.T) *firefox {
	program, profile, addr := testbed.Program(t, "firefox-esr"), t.TempDir(), testbed.FreeAddr(t)
	settings := fmt.Sprintf("user_pref(\"marionette.port\", %s);\n", strings.TrimPrefix(addr, "127.0.0.1:"))
	for name, value := range firefoxSettings {
		settings += fmt.Sprintf("user_pref(%q, %#v);\n", name, value)
	}
	must(0, os.WriteFile(filepath.Join(profile, "user.js"), []byte(settings), 0o600))
	cmd := exec.Command(program, "--headless", "--marionette", "--no-remote", "--profile", profile)
	cmd.Env = proc.Env("HOME="+profile, "MOZ_CRASHREPORTER_DISABLE=1", "MOZ_REMOTE_SETTINGS_DEVTOOLS=1")

	f := &firefox{t: t}
	proc.Start(t, cmd).Await("Firefox listened", func() bool {
		var err error
		f.conn, err = net.Dial("tcp", addr)
		return err == nil
	})
	t.Cleanup(func() { _ = f.conn.Close() })
	f.answers = bufio.NewReader(f.conn)
	f.read() // its greeting
	f.call("WebDriver:NewSession", map[string]any{})
	t.Cleanup(func() {
		if t.Failed() {
			text, _ := f.run("return document.body.innerText")
			t.Logf("the page says:\n%.2000v", text)
		}
	})
	return f
}

func (f *firefox) read() []byte {
	var length int
	must(0, f.conn.SetDeadline(time.Now().Add(testbed.Patience)))
	if _, err := fmt.Fscanf(f.answers, "%d:", &length); err != nil {
		f.t.Fatalf("Firefox does not answer: %v", err)
	}
	message := make([]byte, length)
	must(io.ReadFull(f.answers, message))
	return message
}

// try returns a command's value, or its error.
func (f *firefox) try(command string, parameters map[string]any) (value, problem any) {
	message := must(json.Marshal([]any{0, 1, command, parameters}))
	must(fmt.Fprintf(f.conn, "%d:%s", len(message), message))
	var answer [4]any // its kind, its number, an error and a result
	must(0, json.Unmarshal(f.read(), &answer))
	result, _ := answer[3].(map[string]any)
	return result["value"], answer[2]
}

func (f *firefox) call(command string, parameters map[string]any) any {
	f.t.Helper()
	value, problem := f.try(command, parameters)
	if problem != nil {
		f.t.Fatalf("%s %v: %v", command, parameters, problem)
	}
	return value
}

func (f *firefox) run(code string) (value, problem any) {
	return f.try("WebDriver:ExecuteScript", map[string]any{"script": code, "args": []any{}})
}

// await returns once an expression is true. An error counts as false, since the page may be loading.
func (f *firefox) await(expression string, values ...any) {
	f.t.Helper()
	testbed.Eventually(f.t, expression, func() bool {
		holds, _ := f.run(script("return !!("+expression+")", values))
		return holds == true
	})
}

func (f *firefox) find(selector string) any {
	f.t.Helper()
	f.await(`$(%s)`, selector)
	element := f.call("WebDriver:FindElement", map[string]any{"using": "css selector", "value": selector})
	return element.(map[string]any)["element-6066-11e4-a52e-4f735466cecf"] // the key is WebDriver's
}

func (f *firefox) click(selector string) {
	f.t.Helper()
	f.call("WebDriver:ElementClick", map[string]any{"id": f.find(selector)})
}

func (f *firefox) typeInto(selector, text string) {
	f.t.Helper()
	f.call("WebDriver:ElementSendKeys", map[string]any{"id": f.find(selector), "text": text})
}
