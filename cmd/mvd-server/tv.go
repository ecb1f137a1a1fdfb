package main

import (
	"context"
	"fmt"
	"net"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/q3mvd/mvd/relay"
	"github.com/q3mvd/mvd/service"
)

const demoRelay = "127.0.0.1:27970"

// listenTV takes the relay's port, and notes the address that it got. It returns nil if there is to be no relay.
func (o *options) listenTV() (conn *net.UDPConn, err error) {
	switch {
	case o.service.TV != "":
		conn, err = relay.Listen(o.service.TV)
	case o.demo:
		if conn, err = relay.Listen(demoRelay); err != nil { // another demo or "mvd tv" has it
			conn, err = relay.Listen("127.0.0.1:0")
		}
	default:
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("tv: %w", err)
	}
	o.service.TV = conn.LocalAddr().String()
	return conn, nil
}

// runTV serves the node's matches to game clients until ctx ends.
func (o *options) runTV(ctx context.Context, conn *net.UDPConn, api *service.Service, p service.Parts) error {
	tv := relay.New(conn, api.Library(), o.relay, p.Log)
	p.Metrics.MustRegister(prometheus.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "mvd_tv_viewers", Help: "Game clients on the relay."},
		func() float64 { return float64(tv.Viewers()) }))
	p.Log.Info("relaying", "tv", o.service.TV)
	return tv.Run(ctx)
}
