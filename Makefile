# docs/development.md describes these targets.

# One set of flags for tests, linters and releases, so that they share compiled packages.
export GOFLAGS += -trimpath

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
DIST ?= dist
RELEASE = mvd-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)
LDFLAGS = -X github.com/q3mvd/mvd/internal/version.release=$(VERSION)
GO_BUILD = CGO_ENABLED=0 go build -buildvcs=false

.PHONY: build deps test test-go test-quick test-alone test-codec test-race test-integration test-integration-race test-c test-dist test-summary
.PHONY: lint lint-go lint-api lint-proto lint-c lint-web generate bench bench-go bench-c bench-service dist clean

build:
	$(GO_BUILD) -ldflags='$(LDFLAGS)' -o bin/ ./cmd/...

deps:
	@tools/install-packages
	@tools/path versitygw >/dev/null
	@tools/path rclone >/dev/null

# Every package is in one of four groups. A new one outside integration/ gets the race detector.
# The codec starts no goroutine, so the detector would only make its tests ten times slower.
CODEC = ./msg/... ./demo/... ./recorder/internal/encode
INTEGRATION_RACE = ./integration/league ./integration/cluster
INTEGRATION = $(call except,./integration/...,$(INTEGRATION_RACE))
RACE = $(call except,./...,$(CODEC) ./integration/...)
except = $(filter-out $(shell go list -e $(2)),$(shell go list -e $(1)))

# Without cgo, tests share their compiled packages with the commands and the linters.
GO_TEST = CGO_ENABLED=0 tools/go-test $@
# SQLite is C that was translated to Go. With the detector in it, the recorder's tests take three times as long.
NO_RACE_IN_SQLITE = $(foreach p,sqlite/lib libc/... memory,-gcflags=modernc.org/$(p)=-race=false)
GO_TEST_RACE = GOFLAGS="$$GOFLAGS $(NO_RACE_IN_SQLITE)" tools/go-test $@ -race
export RESULTS ?= $(CURDIR)/bin/test/results

# make test PARTS=test-quick runs only that part. The parts run one after another, even under
# make -j, since each keeps the cores busy and they would compile the same packages side by side.
PARTS = test-go test-c
test:
	@rm -rf '$(RESULTS)'
	@export MAKEFLAGS=; $(MAKE) --silent --keep-going $(PARTS); status=$$?; $(MAKE) --silent test-summary; exit $$status

test-go: test-quick test-integration test-integration-race

test-quick: test-codec test-race

test-codec:
	@$(GO_TEST) $(CODEC)

test-race: deps
	@$(GO_TEST_RACE) $(RACE)

test-integration: deps
	@$(GO_TEST) $(INTEGRATION)

# Here the server has the race detector too.
test-integration-race: deps
	@$(GO_TEST_RACE) $(INTEGRATION_RACE)

# The quick tests, in a copy of the repository that has nothing beside it.
test-alone: deps
	@set -e; copy=$$(mktemp -d); trap 'rm -rf "$$copy"' EXIT; mkdir "$$copy/mvd"; \
		git ls-files -z --cached --others --exclude-standard | tar -c --null -T - --ignore-failed-read | tar -x -C "$$copy/mvd"; \
		$(MAKE) --silent -C "$$copy/mvd" test-quick RESULTS='$(RESULTS)/alone'

test-c: deps
	@tools/quietly $(MAKE) -C clients/c test && echo 'C tests: passed.' || { echo 'C tests: FAILED.'; exit 1; }
	@[ "$$(uname -m)" = x86_64 ] || echo 'Skipped: the 32-bit C tests, which need an x86-64 machine.'

# The whole release archive, and its taps in the 64-bit and the 32-bit game server. It takes minutes, so CI leaves it out.
test-dist: deps
	@CROSS=1 $(GO_TEST) -count 1 -timeout 1h ./integration/release

test-summary:
	@[ ! -d '$(RESULTS)' ] || find '$(RESULTS)' -name '*.json' -exec cat {} + | CGO_ENABLED=0 go run ./tools/testreport -summary

lint: lint-go lint-api lint-proto lint-c lint-web

# golangci-lint runs the checks of go vet, except that it does not look at assembly.
# Its cache holds full paths, and gives false findings to any other checkout, so each has its own.
lint-go:
	CGO_ENABLED=0 go vet ./msg/...
	CGO_ENABLED=0 GOLANGCI_LINT_CACHE='$(CURDIR)/bin/lint-cache' tools/run golangci-lint run
	go mod tidy -diff

lint-api:
	CGO_ENABLED=0 tools/run apicheck tools/apicheck/released.txt

lint-proto:
	tools/run buf lint
	tools/run buf format --diff --exit-code
	tools/run buf breaking --against proto/released.binpb
	tools/check-generated

lint-c: deps
	$(if $(wildcard clients/c/Makefile),$(MAKE) -C clients/c lint)
	$(MAKE) -C clients/c/portable lint

lint-web:
	$(if $(wildcard web/Makefile),$(MAKE) -C web lint)

generate:
	tools/run buf generate
	go run ./tools/openapi proto/mvd/v1/openapi.yaml proto/mvd/v1/mvd.swagger.json

bench: bench-go bench-c bench-service

bench-go: deps
	go test -p 1 -run '^$$' -bench . -benchmem -timeout 1h $$(go list ./... | grep -v /integration/)

bench-c: deps
	go test ./integration/game -run '^$$' -bench . -benchtime 1x -timeout 1h

# make bench-service BENCH=Live ARGS='-matches 200 -duration 30s'
BENCH ?= .
bench-service: deps
	go test ./integration/bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 2h -args $(ARGS)

# CROSS=0 leaves out what takes minutes: the portable taps, and mvd for other systems.
CROSS ?= 1
OTHER_SYSTEMS = $(if $(filter 1,$(CROSS)),windows-amd64 darwin-amd64 darwin-arm64)
STAGE = $(abspath $(DIST))/$(RELEASE)
dist:
	rm -rf '$(STAGE)'
	$(GO_BUILD) -ldflags='-s -w $(LDFLAGS)' -o '$(STAGE)/bin/' ./cmd/...
	$(MAKE) -C clients/c install BUILD=build/dist VERSION='$(VERSION)' DESTDIR='$(STAGE)' PREFIX=
	sed -i -e 's|^prefix=.*|prefix=$${pcfiledir}/../..|' -e 's|^libdir=.*|libdir=$${prefix}/lib|' '$(STAGE)/lib/pkgconfig/mvd.pc'
ifeq ($(CROSS) $(shell uname -m),1 x86_64)
	$(MAKE) -C clients/c/portable install VERSION='$(VERSION)' DESTDIR='$(STAGE)'
endif
	set -e; for system in $(OTHER_SYSTEMS); do GOOS=$${system%-*} GOARCH=$${system#*-} \
		$(GO_BUILD) -ldflags='-s -w $(LDFLAGS)' -o '$(STAGE)'/bin/$$system/ ./cmd/mvd; done
	mkdir -p '$(STAGE)/proto/mvd/v1'
	cp proto/mvd/v1/*.proto proto/mvd/v1/*.json '$(STAGE)/proto/mvd/v1'
	cp -R LICENSE $(wildcard README.md) docs deploy '$(STAGE)'
	tools/notices $(OTHER_SYSTEMS) >'$(STAGE)/NOTICES'
	cd '$(DIST)' && tar --owner=0 --group=0 --sort=name -czf '$(RELEASE).tar.gz' '$(RELEASE)' && \
		sha256sum '$(RELEASE).tar.gz' >'$(RELEASE).tar.gz.sha256'
	rm -rf '$(STAGE)'

clean:
	rm -rf bin dist clients/c/build
