package game

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	mvd "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/internal/testbed/cclient"
	"github.com/q3mvd/mvd/internal/testbed/game"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/netfault"
	"github.com/q3mvd/mvd/internal/testbed/tlstest"
)

// startSecured starts a service with TLS and tokens, and returns an admin's token too.
func startSecured(t *testing.T, certs *tlstest.Certs) (*service, string) {
	t.Helper()
	server := mvdtest.NewServer(t, mvdtest.Options{TLS: certs, Flags: []string{"--tls-cert", certs.CertFile, "--tls-key", certs.KeyFile}})
	secret, err := exec.Command(mvdtest.Binary(t, "mvd-server"), "token", "--data", server.Data).Output()
	must(t, err)
	server.Restart()
	token := strings.TrimSpace(string(secret))
	return connect(t, server, mvd.Options{CAFile: certs.CAFile, Token: token}), token
}

func byName(addr string) string { return strings.Replace(addr, "127.0.0.1", "localhost", 1) }

func TestTLSCarriesAMatchThroughACut(t *testing.T) {
	t.Parallel()
	certs := tlstest.New(t)
	s, token := startSecured(t, certs)
	link := netfault.Start(t, s.GRPC)
	player, input := startFed(t, cclient.Options{Addr: link.Addr, CAFile: certs.CAFile, Token: token, Match: "m", Variant: cclient.Address})
	input.feed(0.5)
	s.awaitRecording("m")
	link.Cut()
	input.finish()
	wantExit(t, player, 0)
	s.recording("m").wantEngineBytes(t, "restarts")
}

func TestWrongPeerIsRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	certs := tlstest.New(t)
	certs.Issue("other.example")
	secured := mvdtest.NewServer(t, mvdtest.Options{Flags: []string{"--tls-cert", certs.CertFile, "--tls-key", certs.KeyFile}})
	secured.Launch()
	awaitLog(secured.Process, "listening")
	plain := startService(t)

	for want, options := range map[string]cclient.Options{
		"hostname mismatch":            {Addr: byName(secured.GRPC), CAFile: certs.CAFile},
		"IP address mismatch":          {Addr: secured.GRPC, CAFile: certs.CAFile},
		"certificate is not trusted":   {Addr: secured.GRPC, CAFile: tlstest.New(t).CAFile},
		"unable to get local issuer":   {Addr: secured.GRPC, TLS: true},
		"from the CA file /not/there":  {Addr: secured.GRPC, CAFile: "/not/there"},
		"does it want TLS":             {Addr: secured.GRPC},
		"TLS: wrong version number":    {Addr: plain.GRPC, CAFile: certs.CAFile},
		"is this the gRPC port":        {Addr: plain.HTTP},
		"the token file /not/there: N": {Addr: plain.GRPC, TokenFile: "/not/there"},
	} {
		options.Variant = cclient.Address
		player := cclient.Start(t, options)
		awaitLog(player, want)
		if strings.Contains(player.Log(), "connected to") {
			t.Errorf("it connected despite %q", want)
		}
		player.Kill()
	}
}

func TestTapUsesTLSByHostNameAndPicksUpAMendedToken(t *testing.T) {
	t.Parallel()
	certs := tlstest.New(t)
	s, token := startSecured(t, certs)
	tokenFile := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(tokenFile, []byte("wrong\n"), 0o600))
	g := game.Start(t, game.Options{Addr: byName(s.GRPC), Cvars: map[string]string{
		"sv_mvdtls": "1", "sv_mvdca": certs.CAFile, "sv_mvdtokenfile": tokenFile,
	}})
	g.Command("sv_mvdrecord m")
	g.Await("the token was refused", func() bool { return strings.Contains(g.Command("sv_mvdstatus"), "token") })
	if output := g.Command("set sv_mvdtokenfile /etc/hostname"); !strings.Contains(output, "write protected") {
		t.Errorf("the console can point the token at another file: %s", output)
	}

	must(t, os.WriteFile(tokenFile, []byte(token+"\n"), 0o600))
	s.awaitRecording("m")
	g.Command("sv_mvdstop")
	s.recording("m").wantEveryFrame(t)
	if strings.Contains(g.Log(), token) {
		t.Error("the console shows the token")
	}
}
