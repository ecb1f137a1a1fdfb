# make            the library, the tap and the example, in build/
# make install    under DESTDIR and PREFIX
# make test       the C tests: under the sanitizers, on 32 bits, and a short run of each fuzzer
# make lint       clang-tidy and clang-format
# make bench      the benchmarks, which need Go and the test bed; ARGS='-seconds 300' for longer
#
# TLS=0 builds without OpenSSL. ARCH=-m32 builds for 32 bits. WERROR= lets warnings pass.

BUILD   ?= build
PREFIX  ?= /usr/local
LIBDIR  ?= $(PREFIX)/lib
TLS     ?= 1
VERSION ?= devel
CFLAGS  ?= -O2 -g
WERROR  ?= -Werror
OBJCOPY ?= objcopy
PKG_CONFIG ?= pkg-config
FUZZ_RUNS ?= 200000
QVM_FUZZ_RUNS ?= 5000

# A variant is a build for tests, in a folder of its own.
ifeq ($(VARIANT),address)
override CFLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
else ifeq ($(VARIANT),thread)
override CFLAGS := -O1 -g -fsanitize=thread
else ifeq ($(VARIANT),32)
override ARCH := -m32
override TLS := 0
else ifneq ($(VARIANT),)
$(error VARIANT is address, thread or 32)
endif
OUT := $(BUILD)$(VARIANT:%=/%)

PACKAGES := libnghttp2 $(if $(filter 1,$(TLS)),libssl libcrypto)
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
LANGUAGE := -std=c99 -Iinclude -Isrc -Itap -Itests -DMVD_VERSION=\"$(VERSION)\" $(WARNINGS) \
	$(shell $(PKG_CONFIG) --silence-errors --cflags $(PACKAGES))
COMPILE  := $(CC) $(ARCH) $(LANGUAGE) $(WERROR) -fPIC -fvisibility=hidden $(CPPFLAGS) $(CFLAGS)
LINK     := $(CC) $(ARCH) $(CFLAGS) $(LDFLAGS)
LIBS     := $(shell $(PKG_CONFIG) --silence-errors --libs $(PACKAGES)) -pthread -ldl

SOURCES := $(filter-out src/os/tls_$(if $(filter 1,$(TLS)),none,openssl).c,$(wildcard src/*/*.c))
OBJECTS := $(SOURCES:%.c=$(OUT)/%.o)
TAP     := $(patsubst %.c,$(OUT)/%.o,$(wildcard tap/*.c tap/*/*.c))
TESTS   := $(patsubst %.c,$(OUT)/%.o,tests/check.c $(wildcard tests/*_test.c))
CHECKED := $(wildcard src/*/*.c tap/*.c tap/*/*.c examples/*.c tests/*.c bench/*.c)
FORMATTED := $(wildcard $(addsuffix /*.[ch],include src/* tap tap/* engine examples tests bench))

.PHONY: all install test check fuzz lint format bench clean FORCE
.DELETE_ON_ERROR:

all: $(OUT)/libmvd.a $(OUT)/mvd-tap.so $(OUT)/circle

# Changes when the flags do, so that everything is built again.
$(OUT)/flags: FORCE
	@$(PKG_CONFIG) --exists $(PACKAGES) || { echo "pkg-config does not find $(PACKAGES);" \
		"on Debian, install pkg-config, libnghttp2-dev and libssl-dev" >&2; exit 1; }
	@mkdir -p $(@D)
	@echo '$(COMPILE) $(LINK) $(LIBS)' | cmp -s - $@ || echo '$(COMPILE) $(LINK) $(LIBS)' >$@

$(OUT)/%.o: %.c $(OUT)/flags
	@mkdir -p $(@D)
	$(COMPILE) -MMD -c $< -o $@

# A header that an earlier build used may have been moved or removed since.
%.h: ;

# One object in which only the mvd_ names are global, so that none can clash with an engine's.
$(OUT)/libmvd.a: $(OBJECTS)
	$(CC) $(ARCH) -r -nostdlib $^ -o $(OUT)/mvd.o
	$(OBJCOPY) --wildcard --keep-global-symbol='mvd_*' --keep-global-symbol='__x86.*' $(OUT)/mvd.o
	$(AR) rcs $@ $(OUT)/mvd.o

$(OUT)/mvd-tap.so: $(TAP) $(OBJECTS)
	$(LINK) -shared -Wl,-z,nodelete -Wl,-z,defs $^ $(LIBS) -o $@

$(OUT)/circle: $(OUT)/examples/circle.o $(OUT)/libmvd.a
	$(LINK) $^ $(LIBS) -lm -o $@

$(OUT)/play: $(OUT)/tests/play.o $(OUT)/tests/q3raw.o $(OUT)/tests/resolver.o $(OBJECTS)
	$(LINK) -Wl,--wrap=getaddrinfo $^ $(LIBS) -o $@

$(OUT)/stand-in: $(OUT)/tests/stand_in.o
	$(LINK) $^ -ldl -o $@

$(OUT)/unit: $(TESTS) $(OBJECTS)
	$(LINK) $^ $(LIBS) -o $@

$(OUT)/frame-cost: $(OUT)/bench/frame_cost.o $(OUT)/tests/q3raw.o $(OBJECTS)
	$(LINK) $^ $(LIBS) -o $@

$(OUT)/stopwatch.so: $(OUT)/bench/stopwatch.o
	$(LINK) -shared $^ -ldl -o $@

FUZZER := clang $(LANGUAGE) -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

$(BUILD)/fuzz-reply: tests/fuzz_reply.c src/net/reply.c src/log/pb.c src/os/text.c $(wildcard src/*/*.h)
	@mkdir -p $(@D)
	$(FUZZER) $(filter %.c,$^) -o $@

$(BUILD)/fuzz-qvm: tests/fuzz_qvm.c $(wildcard tap/qvm/*) tap/engine.c src/os/system.c src/os/text.c \
		$(wildcard src/*/*.h tap/*.h)
	@mkdir -p $(@D)
	$(FUZZER) -O0 -DQVM_JUMP_BUDGET=1000 $(filter %.c,$^) -o $@

# With an empty PREFIX, as in a release archive, mvd.pc works from wherever it is unpacked.
install: all
	install -D -m 644 include/mvd.h "$(DESTDIR)$(PREFIX)/include/mvd.h"
	install -D -m 644 $(OUT)/libmvd.a "$(DESTDIR)$(LIBDIR)/libmvd.a"
	install -D -m 755 $(OUT)/mvd-tap.so "$(DESTDIR)$(LIBDIR)/mvd/mvd-tap.so"
	install -d "$(DESTDIR)$(PREFIX)/share/mvd" "$(DESTDIR)$(LIBDIR)/pkgconfig"
	install -m 644 engine/sv_mvd.c engine/sv_mvd.h examples/circle.c "$(DESTDIR)$(PREFIX)/share/mvd"
	sed -e 's|@PREFIX@|$(or $(PREFIX),$${pcfiledir}/../..)|' -e 's|@VERSION@|$(VERSION)|' \
		-e 's|@LIBDIR@|$(LIBDIR:$(PREFIX)/%=$${prefix}/%)|' \
		-e 's|@PACKAGES@|$(PACKAGES)|' mvd.pc.in >"$(DESTDIR)$(LIBDIR)/pkgconfig/mvd.pc"

test: fuzz
	$(MAKE) VARIANT=address check
	$(MAKE) VARIANT=thread check
ifeq ($(shell uname -m),x86_64)
	$(MAKE) VARIANT=32 all check
endif

check: $(OUT)/unit
	$<

FUZZ_FLAGS := -max_len=512 -verbosity=0 -print_funcs=0 -artifact_prefix=$(BUILD)/

fuzz: $(BUILD)/fuzz-reply $(BUILD)/fuzz-qvm
	$(BUILD)/fuzz-reply -runs=$(FUZZ_RUNS) $(FUZZ_FLAGS)
	$(BUILD)/fuzz-qvm -runs=$(QVM_FUZZ_RUNS) -len_control=0 $(FUZZ_FLAGS)

lint: $(CHECKED:%=$(BUILD)/tidy/%.ok)
	clang-format --dry-run --Werror $(FORMATTED)

$(BUILD)/tidy/%.ok: % .clang-tidy $(wildcard */*.h src/*/*.h tap/*/*.h)
	clang-tidy --quiet $< -- $(LANGUAGE)
	@mkdir -p $(@D) && touch $@

format:
	clang-format -i $(FORMATTED)

bench:
	go test -run '^$$' -bench . -benchtime 1x -timeout 1h ../../integration/game -args $(ARGS)

clean:
	rm -rf $(BUILD)

-include $(wildcard $(OBJECTS:.o=.d) $(TAP:.o=.d) $(addprefix $(OUT)/,tests/*.d examples/*.d bench/*.d))
