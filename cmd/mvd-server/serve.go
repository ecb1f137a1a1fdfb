package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/q3mvd/mvd/cmd/mvd-server/internal/stores"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/live"
	"github.com/q3mvd/mvd/internal/notify"
	"github.com/q3mvd/mvd/internal/spool"
	"github.com/q3mvd/mvd/internal/version"
	"github.com/q3mvd/mvd/recorder"
	"github.com/q3mvd/mvd/service"
	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/web"
)

// stopTime is the longest from a signal to the exit. Whatever hangs by then is
// left as a crash would leave it, which loses nothing that was acknowledged.
const stopTime = 9 * time.Second

func serve(command *cobra.Command, o *options) error {
	ctx, log := command.Context(), o.logger()
	go paceCollector(ctx)
	log.Info("starting", "version", version.String(), "catalog", o.catalogName())
	stopped := make(chan error, 1)
	go func() { stopped <- run(ctx, o, log, command.OutOrStdout()) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	log.Info("stopping")
	select {
	case err := <-stopped:
		if !errors.Is(err, context.Canceled) { // as a signal during the start gives
			return err
		}
	case <-time.After(stopTime):
		log.Warn("leaving before all work has ended: the next start takes it up")
	}
	return nil
}

func run(ctx context.Context, o *options, log *slog.Logger, out io.Writer) (err error) {
	p := service.Parts{Log: log, Metrics: newRegistry(), Pages: web.Handler(), Scratch: archive.Scratch(o.inData("scratch"))}
	if p.Catalog, err = o.openCatalog(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Catalog.Close()) }()
	if o.demo {
		if err := checkDemo(ctx, p.Catalog); err != nil {
			return err
		}
	}
	if p.Store, err = o.openStore(ctx); err != nil {
		return err
	}
	finishCheck, err := stores.Check(ctx, p.Store, log)
	if err != nil {
		return err
	}
	if p.Store, err = archive.Paired(ctx, p.Catalog, p.Store, log); err != nil {
		return err
	}
	var mirror storage.Store
	if p.Catalog.Shared() {
		mirror = p.Store
		if o.storage == "" {
			log.Warn("the files are in this node's data folder: a second node needs a --storage that all of them share")
		}
	}
	if p.Spool, err = spool.Open(o.inData("spool"), mirror); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Spool.Close()) }()
	// The spool's lock has shown that no other process uses this folder.
	if err := p.Scratch.Reset(); err != nil {
		return err
	}

	p.Recorder = recorder.New(o.recorder, p.Catalog, p.Store, p.Spool, log, p.Metrics)
	p.Archive = &archive.Archive{Catalog: p.Catalog, Store: p.Store, Scratch: p.Scratch, Log: log, Rules: o.retain, DryRun: o.dryRun, LinkLife: o.linkLife(p.Store)}
	if err := resumeBackup(ctx, p.Archive, log); err != nil {
		return err
	}
	tv, err := o.listenTV()
	if err != nil {
		return err
	}
	o.service.AllowOrigins = strings.Join(o.origins, " ")
	api, err := service.New(ctx, o.service, p)
	if err != nil {
		return err
	}
	o.webhook.LiveDelay = o.service.LiveDelay
	hooks, err := notify.New(ctx, o.webhook, p.Catalog, api, log, p.Metrics)
	if err != nil {
		return err
	}
	if o.webhook.HasDiscord() && o.service.URL == nil {
		log.Warn("set --url to where people reach this service, or the links in Discord will lead here", "url", api.URL())
	}

	group, ctx := errgroup.WithContext(ctx)
	for _, part := range []func(context.Context) error{finishCheck, p.Catalog.Run, p.Recorder.Run, p.Archive.Run, hooks.Run, api.Run} {
		group.Go(func() error { return part(ctx) })
	}
	if o.webhook.WantsGames() {
		group.Go(func() error { return live.Scorer{Catalog: p.Catalog, Spool: p.Spool, Log: log}.Run(ctx) })
	}
	if o.compactAfter > 0 {
		group.Go(func() error { return o.compactor(p).Run(ctx) })
	}
	if tv != nil {
		group.Go(func() error { return o.runTV(ctx, tv, api, p) })
	}
	if o.demo {
		group.Go(func() error { return runDemo(ctx, out, api, p.Catalog, o.service.TV) })
	}
	return group.Wait()
}

func newRegistry() *prometheus.Registry {
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "mvd_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version.String()},
	})
	build.Set(1)
	registry := prometheus.NewRegistry()
	registry.MustRegister(build, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}
