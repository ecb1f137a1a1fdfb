// Package certs serves a TLS certificate from files that may be renewed at any time.
package certs

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
)

// Pair is a certificate and its key. Each handshake gets what the files now
// hold or, while they are missing or do not match, the last pair that did.
type Pair struct {
	certFile, keyFile string
	log               *slog.Logger

	mu        sync.Mutex
	cert, key []byte // as last read
	current   *tls.Certificate
	failing   bool
}

// Load reads a pair of PEM files.
func Load(certFile, keyFile string, log *slog.Logger) (*Pair, error) {
	p := &Pair{certFile: certFile, keyFile: keyFile, log: log}
	if err := p.reload(); err != nil {
		return nil, err
	}
	return p, nil
}

// Config returns a server's configuration.
func (p *Pair) Config() *tls.Config {
	return &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return p.get(), nil },
	}
}

// Expiry returns when the certificate in use runs out.
func (p *Pair) Expiry() time.Time { return p.get().Leaf.NotAfter }

func (p *Pair) get() *tls.Certificate {
	p.mu.Lock()
	defer p.mu.Unlock()
	err := p.reload()
	if err != nil && !p.failing {
		p.log.Warn("keeping the old TLS certificate", "error", err)
	}
	p.failing = err != nil
	return p.current
}

// reload compares contents, since a renewal can keep a file's size and time.
// Reading two small files costs little beside a handshake.
func (p *Pair) reload() error {
	cert, certErr := os.ReadFile(p.certFile)
	key, keyErr := os.ReadFile(p.keyFile)
	if err := errors.Join(certErr, keyErr); err != nil {
		return err
	}
	if p.current != nil && bytes.Equal(cert, p.cert) && bytes.Equal(key, p.key) {
		return nil
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return fmt.Errorf("%s and %s: %w", p.certFile, p.keyFile, err)
	}
	p.cert, p.key, p.current = cert, key, &pair
	p.log.Info("loaded the TLS certificate", "file", p.certFile, "expires", pair.Leaf.NotAfter)
	return nil
}
