# Prometheus rules for a scrape job named "mvd". docs/operations.md says what to do about each.
groups:
  - name: mvd
    rules:
      - alert: MvdDown
        expr: up{job="mvd"} == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} does not answer. Game servers buffer about ten minutes."

      - alert: MvdFramesLost
        expr: increase(mvd_gaps_total[10m]) > 0
        labels: { severity: page }
        annotations:
          summary: A recording has a gap, or is lost.

      - alert: MvdStartsRefused
        expr: increase(mvd_refusals_total[5m]) > 0
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} has no room for new matches. Game servers buffer about ten minutes."

      - alert: MvdMatchCutShort
        expr: increase(mvd_cut_short_total{reason!="idle_limit"}[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "A match ended without a stop ({{ $labels.reason }})."

      - alert: MvdAcknowledgementsSlow
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(mvd_ack_delay_seconds_bucket[5m]))) > 5
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "Frames wait over 5 s for the disk on {{ $labels.instance }}."

      - alert: MvdUploadsStuck
        expr: mvd_oldest_upload_age_seconds > 600
        labels: { severity: page }
        annotations:
          summary: A finished match has waited ten minutes for the store.

      - alert: MvdSpoolLarge
        expr: mvd_spool_bytes > 10 * 1024 * 1024 * 1024
        labels: { severity: warning }
        annotations:
          summary: "The spool on {{ $labels.instance }} holds over 10 GiB."

      - alert: MvdCallsFailing
        expr: sum by (instance) (rate(mvd_calls_total{code=~"Internal|Unavailable|DataLoss"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Calls keep failing on {{ $labels.instance }}."

      - alert: MvdTurningCallersAway
        expr: sum by (instance, reason) (rate(mvd_turned_away_total{reason!~"rate|unknown_tokens"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps turning callers away for {{ $labels.reason }}."

      - alert: MvdWebhookStuck
        expr: mvd_oldest_webhook_age_seconds > 1800
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.receiver }} has not taken an event for half an hour."

      - alert: MvdCertificateExpiring
        expr: mvd_tls_expiry_timestamp_seconds - time() < 7 * 86400
        labels: { severity: warning }
        annotations:
          summary: "The TLS certificate of {{ $labels.instance }} runs out within a week."
