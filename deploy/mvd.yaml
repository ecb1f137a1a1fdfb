# Settings for a league's service. docs/configuration.md has every key.
data: /var/lib/mvd
grpc: 0.0.0.0:7960
http: 0.0.0.0:7961
url: https://mvd.example.org:7961
tls-cert: /etc/mvd/cert.pem
tls-key: /etc/mvd/key.pem
log-format: json

live-delay: 90s
public: false
min-humans: 2

# storage: s3://my-league/demos
# discord: https://discord.com/api/webhooks/ID/TOKEN
# webhook:
#   - https://example.org/hooks/mvd
# compact-after: 30d
# retain:
#   - kind=scrim:14d
