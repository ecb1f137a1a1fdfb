// Package clustertest runs several mvd-server nodes on a real PostgreSQL and a real S3 server.
package clustertest

import (
	"slices"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/pgtest"
	"github.com/q3mvd/mvd/internal/testbed/s3test"
)

// Cluster is its nodes and what they share.
type Cluster struct {
	// Nodes are named "a", "b" and so on.
	Nodes    []*mvdtest.Server
	Postgres *pgtest.Server
	Database string // its URL
	S3       *s3test.Server
	Store    *s3test.Proxy // through which the nodes reach S3
}

// Storage is the value of the nodes' --storage.
var Storage = s3test.URL("league")

// New starts PostgreSQL and S3, and prepares nodes with these flags besides their own.
func New(t testing.TB, nodes int, flags ...string) *Cluster {
	t.Helper()
	c := &Cluster{Postgres: pgtest.Start(t), S3: s3test.Start(t)}
	c.Database, c.Store = c.Postgres.Database(t), c.S3.Proxy()
	for i := range nodes {
		own := []string{"--node", string(rune('a' + i)), "--database", c.Database, "--storage", Storage}
		c.Nodes = append(c.Nodes, mvdtest.NewServer(t, mvdtest.Options{Flags: slices.Concat(own, flags), Env: c.Store.Env()}))
	}
	return c
}

// BehindPooler makes the nodes reach PostgreSQL through PgBouncer, in a pool mode.
func (c *Cluster) BehindPooler(t testing.TB, mode string) *Cluster {
	t.Helper()
	pooled := c.Postgres.Pooler(t, mode).Via(c.Database)
	for _, node := range c.Nodes {
		node.Flags[slices.Index(node.Flags, c.Database)] = pooled
	}
	return c
}

// Start starts all nodes at the same moment, and waits until each is healthy.
func (c *Cluster) Start() *Cluster {
	for _, node := range c.Nodes {
		node.Launch()
	}
	for _, node := range c.Nodes {
		node.AwaitHealthy()
	}
	return c
}

// Addr lists the nodes' gRPC addresses, as a client takes them.
func (c *Cluster) Addr() string {
	var addrs []string
	for _, node := range c.Nodes {
		addrs = append(addrs, node.GRPC)
	}
	return strings.Join(addrs, ",")
}

// Node returns the node with this name.
func (c *Cluster) Node(name string) *mvdtest.Server { return c.Nodes[name[0]-'a'] }
