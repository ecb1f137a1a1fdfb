package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/q3mvd/mvd/cmd/internal/settings"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/notify"
	"github.com/q3mvd/mvd/recorder"
	"github.com/q3mvd/mvd/relay"
	"github.com/q3mvd/mvd/service"
)

// options are all the settings. docs/configuration.md describes each.
type options struct {
	flags *pflag.FlagSet

	config, data, storage, database string
	demo                            bool
	logLevel, logFormat             string

	service  service.Config
	recorder recorder.Config
	relay    relay.Config
	origins  []string
	webhook  notify.Config
	retain   []archive.Rule
	dryRun   bool

	compactAfter time.Duration // or 0 for never
}

func defaultOptions() *options {
	o := &options{
		data: "mvd-data", logLevel: "info", logFormat: "text",
		service: service.DefaultConfig(), recorder: recorder.DefaultConfig(), relay: relay.DefaultConfig(),
	}
	if host, err := os.Hostname(); err == nil {
		o.recorder.Node = host
	}
	return o
}

func (o *options) register(command *pflag.FlagSet) {
	f, s, r := pflag.NewFlagSet("", pflag.ContinueOnError), &o.service, &o.recorder
	f.SortFlags = false
	f.Var(settings.Text(&o.config, "FILE"), settings.FileFlag, "YAML file of settings")
	f.Var(settings.Address(&s.GRPC), "grpc", "address for game servers and gRPC")
	f.Var(settings.Address(&s.HTTP), "http", "address for JSON, downloads and pages")
	f.Var(settings.One(&s.URL, "URL", "", parseBaseURL), "url", "where users reach the HTTP port, for links")
	f.Var(settings.Text(&o.data, "DIR"), "data", "folder for the spool, and by default the catalog and the files")
	f.Var(settings.Text(&o.storage, "DIR|URL"), "storage", "folder or s3://BUCKET/PREFIX for the files (default DATA/store)")
	f.Var(settings.One(&o.database, "URL", "", parseDatabase), "database", "postgres:// URL of a catalog that nodes share")
	f.Var(settings.Text(&r.Node, "NAME"), "node", "this node's name in the list of servers")
	settings.Switch(f, &o.demo, "demo", "record a bundled match, and say where to find it")

	f.Var(settings.Text(&s.TLSCert, "FILE"), "tls-cert", "PEM certificate for both ports, read again when it changes")
	f.Var(settings.Text(&s.TLSKey, "FILE"), "tls-key", "PEM key of the certificate")
	settings.Switch(f, &s.Insecure, "insecure", "listen beyond loopback although there are no tokens")
	settings.Switch(f, &s.Public, "public", "let anyone read what a reader's token can")
	f.Var(settings.List(&o.origins, "ORIGIN", service.ParseOrigin), "allow-origin", "a site whose pages may read the API; can be repeated")
	f.Var(settings.Duration(&s.LiveDelay, 0), "live-delay", "how far readers and the public are kept behind the play")
	f.Var(settings.Duration(&s.LinkExpiry, time.Second), "link-expiry", "how long a download link works")
	settings.Switch(f, &s.Presign, "presign", "with S3, make download links that lead to the bucket")

	f.Var(settings.Duration(&r.PreRoll, 0), "pre-roll", "how far before its start a bot's match begins")
	f.Var(settings.Duration(&r.MaxPreRoll, 0), "max-pre-roll", "the most pre-roll that a start can ask for")
	f.Var(settings.Duration(&r.Grace, time.Millisecond), "grace", "how long a match waits for a game server that has gone")
	f.Var(settings.Duration(&r.IdleLimit, time.Millisecond), "idle-limit", "end a match after this long with no players")
	f.Var(settings.Duration(&r.WaitLimit, time.Millisecond), "wait-limit", "cancel a match that has had no frame for this long")
	f.Var(settings.Duration(&r.LengthLimit, time.Millisecond), "length-limit", "end a match after this long")
	f.Var(settings.Int(&r.MinHumans, 0), "min-humans", "drop an automatic match in which fewer humans played")

	f.Var(settings.Int(&r.MaxMatches, 1), "max-matches", "matches that may run at once")
	f.Var(settings.Int(&s.MaxStreams, 1), "max-streams", "game servers on this node, and each role's watches and downloads")
	f.Var(settings.Int(&s.MaxLive, 1), "max-live", "matches that viewers may follow live on this node at once")
	f.Var(settings.Int(&s.Rate, 0), "rate", "calls a second for each token or address; 0 is no limit")
	f.Var(settings.Int(&r.MessageRate, 1), "message-rate", "messages a second to ask of all game servers together; each sends 2 to 10")
	f.Var(settings.Int(&r.Uploads, 1), "uploads", "recordings that are stored at once")
	f.Var(settings.Int(&s.Conversions, 1), "conversions", "downloads that are converted at once")

	f.Var(settings.Address(&s.TV), "tv", "UDP address on which game clients can watch the matches")
	f.Var(settings.Address(&s.TVName), "tv-name", "where viewers reach that address, for tickets")
	f.Var(settings.Int(&o.relay.MaxViewers, 1), "tv-max-viewers", "game clients that may watch at once")
	f.Var(settings.Int(&o.relay.MaxPerAddress, 1), "tv-max-per-address", "game clients that may watch from one address")

	f.Var(settings.List(&o.webhook.URLs, "URL", parseWebhook), "webhook", "where to post events; can be repeated")
	f.Var(settings.One(&o.webhook.Secret, "SECRET", "", parseSecret), "webhook-secret", "whsec_ key that signs events")
	f.Var(settings.List(&o.webhook.Receivers, "URL", parseDiscord), "discord", "a Discord channel's webhook, to post results to; can be repeated")
	f.Var(settings.Records(&o.webhook.Receivers, "FIELDS", parseReceiver), "receiver",
		`a webhook or a Discord channel with a name and filters, as "name=site url=URL events=game.ended"; can be repeated`)
	f.Var(settings.List(&o.retain, "RULE", parseRule), "retain", "[LABEL:]AGE after which matches are deleted; can be repeated")
	settings.Switch(f, &o.dryRun, "retain-dry-run", "only log what retention would delete")
	f.Var(settings.One(&o.compactAfter, "AGE", "", parseCompactAfter), "compact-after", "recode matches that ended this long ago to a sixth of their size, while idle")

	f.Var(settings.Choice(&o.logLevel, "debug", "info", "warn", "error"), "log-level", "debug, info, warn or error")
	f.Var(settings.Choice(&o.logFormat, "text", "json"), "log-format", "text or json")
	settings.Switch(f, &s.Pprof, "pprof", "serve profiles to admins at /debug/pprof/")
	o.flags = f
	command.AddFlagSet(f)
}

func parseBaseURL(text string) (*url.URL, error) {
	u, err := settings.ParseURL(text)
	if err == nil {
		err = service.CheckURL(u)
	}
	return u, err
}

func parseDatabase(text string) (string, error) {
	if !strings.HasPrefix(text, "postgres://") && !strings.HasPrefix(text, "postgresql://") {
		return "", errors.New("it must begin with postgres://, or be left out for SQLite")
	}
	if _, err := url.Parse(text); err != nil {
		return "", errors.New("it is not a valid URL: percent-encode any punctuation in the password")
	}
	return text, nil
}

func parseSecret(text string) (string, error) { return text, notify.CheckSecret(text) }

// flagError does not quote a bad value, which may be a secret. Where it cannot
// be, the reason quotes it.
func flagError(_ *cobra.Command, err error) error {
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s: %w", bad.GetFlag().Name, bad.Unwrap())
	}
	return err
}

// then returns a command's action: to complete the settings, and then run.
func (o *options) then(run func(*cobra.Command, *options) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, _ []string) error {
		if err := settings.Apply(o.flags, os.Getenv); err != nil {
			return err
		}
		if err := o.check(); err != nil {
			return err
		}
		if err := run(command, o); err != nil {
			return failure{err}
		}
		return nil
	}
}

// check finds what is wrong with the settings taken together.
func (o *options) check() error {
	const longestLink = 7 * 24 * time.Hour // S3's limit
	switch {
	case (o.service.TLSCert == "") != (o.service.TLSKey == ""):
		return errors.New("tls-cert and tls-key must be set together")
	case o.demo && o.service.TLSCert != "":
		return errors.New("demo does not go with tls-cert")
	case o.recorder.PreRoll > o.recorder.MaxPreRoll && o.recorder.PreRoll != recorder.DefaultConfig().PreRoll: // the default yields
		return fmt.Errorf("pre-roll (%v) is more than max-pre-roll (%v)", o.recorder.PreRoll, o.recorder.MaxPreRoll)
	case o.service.LinkExpiry > longestLink:
		return errors.New("link-expiry is more than 7d")
	}
	return o.webhook.Check()
}

func (o *options) logger() *slog.Logger {
	levels := map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}
	handling := &slog.HandlerOptions{Level: levels[o.logLevel]}
	if o.logFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, handling))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, handling))
}
