// Package league tests mvd-server as an operator runs it: a real process with
// TLS, tokens, S3, webhooks and a bot. One test follows docs/league.md through a night on a real game server.
package league
