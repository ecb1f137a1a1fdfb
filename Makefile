# docs/development.md describes these targets.

# One set of flags for tests, linters and releases, so that they share compiled packages.
export GOFLAGS += -trimpath

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
DIST ?= dist
RELEASE = mvd-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)
LDFLAGS = -X github.com/q3mvd/mvd/internal/version.release=$(VERSION)
GO_BUILD = CGO_ENABLED=0 go build -buildvcs=false

.PHONY: build deps test test-go test-c lint lint-go lint-proto lint-c lint-web generate bench bench-go bench-c bench-service dist clean

build:
	$(GO_BUILD) -ldflags='$(LDFLAGS)' -o bin/ ./cmd/...

deps:
	tools/install-packages
	tools/path versitygw >/dev/null
	tools/path rclone >/dev/null

test: test-go test-c

# Most tests wait for other processes, so more of them run at once than there are cores.
test-go: deps
	go test -race -vet=off -p 3 -parallel 6 -timeout 15m ./...

test-c: deps
	$(if $(wildcard clients/c/Makefile),$(MAKE) -C clients/c test)

lint: lint-go lint-proto lint-c lint-web

lint-go:
	CGO_ENABLED=0 go vet -tags faults ./...
	CGO_ENABLED=0 tools/run golangci-lint run
	go mod tidy -diff

lint-proto:
	tools/run buf lint
	tools/run buf format --diff --exit-code
	tools/run buf breaking --against proto/released.binpb
	tools/check-generated

lint-c: deps
	$(if $(wildcard clients/c/Makefile),$(MAKE) -C clients/c lint)

lint-web:
	$(if $(wildcard web/Makefile),$(MAKE) -C web lint)

generate:
	tools/run buf generate

bench: bench-go bench-c bench-service

bench-go: deps
	go test -p 1 -run '^$$' -bench . -benchmem -timeout 1h $$(go list ./... | grep -v /integration/)

bench-c: deps
	go test ./integration/game -run '^$$' -bench . -benchtime 1x -timeout 1h

# make bench-service BENCH=Live ARGS='-matches 200 -duration 30s'
BENCH ?= .
bench-service: deps
	go test ./integration/bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 2h -args $(ARGS)

STAGE = $(abspath $(DIST))/$(RELEASE)
dist:
	rm -rf '$(STAGE)'
	$(GO_BUILD) -ldflags='-s -w $(LDFLAGS)' -o '$(STAGE)/bin/' ./cmd/...
	$(MAKE) -C clients/c install BUILD=build/dist VERSION='$(VERSION)' DESTDIR='$(STAGE)' PREFIX=
	sed -i -e 's|^prefix=.*|prefix=$${pcfiledir}/../..|' -e 's|^libdir=.*|libdir=$${prefix}/lib|' '$(STAGE)/lib/pkgconfig/mvd.pc'
	mkdir -p '$(STAGE)/proto/mvd/v1'
	cp proto/mvd/v1/*.proto proto/mvd/v1/*.json '$(STAGE)/proto/mvd/v1'
	cp -R LICENSE $(wildcard README.md) docs deploy '$(STAGE)'
	tools/notices >'$(STAGE)/NOTICES'
	cd '$(DIST)' && tar --owner=0 --group=0 --sort=name -czf '$(RELEASE).tar.gz' '$(RELEASE)' && \
		sha256sum '$(RELEASE).tar.gz' >'$(RELEASE).tar.gz.sha256'
	rm -rf '$(STAGE)'

clean:
	rm -rf bin dist clients/c/build
