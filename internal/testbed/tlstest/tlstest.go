// Package tlstest issues certificates for servers on loopback.
package tlstest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Certs is a private authority and a server certificate from it, as PEM files.
type Certs struct {
	CAFile, CertFile, KeyFile string

	t     testing.TB
	ca    *x509.Certificate
	caKey *ecdsa.PrivateKey
}

// New makes an authority, and a certificate for localhost, 127.0.0.1 and ::1.
func New(t testing.TB) *Certs {
	t.Helper()
	dir := t.TempDir()
	c := &Certs{
		CAFile:   filepath.Join(dir, "ca.pem"),
		CertFile: filepath.Join(dir, "cert.pem"),
		KeyFile:  filepath.Join(dir, "key.pem"),
		t:        t,
	}
	c.ca, c.caKey = c.sign(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "mvd test authority"},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	})
	c.write(c.CAFile, "CERTIFICATE", c.ca.Raw)
	c.Issue()
	return c
}

// Issue replaces CertFile and KeyFile, as a renewal would, and returns the new certificate.
// It is for hosts, or for loopback if none are given.
func (c *Certs) Issue(hosts ...string) *x509.Certificate {
	c.t.Helper()
	if len(hosts) == 0 {
		hosts = []string{"localhost", "127.0.0.1", "::1"}
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: hosts[0]},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	cert, key := c.sign(template)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	c.must(err)
	c.write(c.KeyFile, "PRIVATE KEY", der)
	c.write(c.CertFile, "CERTIFICATE", cert.Raw)
	return cert
}

// ClientConfig trusts this authority alone.
func (c *Certs) ClientConfig() *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(c.ca)
	return &tls.Config{RootCAs: roots}
}

// ServerConfig serves the certificate that is now in CertFile.
func (c *Certs) ServerConfig() *tls.Config {
	c.t.Helper()
	pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	c.must(err)
	return &tls.Config{Certificates: []tls.Certificate{pair}}
}

// HTTPClient trusts this authority alone, and makes a new connection for each request.
func (c *Certs) HTTPClient() *http.Client {
	return &http.Client{Transport: &http.Transport{TLSClientConfig: c.ClientConfig(), DisableKeepAlives: true}}
}

// sign makes a key and its certificate, which signs itself while there is no authority yet.
func (c *Certs) sign(template *x509.Certificate) (*x509.Certificate, *ecdsa.PrivateKey) {
	c.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	c.must(err)
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	parent, signer := c.ca, c.caKey
	if parent == nil {
		parent, signer = template, key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	c.must(err)
	cert, err := x509.ParseCertificate(der)
	c.must(err)
	return cert, key
}

func (c *Certs) write(path, kind string, der []byte) {
	c.t.Helper()
	c.must(os.WriteFile(path+".new", pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	c.must(os.Rename(path+".new", path))
}

func (c *Certs) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}
