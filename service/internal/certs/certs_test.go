package certs

import (
	"crypto/x509"
	"log/slog"
	"os"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed/tlstest"
)

func TestServesTheLastPairThatMatched(t *testing.T) {
	files, log := tlstest.New(t), slog.New(slog.DiscardHandler)
	pair, err := Load(files.CertFile, files.KeyFile, log)
	if err != nil {
		t.Fatal(err)
	}
	serves := func(when string, want *x509.Certificate) {
		t.Helper()
		if got, err := pair.Config().GetCertificate(nil); err != nil || !got.Leaf.Equal(want) {
			t.Errorf("%s: the wrong certificate, or %v", when, err)
		}
	}
	serves("after a renewal", files.Issue())
	renewed := files.Issue()
	serves("after another", renewed)

	if err := os.Rename(tlstest.New(t).CertFile, files.CertFile); err != nil {
		t.Fatal(err)
	}
	serves("with a new certificate and the old key", renewed)
	if _, err := Load(files.CertFile, files.KeyFile, log); err == nil {
		t.Error("a start with such a pair succeeded")
	}
	if err := os.Remove(files.KeyFile); err != nil {
		t.Fatal(err)
	}
	serves("with no key", renewed)
	serves("once mended", files.Issue())
}
